// One request to a registry, with its login and TLS, and the cause if it fails.

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { unescape as unescapeUrl } from 'node:querystring';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Agent, fetch } from 'undici';
import { registryVariableOf } from '../../../shared/address.ts';
import type { RegistrySettings } from '../../../shared/read-settings.ts';
import { SidestreamError, tryOr } from '../../base/errors.ts';

const TIMEOUT_MS = 10_000;
const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

const named = (...settings: string[]) =>
  settings.map((setting) => `read.registry.${setting} (${registryVariableOf(setting)})`).join(' and ');

function refuseFile(setting: string, problem: string): never {
  throw new SidestreamError('usage', 'registry_file', `The file of ${named(setting)} ${problem}.`);
}

/** The path is not quoted: a token or a key may have been given in its place. */
function fileOf(setting: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    return refuseFile(setting, `cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function secureContextOf({ tls = {} }: RegistrySettings): SecureContext | undefined {
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map((part) => tls[part] && fileOf(`tls.${part}`, tls[part]));
  if (ca === undefined && cert === undefined) return undefined;
  // Node would trust the public authorities in place of an empty list.
  if (ca !== undefined && !tryOr(() => new X509Certificate(ca), false)) refuseFile('tls.ca', 'holds no certificate');
  return (
    tryOr(() => createSecureContext({ ca, cert, key, passphrase: tls.passphrase }), undefined) ??
    refuseFile('tls.key', `holds no key for the certificate. Check also ${named('tls.cert', 'tls.passphrase')}`)
  );
}

const UNTRUSTED = /^(?:UNABLE_TO_|CERT_|SELF_SIGNED|DEPTH_ZERO|INVALID_CA)/;

/** By the code of a socket's error, what waiting will not mend. */
const TLS_PROBLEMS: [RegExp, string][] = [
  [/ALTNAME/, 'has a certificate for another host. Use a name that it lists'],
  [UNTRUSTED, `has a certificate that is not trusted. Check ${named('tls.ca')}`],
  [/ALERT_.*(?:CERTIFICATE|UNKNOWN_CA)/, `wants a client certificate that it trusts. Check ${named('tls.cert')}`],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'does not speak TLS. Write its address with http://'],
];

const CLOSED = /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

export interface Answer {
  status: number;
  body: unknown;
}

/** Files are read for each request, so renewed tokens and certificates need no restart. */
export class RegistryHttp {
  private readonly url: URL;

  constructor(private readonly settings: RegistrySettings) {
    this.url = new URL(settings.url);
  }

  /** With `sent`, it is a POST. */
  async request(path: string, sent?: object): Promise<Answer> {
    const { origin, pathname } = this.url;
    const { logicalCluster, identityPoolId } = this.settings;
    const headers = {
      accept: `${MEDIA_TYPE}, application/json`,
      'content-type': MEDIA_TYPE,
      ...this.login(),
      ...(logicalCluster && { 'target-sr-cluster': logicalCluster }),
      ...(identityPoolId && { 'confluent-identity-pool-id': identityPoolId }),
    };
    const dispatcher = new Agent({ connect: { secureContext: secureContextOf(this.settings) } });
    try {
      const response = await fetch(origin + pathname.replace(/\/+$/, '') + path, {
        ...(sent && { method: 'POST', body: JSON.stringify(sent) }),
        headers,
        dispatcher,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const text = await response.text();
      return { status: response.status, body: tryOr(() => JSON.parse(text), undefined) };
    } catch (error) {
      throw this.explain(error as Error);
    } finally {
      await dispatcher.destroy();
    }
  }

  refusal(status: number): SidestreamError {
    const { token, tokenFile } = this.settings;
    const bearer = token ? 'token' : tokenFile && 'tokenFile';
    const problem = this.login()
      ? `refused the login (HTTP ${status}). Check ${bearer ? named(bearer) : 'its user name and password'}, and the right to read schemas`
      : `wants a login (HTTP ${status}). Give ${named('username', 'password')}, or ${named('token')}`;
    return new SidestreamError('usage', 'registry_refused', this.sentence(problem));
  }

  outage(what: string, advice = 'that it runs at this address'): SidestreamError {
    const message = this.sentence(`${what}. Reading waits for it; check ${advice}`);
    return new SidestreamError('transient', 'registry_unreachable', message);
  }

  /** Only the host is named, since the address's other parts may hold secrets. */
  private sentence(problem: string): string {
    return `The schema registry at ${this.url.host} ${problem}.`;
  }

  private login(): { authorization: string } | undefined {
    const { settings, url } = this;
    const { tokenFile, username = unescapeUrl(url.username), password = unescapeUrl(url.password) } = settings;
    const token = (tokenFile ? fileOf('tokenFile', tokenFile) : settings.token)?.trim();
    if (token === undefined)
      return username
        ? { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` }
        : undefined;
    if (/^[!-~]+$/.test(token)) return { authorization: `Bearer ${token}` };
    const message = `${named(tokenFile ? 'tokenFile' : 'token')} must give one token, with no spaces in it.`;
    throw new SidestreamError('usage', 'registry_token', message);
  }

  private explain({ name, cause }: Error): SidestreamError {
    if (name === 'TimeoutError') return this.outage(`did not answer within ${TIMEOUT_MS / 1000} s`);
    const { code = 'no HTTP' } = (cause ?? {}) as NodeJS.ErrnoException;
    const [, problem] = TLS_PROBLEMS.find(([pattern]) => pattern.test(code)) ?? [];
    if (problem) return new SidestreamError('usage', 'registry_tls', `${this.sentence(problem)} The cause is ${code}.`);
    if (!CLOSED.test(code)) return this.outage(`cannot be reached (${code})`);
    // Many servers say no more than this to a client that they do not accept.
    const requirement = this.url.protocol === 'https:' ? `a client certificate, ${named('tls.cert')}` : 'https://';
    return this.outage('closed the connection', `whether it wants ${requirement}`);
  }
}
