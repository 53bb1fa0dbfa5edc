import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { Connection } from '../../shared/connection.ts';
import { variableOf } from '../../shared/pipeline-parts.ts';
import { messageOf, SidestreamError } from '../core/errors.ts';

/** Settings as a message names them, since each may come from a pipeline file or from the environment. */
export const named = (...settings: string[]): string =>
  `${settings.join(' and ')} (${settings.map(variableOf).join(', ')})`;

/** The path is not quoted: a token or a key may have been given in its place. */
export function readSetting(setting: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    const message = `The file of ${named(setting)} cannot be read (${(error as NodeJS.ErrnoException).code}). Check its path and permissions.`;
    throw new SidestreamError('usage', 'unreadable_file', message);
  }
}

/** Node takes an empty list of authorities for none at all, and would then trust the public ones instead. */
function readCertificates(setting: string, path: string): string {
  const text = readSetting(setting, path);
  try {
    new X509Certificate(text);
  } catch {
    throw new SidestreamError(
      'usage',
      'tls_file',
      `The file of ${named(setting)} holds no certificate. Name a PEM file.`,
    );
  }
  return text;
}

/** Files are read for each new socket, so renewed certificates need no restart. */
export function tlsOptionsOf({ tls }: Connection): object | undefined {
  if (typeof tls !== 'object') return tls && {};
  const ca = tls.ca && readCertificates('tls.ca', tls.ca);
  const cert = tls.cert && readCertificates('tls.cert', tls.cert);
  const key = tls.key && readSetting('tls.key', tls.key);
  try {
    return { secureContext: createSecureContext({ ca, cert, key, passphrase: tls.passphrase }) };
  } catch (error) {
    const message = /mismatch|different key types/.test(messageOf(error))
      ? `The key does not belong to the certificate. Check ${named('tls.cert', 'tls.key')}.`
      : `The key cannot be opened as PEM. Check ${named('tls.key', 'tls.passphrase')}.`;
    throw new SidestreamError('usage', 'tls_file', message);
  }
}

/** A broker hung up before it had served a request: it is starting or stopping, or a setting is wrong. */
export class EarlyHangUp extends SidestreamError {
  constructor(
    readonly address: string,
    cause: unknown,
  ) {
    const message = `The Kafka broker at ${address} closed the connection at once. If it is up, check the port, and the settings under tls and sasl.`;
    super('transient', 'broker_unreachable', message, { cause });
  }
}

const WRONG_HOST = /Hostname\/IP does not match/;
const UNTRUSTED = /self.signed|unable to (verify|get)|certificate (has expired|is not yet valid|signature failure)/i;
const CLIENT_CERTIFICATE = /alert (bad certificate|certificate \w+|unknown ca)/i;
const HUNG_UP = /closed|reset|disconnected|not connected|EPIPE|SSL routines/i;

/** Names the setting behind a socket's failure, where the failure alone tells it. */
export function explainSocketFailure(cause: unknown, address: string, hasServed: boolean): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const reason = messageOf(cause).replace('Connection error: ', '');
  const misconfigured = (code: string, message: string) => new SidestreamError('fatal', code, message, { cause });
  const unreachable = (message: string) => new SidestreamError('transient', 'broker_unreachable', message, { cause });

  if (WRONG_HOST.test(reason)) {
    const remedy = `Use a name that it lists, in ${named('brokers')} and in the brokers' advertised.listeners`;
    return misconfigured(
      'tls_wrong_host',
      `The certificate of ${address} is for another host (${reason.trim()}). ${remedy}.`,
    );
  }
  if (UNTRUSTED.test(reason)) {
    const message = `The certificate of ${address} is not trusted (${reason}). Check ${named('tls.ca')}.`;
    return misconfigured('tls_untrusted', message);
  }
  if (CLIENT_CERTIFICATE.test(reason)) {
    const message = `The broker at ${address} wants a client certificate that it trusts. Check ${named('tls.cert', 'tls.key')}.`;
    return misconfigured('tls_refused', message);
  }
  if (!HUNG_UP.test(reason)) {
    return unreachable(`No Kafka broker answered at ${address}. Start one, or check --brokers or KAFKA_BROKERS.`);
  }
  return hasServed
    ? unreachable(`The Kafka broker at ${address} closed the connection. If this lasts, check the broker.`)
    : new EarlyHangUp(address, cause);
}
