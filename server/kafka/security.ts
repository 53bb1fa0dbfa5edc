import { readFileSync } from 'node:fs';
import type { Connection } from '../../shared/connection.ts';
import { messageOf, SidestreamError } from '../core/errors.ts';

function readSetting(setting: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new SidestreamError('usage', 'unreadable_file', `Cannot read the file of ${setting}: ${messageOf(error)}.`);
  }
}

/** Files are read for each new socket, so renewed certificates and tokens need no restart. */
export function securityOf({ tls, sasl }: Connection): { ssl: object | undefined; sasl: object | undefined } {
  const files = tls === true ? {} : tls;
  return {
    ssl: files && {
      ca: files.ca && readSetting('tls.ca', files.ca),
      cert: files.cert && readSetting('tls.cert', files.cert),
      key: files.key && readSetting('tls.key', files.key),
      passphrase: files.passphrase,
    },
    sasl:
      sasl?.mechanism === 'oauthbearer'
        ? {
            ...sasl,
            oauthBearerProvider: async () => ({ value: readSetting('sasl.tokenFile', sasl.tokenFile).trim() }),
          }
        : sasl && { ...sasl },
  };
}

const UNTRUSTED = /self.signed|unable to (verify|get)|certificate has expired|altnames/i;
const CLIENT_CERTIFICATE = /alert (bad certificate|certificate \w+|unknown ca)/i;
const UNUSABLE_KEY = /bad decrypt|key values mismatch|no start line|DECODER routines|bad password read/i;

/** Names the setting behind a socket's failure, where there is one. */
export function explainSocketFailure(error: unknown, address: string, { tls, sasl }: Connection): SidestreamError {
  if (error instanceof SidestreamError) return error;
  const cause = messageOf(error);
  const misconfigured = (code: string, message: string) =>
    new SidestreamError('fatal', code, message, { cause: error });
  const { name, type } = error as { name?: string; type?: string };

  if (type === 'UNSUPPORTED_SASL_MECHANISM' || type === 'ILLEGAL_SASL_STATE') {
    return misconfigured(
      'login_failed',
      `The broker at ${address} does not offer ${sasl?.mechanism}. Check sasl.mechanism.`,
    );
  }
  if (name === 'KafkaJSSASLAuthenticationError' && !/closed|connect/i.test(cause)) {
    const settings =
      sasl?.mechanism === 'oauthbearer' ? 'the token in sasl.tokenFile' : 'sasl.username and sasl.password';
    return misconfigured('login_failed', `The broker at ${address} refused the login. Check ${settings}.`);
  }
  if (UNTRUSTED.test(cause)) {
    return misconfigured('tls_untrusted', `The certificate of ${address} is not trusted (${cause}). Check tls.ca.`);
  }
  if (CLIENT_CERTIFICATE.test(cause)) {
    return misconfigured(
      'tls_refused',
      `The broker at ${address} wants a client certificate that it trusts. Check tls.cert and tls.key.`,
    );
  }
  if (UNUSABLE_KEY.test(cause)) {
    return misconfigured('tls_key', `Check tls.cert, tls.key and tls.passphrase: ${cause}.`);
  }
  const hungUp = /closed|reset|disconnected|EPIPE|version number/i.test(cause);
  const settings = [
    tls ? 'that it speaks TLS and accepts tls.cert' : 'whether it needs tls',
    ...(sasl ? [] : ['whether it needs sasl']),
  ];
  const message = hungUp
    ? `The Kafka broker at ${address} closed the connection. If it is up, check ${settings.join(', and ')}.`
    : `No Kafka broker answered at ${address}. Start one, or check --brokers or KAFKA_BROKERS.`;
  return new SidestreamError('transient', 'broker_unreachable', message, { cause: error });
}
