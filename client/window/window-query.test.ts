import { afterEach, expect, test, vi } from 'vitest';
import { WindowQuery } from './window-query.ts';

afterEach(() => vi.unstubAllGlobals());

function queryOf() {
  const requests = [];
  vi.stubGlobal(
    'fetch',
    (url, { body, signal }) =>
      new Promise((resolve) => {
        if (body)
          requests.push({
            url,
            body: JSON.parse(body),
            signal,
            answer: (pin) => resolve(Response.json({ covered: { pin } })),
          });
      }),
  );
  return { requests, query: new WindowQuery('a b', 'preview', { all: true }, () => {}) };
}

test('of the questions asked during a request only the latest is sent, about the same readings', async () => {
  const { query, requests } = queryOf();
  for (const threshold of [1, 2, 3]) query.ask({ details: { threshold }, version: 'first' });
  expect(requests).toMatchObject([{ url: 'api/pipelines/a%20b/preview', body: { all: true, threshold: 1 } }]);
  requests[0].answer('held');
  await expect.poll(() => requests[1]?.body).toMatchObject({ threshold: 3, pin: 'held' });

  query.ask({ details: {}, version: 'second' });
  requests[1].answer('held');
  await expect.poll(() => requests).toHaveLength(3);
  expect(requests[2].body.pin).toBeUndefined();
  query.close();
  expect(requests[2].signal.aborted).toBe(true);
  requests[2].answer('late');
});
