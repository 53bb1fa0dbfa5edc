import type { ErrorReply } from '../../shared/api.ts';
import { useAsync } from '../hooks/use-async.ts';

/** The server's refusal, whose message says what to do. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly reply: ErrorReply,
  ) {
    super(reply.error.message);
  }
}

export const isRefusal = (error: unknown, code: string): error is Refusal =>
  error instanceof Refusal && error.reply.error.code === code;

/** Proxies commonly refuse a request line of more than 8 kB. */
export const MAX_URL_CHARS = 7000;

/** Relative, so that it holds behind a reverse proxy. */
export const pipelineUrl = (pipeline: string, path: string) => `api/pipelines/${encodeURIComponent(pipeline)}/${path}`;

interface CallOptions {
  /** POST if there is a body, else GET. */
  method?: string;
  /** Sent as JSON, unless it is a file. */
  body?: object;
  signal?: AbortSignal;
}

export async function send(
  url: string,
  { body, method = body ? 'POST' : 'GET', signal }: CallOptions,
): Promise<Response> {
  const content =
    body instanceof Blob
      ? { body }
      : body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(url, { method, signal, ...content }).catch((cause) => {
    throw new Error('The server did not answer. Check that Sidestream is running.', { cause });
  });
  if (response.ok) return response;
  // A proxy in between may answer with a page of its own.
  const reply = await response.json().catch(() => null);
  const error = { code: 'http', message: `The server answered with status ${response.status}. Try again shortly.` };
  throw new Refusal(response.status, reply?.error?.message ? reply : { error });
}

export const call = async <T>(url: string, options: CallOptions = {}): Promise<T> => (await send(url, options)).json();

/** The answer to a call, made again when its URL or body changes. */
export const useCall = <T>(url: string, body?: object) =>
  useAsync(JSON.stringify([url, body]), (signal) => call<T>(url, { body, signal }));

/** Lets the server recognise a repeat. Not `randomUUID`, which a page served over plain HTTP lacks. */
export const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Has the browser download an address by itself, so that the file need not fit in memory. */
export function saveUrl(href: string, fileName: string): void {
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
}

export function saveFile(content: Blob, fileName: string): void {
  const href = URL.createObjectURL(content);
  saveUrl(href, fileName);
  URL.revokeObjectURL(href);
}
