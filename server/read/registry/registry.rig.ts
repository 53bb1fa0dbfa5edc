import { once } from 'node:events';
import { createServer } from 'node:http';
import avro from 'avsc';
import { onTestFinished } from 'vitest';

/**
 * Plays what the tests' real registry cannot: failures, logins, and Confluent's newer calls. `replies` are by path,
 * with or without the query. Setting `failWith` makes every call fail with that status, or below 0 be cut off.
 */
export async function startStandIn(
  replies,
  { authorization = undefined, server = createServer(), scheme = 'http' } = {},
) {
  const registry = { url: '', calls: 0, failWith: 0, authorization, lastHeaders: {} };
  server.on('request', (request, response) => {
    const reply = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    const path = decodeURIComponent(request.url);
    const found = replies[path] ?? replies[path.split('?')[0]];
    registry.calls++;
    registry.lastHeaders = request.headers;
    if (registry.failWith < 0) request.destroy();
    else if (registry.failWith) reply(registry.failWith, { error_code: registry.failWith });
    else if (request.headers.authorization !== registry.authorization) reply(401, { error_code: 401 });
    else if (found) reply(200, found);
    else reply(404, { error_code: path.startsWith('/subjects') ? 40401 : 40403 });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  registry.url = `${scheme}://127.0.0.1:${server.address().port}`;
  return registry;
}

export const framed = (id, ...parts) => Buffer.concat([[0, 0, 0, 0, id], ...parts].map((part) => Buffer.from(part)));

export const avroRecord = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});

export const inAvro = (schema, value) => avro.Type.forSchema(schema).toBuffer(value);
