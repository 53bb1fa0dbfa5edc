import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { tryOr } from '../base/errors.ts';

/**
 * A local receiver, which keeps all requests and the bodies that it accepts. Set `answer` to a status, `hang`, `reset`,
 * `[status, headers, text]`, or a function of the body that gives one of those.
 */
export async function startReceiver() {
  const receiver = { url: '', answer: 200, bodies: [], requests: [] };
  const server = createServer(async (request, response) => {
    const raw = await text(request).catch(() => '');
    const body = tryOr(() => JSON.parse(raw), raw);
    receiver.requests.push({ path: request.url, headers: request.headers, body, at: Date.now() });
    const answer = typeof receiver.answer === 'function' ? receiver.answer(body) : receiver.answer;
    if (answer === 'hang') return;
    if (answer === 'reset') return request.socket.destroy();
    const [status, headers = { Location: '/moved' }, reply] = [answer].flat();
    if (status < 300) receiver.bodies.push(body);
    response.writeHead(status, headers).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/s3cret`;
  return receiver;
}
