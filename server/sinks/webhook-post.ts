import type { IncomingMessage } from 'node:http';

/** Resolves with why the receiver did not take the body, or with null. Never names the address, which is a secret. */
export async function post(url: URL, body: object, timeoutMs: number): Promise<string | null> {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { 'Content-Type': 'application/json' };
      request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(JSON.stringify(body));
    });
    response.destroy();
    const status = response.statusCode!;
    if (status >= 200 && status < 300) return null;
    const remedy = status >= 300 && status < 400 ? ' Redirects are not followed: give the final address.' : '';
    return `The receiver answered with status ${status}.${remedy}`;
  } catch (error) {
    if (signal.aborted) return `The receiver did not answer within ${timeoutMs / 1000} s.`;
    return `The receiver cannot be reached (${(error as NodeJS.ErrnoException).code}).`;
  }
}
