import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A local receiver, which keeps the bodies that it accepts. Set `answer` to a status, `hang` or `reset`. */
export async function startReceiver() {
  const receiver = { url: '', answer: 200, bodies: [], paths: [] };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    receiver.paths.push(request.url);
    if (receiver.answer === 'hang') return;
    if (receiver.answer === 'reset') return request.socket.destroy();
    if (receiver.answer === 200) receiver.bodies.push(body);
    response.writeHead(receiver.answer, { Location: '/moved' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/s3cret`;
  return receiver;
}
