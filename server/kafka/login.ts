// SASL. kafkajs's own takes a refused token for a success, and a lost socket for a wrong password.
import type { Sasl } from '../../shared/connection.ts';
import { SidestreamError } from '../base/errors.ts';
import { Code, check } from './broker-error.ts';
import { saslAuthenticate, saslHandshake } from './calls.ts';
import { type Exchange, speakScram } from './kafkajs.ts';
import { named, readSetting } from './security.ts';

type Send = <Reply>(exchange: Exchange<Reply>) => Promise<Reply>;

const LENGTH_BYTES = 4;
const RENEW_AFTER_SHARE = 0.7;
/** A broker refuses two logins on one socket within a second. */
const SHORTEST_RENEWAL_MS = 1100;

const refusal = (address: string, problem: string) =>
  new SidestreamError('fatal', 'login_failed', `The broker at ${address} ${problem}.`);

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
      ? `the token in ${named('sasl.tokenFile')}`
      : named('sasl.username', 'sasl.password');
  // The broker's own reason is left out, since it may quote what was sent.
  const refused = () => refusal(address, `refused the login. Check ${credentials}`);
  let lifetimeMs = 0;
  async function say(message: Buffer): Promise<Buffer> {
    const { errorCode, authBytes, sessionLifetimeMs } = await send(saslAuthenticate({ authBytes: message }));
    if (errorCode === Code.loginRefused) throw refused();
    check('SaslAuthenticate', errorCode, sasl.mechanism);
    lifetimeMs = Number(sessionLifetimeMs);
    return authBytes;
  }

  await agreeOnMechanism(sasl, address, send);
  if (sasl.mechanism === 'oauthbearer') {
    const token = readSetting('sasl.tokenFile', sasl.tokenFile).trim();
    const objection = await say(withLength(`n,,\x01auth=Bearer ${token}\x01\x01`));
    if (objection.length > LENGTH_BYTES) throw refused();
  } else if (sasl.mechanism === 'plain') {
    await say(withLength(`\0${sasl.username}\0${sasl.password}`));
  } else {
    let lastStep: Promise<Buffer> | undefined;
    const step = (message: Buffer) => {
      lastStep = say(message);
      return lastStep;
    };
    // kafkajs hides why a step failed. If none did, the broker could not prove that it knows the password.
    await speakScram(sasl, step).catch(async () => {
      await lastStep;
      throw refused();
    });
  }
  return lifetimeMs > 0 ? Math.max(SHORTEST_RENEWAL_MS, lifetimeMs * RENEW_AFTER_SHARE) : Number.POSITIVE_INFINITY;
}
