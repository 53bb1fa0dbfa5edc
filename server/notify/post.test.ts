import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { describeFailure, post, targetOf } from './post.ts';
import { startReceiver } from './receiver.rig.ts';

const PATIENCE_MS = 20_000;
const send = (url, headers) => post(targetOf(url, headers), '{}', undefined, PATIENCE_MS);

afterEach(() => vi.unstubAllEnvs());

test('headers and a login are sent, and are hidden where the reply repeats them', async () => {
  const receiver = await startReceiver();
  receiver.answer = [401, {}, 'Cannot POST /s3cret?sig=q-s3cret with k-s3cret as me:p@ssword'];
  const answer = await send(`${receiver.url.replace('//', '//me:p%40ssword@')}?sig=q-s3cret`, { 'X-Key': 'k-s3cret' });
  const authorization = `Basic ${btoa('me:p@ssword')}`;
  expect(receiver.requests).toMatchObject([{ headers: { 'x-key': 'k-s3cret', authorization } }]);
  expect(describeFailure(answer)).toMatch(/status 401\. Its reply: Cannot POST \/\*+\?sig=\*+ with \*+ as me:\*+$/);
});

test('Retry-After may be a date', async () => {
  const receiver = await startReceiver();
  receiver.answer = [503, { 'Retry-After': new Date(Date.UTC(2999, 0)).toUTCString() }];
  expect((await send(receiver.url)).retryAfterMs).toBe(3_600_000);
});

test('HTTP_PROXY is used, except for the hosts in NO_PROXY', async () => {
  const [receiver, proxy] = [await startReceiver(), await startReceiver()];
  vi.stubEnv('http_proxy', new URL(proxy.url).origin);
  vi.stubEnv('no_proxy', 'localhost');
  await send(receiver.url);
  vi.stubEnv('no_proxy', '127.0.0.1');
  await send(receiver.url);
  expect([proxy.requests, receiver.requests]).toMatchObject([[{ path: receiver.url }], [{ path: '/s3cret' }]]);
});

test('HTTPS_PROXY is asked for a tunnel, and its refusal is named', async () => {
  const { host } = new URL((await startReceiver()).url);
  const asked = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  vi.stubEnv('https_proxy', `http://127.0.0.1:${proxy.address().port}`);
  vi.stubEnv('no_proxy', 'localhost');
  expect((await send(`https://${host}/s3cret`)).failure).toMatch(/through the proxy .*403/);
  expect(asked).toEqual([host]);
});
