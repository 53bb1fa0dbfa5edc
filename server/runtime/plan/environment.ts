// The variables that say how to reach Kafka, for commands that have no pipeline file and for secrets that stay out of one.
import { resolve } from 'node:path';
import { variableOf } from '../../../shared/address.ts';
import { brokersSchema, type Connection, extensionsSchema, type Sasl, saslSchema } from '../../../shared/connection.ts';
import { InvalidSettings } from '../../base/errors.ts';

/** An empty variable counts as unset, since that is how container files leave one out. */
const textOf = (setting: string) => process.env[variableOf(setting)] || undefined;

function pathOf(setting: string): string | undefined {
  const path = textOf(setting);
  return path && resolve(path);
}

function refuse(message: string): never {
  throw new InvalidSettings([{ path: [], message }]);
}

const listedBrokers = () =>
  textOf('brokers')
    ?.split(',')
    .map((broker) => broker.trim());

export function defaultBrokers(): string[] {
  const listed = listedBrokers();
  const { data } = brokersSchema.safeParse(listed);
  if (data) return data;
  const message = listed
    ? 'KAFKA_BROKERS cannot be read. Write it as host:port, with commas between brokers'
    : 'A topic is named, but no Kafka broker. Give brokers: [host:port], --brokers or KAFKA_BROKERS';
  throw new InvalidSettings([{ path: ['brokers'], message }]);
}

function defaultTls(): Connection['tls'] {
  const wanted = textOf('tls');
  const [ca, cert, key] = ['tls.ca', 'tls.cert', 'tls.key'].map(pathOf);
  if (wanted && wanted !== 'true' && wanted !== 'false') refuse('Set KAFKA_TLS to true or false');
  if (!cert !== !key) refuse('A client certificate needs both KAFKA_TLS_CERT and KAFKA_TLS_KEY. Set both or neither');
  if (!ca && !cert) return wanted === 'true' || undefined;
  if (wanted === 'false')
    refuse('KAFKA_TLS is false, but KAFKA_TLS_CA or KAFKA_TLS_CERT is set. Unset one or the other');
  return { ca, cert, key, passphrase: textOf('tls.passphrase') };
}

function defaultExtensions() {
  const pairs = textOf('sasl.extensions')?.split(/,(?=[^,]*=)/);
  if (!pairs) return undefined;
  const given = Object.fromEntries(pairs.map((pair) => pair.trim().split(/=(.*)/s)));
  return (
    extensionsSchema.safeParse(given).data ??
    refuse('Write KAFKA_SASL_EXTENSIONS as name=value, with commas between them and only letters in a name')
  );
}

function defaultSasl(): Sasl | undefined {
  const given = Object.entries({
    mechanism: textOf('sasl.mechanism')?.toLowerCase(),
    username: textOf('sasl.username'),
    password: textOf('sasl.password'),
    tokenFile: pathOf('sasl.tokenFile'),
    extensions: defaultExtensions(),
  }).filter(([, value]) => value);
  if (given.length === 0) return undefined;
  return (
    saslSchema.safeParse(Object.fromEntries(given)).data ??
    refuse(
      'Set KAFKA_SASL_MECHANISM to plain, scram-sha-256 or scram-sha-512, with KAFKA_SASL_USERNAME and ' +
        'KAFKA_SASL_PASSWORD; or to oauthbearer, with only KAFKA_SASL_TOKEN_FILE and any KAFKA_SASL_EXTENSIONS',
    )
  );
}

/** Fills in what a pipeline leaves out. The credentials for KAFKA_BROKERS are not sent to another cluster. */
export function completeConnection(connection: Partial<Connection>): void {
  connection.brokers ??= defaultBrokers();
  const listed = listedBrokers();
  if (listed && !connection.brokers.every((broker) => listed.includes(broker))) return;
  connection.tls ??= defaultTls();
  connection.sasl ??= defaultSasl();
}
