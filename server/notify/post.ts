// One request to a receiver. Nothing that comes out of here names its address, headers or other secrets.

import { unescape as decode } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { HOUR_MS } from '../../shared/time-units.ts';
import { untilAborted } from '../base/backoff.ts';

export const TIMEOUT_MS = 5000;
const MAX_REPLY_BYTES = 16 << 10;
const MAX_SHOWN_REPLY = 300;
const LONGEST_RETRY_AFTER_MS = HOUR_MS;
/** Anything shorter is no secret, and hiding it would garble the reply. */
const SHORTEST_SECRET = 4;

export interface Target {
  url: URL;
  /** With names in lower case. */
  headers: Record<string, string>;
  /** Secrets in the request bodies, to hide in replies. */
  secrets?: string[];
}

export interface Answer {
  /** Null if there was none. */
  status: number | null;
  /** Null if the receiver took the message. */
  failure: string | null;
  /** The start of a failure's reply. */
  reply?: string;
  retryAfterMs?: number;
  /** Whether the receiver may have taken it after all. */
  isInDoubt?: boolean;
}

export const describeFailure = ({ failure, reply }: Answer): string | null =>
  failure && `${failure}${reply ? ` Its reply: ${reply}` : ''}`;

export function targetOf(address: string, given: Record<string, string> = {}): Target {
  const url = new URL(address);
  const login = Buffer.from(decode(`${url.username}:${url.password}`)).toString('base64');
  const headers = Object.fromEntries(Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]));
  return { url, headers: { ...((url.username || url.password) && { authorization: `Basic ${login}` }), ...headers } };
}

/** A receiver may repeat what it was sent, as in `Cannot POST /path`. */
function withoutSecrets(text: string, { url, headers, secrets = [] }: Target): string {
  const ofAddress = [url.username, url.password, ...url.pathname.split('/'), ...url.search.split(/[?&][^=&]*=|\?/)];
  const ofHeaders = Object.entries(headers).flatMap(([name, value]) =>
    name === 'content-type' ? [] : value.split(/\s/),
  );
  return [...ofAddress, ...ofAddress.map((part) => decode(part)), ...ofHeaders, ...secrets]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((one, other) => other.length - one.length)
    .reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}

function retryAfterMsOf(header: unknown): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(String(header)) ? Number(header) * 1000 : Date.parse(String(header)) - Date.now();
  return ms >= 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : undefined;
}

async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= MAX_REPLY_BYTES) break;
  }
  return bytes.toString();
}

async function answerOf(
  { statusCode: status, headers, body }: Dispatcher.ResponseData,
  target: Target,
): Promise<Answer> {
  body.on('error', () => {});
  if (status >= 200 && status < 300) return { status, failure: null };
  const text = withoutSecrets(await startOf(body).catch(() => ''), target);
  const remedy = status >= 300 && status < 400 ? ' Redirects are not followed: give the final address.' : '';
  return {
    status,
    failure: `The receiver answered with status ${status}.${remedy}`,
    reply: text
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
      .slice(0, MAX_SHOWN_REPLY),
    retryAfterMs: retryAfterMsOf(headers['retry-after']),
    isInDoubt: status >= 500 && status !== 503,
  };
}

export async function post(target: Target, body: string, stop?: AbortSignal, timeoutMs = TIMEOUT_MS): Promise<Answer> {
  const [{ Agent, ProxyAgent }, { getProxyForUrl }] = await Promise.all([import('undici'), import('proxy-from-env')]);
  const { url } = target;
  const proxy = getProxyForUrl(url.origin);
  if (proxy && !/^https?:$/.test(URL.parse(proxy)?.protocol ?? ''))
    return {
      status: null,
      failure: 'The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is no http:// or https:// URL.',
    };

  const ending = new AbortController();
  const end = () => ending.abort();
  const timer = setTimeout(end, timeoutMs);
  stop?.addEventListener('abort', end);
  const { signal } = ending;
  let agent: Dispatcher | undefined;
  try {
    stop?.throwIfAborted();
    // Many proxies tunnel only to port 443.
    agent = proxy ? new ProxyAgent({ uri: proxy, proxyTunnel: false }) : new Agent();
    const headers = { 'content-type': 'application/json', 'user-agent': 'Sidestream', ...target.headers };
    const request = { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers, body } as const;
    return await answerOf(await untilAborted(agent.request({ ...request, signal }), signal), target);
  } catch (error) {
    const { code = 'no HTTP', message = '' } = error as NodeJS.ErrnoException;
    const through = proxy ? ' through the proxy' : '';
    // Other messages may hold the address. Those about the proxy hold only its status.
    const cause = message.startsWith('Proxy ') ? message : code;
    const failure = signal.aborted
      ? `The receiver did not answer${through} within ${timeoutMs / 1000} s.`
      : `The receiver cannot be reached${through} (${cause}).`;
    return { status: null, failure, isInDoubt: !/^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH)$/.test(code) };
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener('abort', end);
    agent?.destroy().catch(() => {});
  }
}
