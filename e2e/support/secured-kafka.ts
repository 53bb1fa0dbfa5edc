import { createPrivateKey, randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { Child } from './child.ts';
import { QUICK_JAVA, startCluster } from './cluster.ts';
import { Judge } from './judge.ts';
import { waitFor } from './wait-for.ts';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, Kafka, ResourcePatternTypes, logLevel } = kafkajs;

/** Of the user `admin`, under every mechanism that has one. */
export const PASSWORD = 'correct-horse-battery';
export const PASSPHRASE = 'open-sesame-seed';
/** How long a login lasts on the listener `brief`. */
export const SESSION_MS = 2000;

const PROTOCOLS = { tls: 'SSL', mutual: 'SSL', login: 'SASL_SSL', brief: 'SASL_PLAINTEXT' };
type Listener = keyof typeof PROTOCOLS;

/** A name that ends in `*` is a prefix. */
export type Right = [
  operation: 'Read' | 'Write' | 'Create',
  type: 'topic' | 'group' | 'transactional id',
  name: string,
];

/** Unsigned, which is what a broker accepts unless it is given an identity provider. */
export function tokenFor(user: string, secondsLeft = 3600): string {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: 'none' }, { sub: user, iat: now - 3600, exp: now + secondsLeft }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

/** Writes NAME.crt and NAME.key for `ca`, for `broker` and `admin`, which it has signed, and for `stranger`. */
export async function makeCertificates(folder: string): Promise<void> {
  const [store, password] = ['keys.p12', 'changeit'];
  const quickly = '-XX:TieredStopAtLevel=1';
  const entries = {
    ca: ['-ext', 'bc:c'],
    broker: ['-signer', 'ca', '-ext', 'san=ip:127.0.0.1'],
    admin: ['-signer', 'ca'],
    stranger: [],
  };
  for (const [name, more] of Object.entries(entries)) {
    const entry = ['-genkeypair', '-keyalg', 'EC', '-alias', name, '-dname', `CN=${name}`, ...more];
    const args = [`-J${quickly}`, '-keystore', store, '-storepass', password, ...entry];
    await new Child('keytool', args, { cwd: folder }).output();
  }
  await new Child('java', [quickly, join(import.meta.dirname, 'ExportKeys.java'), store, password], {
    cwd: folder,
  }).output();

  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const locked = { type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: PASSPHRASE } as const;
  writeFileSync(join(folder, 'admin-locked.key'), createPrivateKey(read('admin.key')).export(locked));
  writeFileSync(join(folder, 'broker.pem'), read('broker.key') + read('broker.crt'));
}

function propertiesOf(folder: string, addresses: Record<Listener, string>, listeners: unknown) {
  const each = (write: (name: Listener) => string) => (Object.keys(PROTOCOLS) as Listener[]).map(write).join(',');
  const jaas = (module: string, options = '') =>
    `org.apache.kafka.common.security.${module}LoginModule required ${options};`;
  const plain = jaas('plain.Plain', `user_admin="${PASSWORD}"`);
  const bearer = jaas('oauthbearer.OAuthBearer', 'unsecuredLoginStringClaim_sub="broker"');
  return {
    listeners: `${listeners},${each((name) => `${name.toUpperCase()}://${addresses[name]}`)}`,
    'listener.security.protocol.map': `PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,${each((name) => `${name.toUpperCase()}:${PROTOCOLS[name]}`)}`,
    'num.network.threads': 1,
    'log.cleaner.backoff.ms': 100,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS;User:admin;User:CN=admin',
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': join(folder, 'broker.pem'),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': join(folder, 'ca.crt'),
    'listener.name.mutual.ssl.client.auth': 'required',
    'listener.name.login.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
    'listener.name.login.plain.sasl.jaas.config': plain,
    'listener.name.login.scram-sha-256.sasl.jaas.config': jaas('scram.Scram'),
    'listener.name.login.scram-sha-512.sasl.jaas.config': jaas('scram.Scram'),
    'listener.name.login.oauthbearer.sasl.jaas.config': bearer,
    'listener.name.brief.sasl.enabled.mechanisms': 'SCRAM-SHA-256,OAUTHBEARER',
    'listener.name.brief.scram-sha-256.sasl.jaas.config': jaas('scram.Scram'),
    'listener.name.brief.oauthbearer.sasl.jaas.config': bearer,
    'listener.name.brief.connections.max.reauth.ms': SESSION_MS,
    // So that a restart need not wait for the killed broker's registration to run out.
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 500,
  };
}

function aclOf(user: string, [operation, type, name]: Right) {
  const types = { topic: 'TOPIC', group: 'GROUP', 'transactional id': 'TRANSACTIONAL_ID' } as const;
  return {
    principal: `User:${user}`,
    host: '*',
    permissionType: AclPermissionTypes.ALLOW,
    operation: AclOperationTypes[operation.toUpperCase() as Uppercase<Right[0]>],
    resourceType: AclResourceTypes[types[type]],
    resourceName: name.replace(/\*$/, ''),
    resourcePatternType: name.endsWith('*') ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
  };
}

/** One broker with a port for each kind of security. Only `admin`, and users with no name, may do everything. */
export async function startSecuredKafka() {
  const folder = mkdtempSync(join(tmpdir(), 'sidestream-certificates-'));
  await makeCertificates(folder);
  const [tls, mutual, login, brief] = (await freePorts(4)).map((port) => `127.0.0.1:${port}`);
  const addresses = { tls: tls!, mutual: mutual!, login: login!, brief: brief! };
  const kafka = await startCluster(
    {
      properties: ({ listeners }) => propertiesOf(folder, addresses, listeners),
      formatArguments: [256, 512].flatMap((bits) => [
        '--add-scram',
        `SCRAM-SHA-${bits}=[name=admin,password=${PASSWORD}]`,
      ]),
      javaOptions: QUICK_JAVA,
    },
    { ...console, info() {} },
  );
  const judge = new Judge(kafka.brokers[0]!);

  const name = () => `test-${randomBytes(4).toString('hex')}`;

  async function administer<Result>(use: (admin: kafkajs.Admin) => Promise<Result>): Promise<Result> {
    const admin = new Kafka({ brokers: kafka.brokers, logLevel: logLevel.NOTHING, connectionTimeout: 10_000 }).admin();
    await admin.connect();
    return use(admin).finally(() => admin.disconnect());
  }

  return {
    addresses: { ...addresses, open: kafka.brokers[0]! },
    node: kafka.nodes[0]!,
    judge,
    file: (name: string) => join(folder, name),
    /** A name that no other topic, pipeline or user has, and that begins no other. */
    name,
    /** Writes a new file beside the certificates, and gives its path. */
    write(content: string): string {
      const path = join(folder, name());
      writeFileSync(path, content);
      return path;
    },
    groups: () => administer(async (admin) => (await admin.listGroups()).groups.map(({ groupId }) => groupId)),
    grant: (user: string, rights: Right[]) =>
      administer(async (admin) => {
        const acl = rights.map((right) => aclOf(user, right));
        await admin.createAcls({ acl });
        await waitFor(async () => (await admin.describeAcls(acl.at(-1)!)).resources.length);
      }),
    async stop() {
      judge.close();
      await kafka.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
