// TLS settings, and the SASL login.

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { variableOf } from '../../shared/address.ts';
import type { Connection, Sasl } from '../../shared/connection.ts';
import { messageOf, SidestreamError } from '../base/errors.ts';
import { Code, check } from './broker-error.ts';
import { saslAuthenticate, saslHandshake } from './calls.ts';
import { type Exchange, runScram } from './kafkajs.ts';

/** Settings as a message names them, since each may come from a pipeline file or from the environment. */
export const named = (...settings: string[]): string =>
  `${settings.join(' and ')} (${settings.map(variableOf).join(', ')})`;

/** The path is not quoted: a token or a key may have been given in its place. */
function readSetting(setting: string, path: string): string {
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

// kafkajs's own login is not used: it reports a refused token as a success, and a lost socket as a wrong password.

type Send = <Reply>(exchange: Exchange<Reply>) => Promise<Reply>;

const LENGTH_BYTES = 4;
const RENEW_AFTER_SHARE = 0.7;
/** A broker refuses two logins on one socket within a second. */
const SHORTEST_RENEWAL_MS = 1100;

export const fatalAt = (address: string, code: string, problem: string) =>
  new SidestreamError('fatal', code, `The broker at ${address} ${problem}.`);

const refusal = (address: string, problem: string) => fatalAt(address, 'login_failed', problem);

export const listMechanisms = (mechanisms: string[]): string => mechanisms.join(', ').toLowerCase();

function withLength(text: string): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(LENGTH_BYTES), Buffer.from(text)]);
  bytes.writeInt32BE(bytes.length - LENGTH_BYTES);
  return bytes;
}

async function agreeOnMechanism({ mechanism }: Sasl, address: string, send: Send): Promise<void> {
  const { errorCode, enabledMechanisms } = await send(saslHandshake({ mechanism: mechanism.toUpperCase() }));
  if (errorCode === Code.illegalSaslState) {
    throw refusal(address, `takes no login on this port. Remove sasl (KAFKA_SASL_*), or use the broker's SASL port`);
  }
  if (errorCode === Code.unsupportedMechanism) {
    const offered = listMechanisms(enabledMechanisms);
    throw refusal(address, `does not offer ${mechanism}. Set ${named('sasl.mechanism')} to one of: ${offered}`);
  }
  check('SaslHandshake', errorCode, mechanism);
}

/** Resolves to the milliseconds after which the socket must log in again. */
export async function logIn(sasl: Sasl, address: string, send: Send): Promise<number> {
  const credentials =
    sasl.mechanism === 'oauthbearer'
      ? `the token in ${named('sasl.tokenFile')}, and ${named('sasl.extensions')} if the service needs any`
      : named('sasl.username', 'sasl.password');
  // The broker's own reason is left out, since it may quote what was sent.
  const refused = () => refusal(address, `refused the login. Check ${credentials}`);
  let lifetimeMs = 0;
  async function sendStep(message: Buffer): Promise<Buffer> {
    const { errorCode, authBytes, sessionLifetimeMs } = await send(saslAuthenticate({ authBytes: message }));
    if (errorCode === Code.loginRefused) throw refused();
    check('SaslAuthenticate', errorCode, sasl.mechanism);
    lifetimeMs = Number(sessionLifetimeMs);
    return authBytes;
  }

  await agreeOnMechanism(sasl, address, send);
  if (sasl.mechanism === 'oauthbearer') {
    const token = readSetting('sasl.tokenFile', sasl.tokenFile).trim();
    const pairs = Object.entries({ auth: `Bearer ${token}`, ...sasl.extensions }).map((pair) => pair.join('='));
    const challenge = await sendStep(withLength(`n,,\x01${pairs.join('\x01')}\x01\x01`));
    if (challenge.length > LENGTH_BYTES) throw refused();
  } else if (sasl.mechanism === 'plain') {
    await sendStep(withLength(`\0${sasl.username}\0${sasl.password}`));
  } else {
    let lastStep: Promise<Buffer> | undefined;
    const step = (message: Buffer) => {
      lastStep = sendStep(message);
      return lastStep;
    };
    // kafkajs hides why a step failed. If none did, the broker could not prove that it knows the password.
    await runScram(sasl, step).catch(async () => {
      await lastStep;
      throw refused();
    });
  }
  return lifetimeMs > 0 ? Math.max(SHORTEST_RENEWAL_MS, lifetimeMs * RENEW_AFTER_SHARE) : Number.POSITIVE_INFINITY;
}
