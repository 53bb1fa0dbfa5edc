import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { variableOf } from '../../shared/address.ts';
import type { Connection } from '../../shared/connection.ts';
import { messageOf, SidestreamError } from '../base/errors.ts';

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
