import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * Answers the two read calls of the Confluent registry's documented HTTP API, on loopback. `schemas` are by id, and
 * one with a `subject` is also that subject's version 1. Setting `failWith` makes every call fail with that status.
 */
export async function startRegistry(schemas, login = undefined) {
  const registry = { url: '', calls: 0, failWith: 0 };
  const server = createServer((request, response) => {
    const reply = (status, body) => response.writeHead(status).end(JSON.stringify(body));
    const { pathname } = new URL(request.url, registry.url);
    const [, id] = /^\/schemas\/ids\/(\d+)$/.exec(pathname) ?? [];
    const [, subject] = /^\/subjects\/([^/]+)\/versions\/1$/.exec(pathname) ?? [];
    const found = id ? schemas[id] : Object.values(schemas).find((one) => one.subject === decodeURIComponent(subject));
    registry.calls++;
    if (registry.failWith < 0) request.destroy();
    else if (registry.failWith) reply(registry.failWith, { error_code: registry.failWith });
    else if (login && request.headers.authorization !== `Basic ${btoa(login)}`) reply(401, { error_code: 401 });
    else if (found) reply(200, found);
    else reply(404, { error_code: id ? 40403 : subject ? 40401 : 404 });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  registry.url = `http://127.0.0.1:${server.address().port}`;
  return registry;
}

export const framed = (id, ...parts) => Buffer.concat([[0, 0, 0, 0, id], ...parts].map((part) => Buffer.from(part)));
