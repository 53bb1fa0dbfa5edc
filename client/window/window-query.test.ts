import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { WindowQuery } from './window-query.ts';

afterEach(() => {
  vi.unstubAllGlobals();
  vi.useRealTimers();
});

function queryOf(takesPartial = false) {
  const requests = [];
  const shown = {};
  const progress = { readings: 0, share: null };
  vi.stubGlobal(
    'fetch',
    (url, { body, signal }) =>
      new Promise((resolve) => {
        if (!body) resolve({ ok: true, json: async () => ({ ...progress }) });
        else
          requests.push({
            url,
            body: JSON.parse(body),
            signal,
            answer: (pin, covered) => resolve({ ok: true, json: async () => ({ covered: { pin, ...covered } }) }),
          });
      }),
  );
  const query = new WindowQuery(
    'a b',
    'preview',
    { all: true },
    (change) => Object.assign(shown, change),
    takesPartial,
  );
  return { requests, query, shown, progress };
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

function sideBySide() {
  const window = { live: true };
  const queries = ['totals', 'preview'].map((path) => new WindowQuery('a', path, window, vi.fn()));
  onTestFinished(() => {
    for (const query of queries) query.close();
  });
  return (version) => {
    for (const query of queries) query.ask({ details: {}, version });
  };
}

test('figures that stand side by side are about the same readings, at first and when read again', async () => {
  vi.useFakeTimers();
  const { requests } = queryOf();
  const ask = sideBySide();
  for (const version of ['first', 'second']) {
    ask(version);
    await vi.advanceTimersByTimeAsync(0);
    expect(requests.map(({ body }) => body.pin)).toEqual([undefined]);
    requests.shift().answer(version);
    await vi.advanceTimersByTimeAsync(0);
    expect(requests.map(({ body }) => body.pin)).toEqual([version]);
    requests.shift().answer(version);
  }
});

test('a slow first read does not hold up the figures beside it', async () => {
  vi.useFakeTimers();
  const { requests } = queryOf();
  sideBySide()('first');
  await vi.advanceTimersByTimeAsync(1000);
  expect(requests.map(({ body }) => body.pin)).toEqual([undefined, undefined]);
});

test('a slow first read shows parts as it grows, and a later one leaves the whole on show', async () => {
  vi.useFakeTimers();
  const { query, requests, shown, progress } = queryOf(true);
  const afterReading = (readings) => {
    progress.readings = readings;
    return vi.advanceTimersByTimeAsync(1000);
  };
  query.ask({ details: {}, version: 'first' });
  await afterReading(0);
  requests[1].answer('none', { partial: true, readings: 0 });
  await afterReading(100);
  expect(shown.data).toBeUndefined();
  requests[2].answer('part', { partial: true, readings: 100 });
  await afterReading(200);
  expect(shown.data.covered.pin).toBe('part');
  expect(requests).toHaveLength(3);
  await afterReading(1000);
  expect(requests.map(({ body }) => [body.partial, body.pin])).toEqual([
    [undefined, undefined],
    ...Array(3).fill([true, undefined]),
  ]);

  requests[0].answer('whole');
  await afterReading(1000);
  expect(requests[3].signal.aborted).toBe(true);
  requests[3].answer('late', { partial: true, readings: 900 });
  query.ask({ details: {}, version: 'second' });
  await afterReading(100_000);
  expect(shown.data.covered.pin).toBe('whole');
  expect(requests).toHaveLength(5);
});

test('a window rests five times as long as it took to read', async () => {
  vi.useFakeTimers();
  const { query, requests, shown } = queryOf();
  query.ask({ details: {}, version: 'first' });
  await vi.advanceTimersByTimeAsync(2000);
  requests[0].answer('held');
  await vi.advanceTimersByTimeAsync(9999);
  expect(shown.isResting).toBe(true);
  await vi.advanceTimersByTimeAsync(1);
  expect(shown.isResting).toBe(false);
});
