// A broker that expects TLS or a login just hangs up, and so does one that restarts. Asking it again tells them apart.
import type { Connection } from '../../shared/connection.ts';
import { failureOf, SidestreamError } from '../base/errors.ts';
import { Code } from './broker-error.ts';
import { saslHandshake } from './calls.ts';
import { Link } from './link.ts';
import { listMechanisms } from './login.ts';
import { named } from './security.ts';
import { EarlyHangUp } from './socket-failure.ts';

/** What a port says to a client that names no mechanism, and sends no password or token. */
async function greet(address: string, tls: Connection['tls']) {
  const link = new Link(address, { brokers: [address], tls });
  try {
    const { errorCode, enabledMechanisms } = await link.send(saslHandshake({ mechanism: 'NONE' }));
    return { answers: true, mechanisms: errorCode === Code.unsupportedMechanism ? enabledMechanisms : undefined };
  } catch (error) {
    // Only a port that speaks TLS has a certificate to object to, or asks for one.
    return { answers: failureOf(error).code.startsWith('tls_') };
  } finally {
    link.close();
  }
}

async function wrongSettingAt(address: string, { tls, sasl }: Connection): Promise<SidestreamError | undefined> {
  const found = (code: string, problem: string) =>
    new SidestreamError('fatal', code, `The broker at ${address} ${problem}.`);
  const asGiven = await greet(address, tls);
  if (asGiven.mechanisms && !sasl) {
    const offered = listMechanisms(asGiven.mechanisms);
    return found('login_needed', `wants a login. Give sasl (KAFKA_SASL_*) with one of: ${offered}`);
  }
  if (asGiven.answers || !(await greet(address, tls ? undefined : true)).answers) return undefined;
  return tls
    ? found('tls_not_spoken', "does not speak TLS on this port. Remove tls (KAFKA_TLS*), or use the broker's TLS port")
    : found('tls_needed', `speaks TLS on this port. Set ${named('tls')} to true, or give ${named('tls.ca')}`);
}

/** Of the failures of all brokers, the one that says best what to do. */
export async function diagnose(failures: unknown[], connection: Connection): Promise<unknown> {
  const hangUp = failures.find((failure) => failure instanceof EarlyHangUp);
  return (
    failures.find((failure) => failureOf(failure).kind !== 'transient') ??
    (hangUp && (await wrongSettingAt(hangUp.address, connection).catch(() => undefined))) ??
    failures[0]
  );
}
