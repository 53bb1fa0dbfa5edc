import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_KEY_THRESHOLDS } from '../../shared/rule.ts';
import { SidestreamError } from '../base/errors.ts';
import { Revisions } from '../model/revisions.ts';
import { WindowThread } from '../window/thread.ts';
import { serve } from './dashboard.rig.ts';
import { MAX_BODY_MB, MAX_REQUESTS } from './limits.ts';

const RULE = '/api/pipelines/plant/rule';

test('lists pipelines and shows each with its rule and totals', async () => {
  const { call, pipeline } = await serve();
  pipeline.commit();
  const { body } = await call('GET', '/api/pipelines/plant');
  expect(body).toMatchObject({
    name: 'plant',
    state: 'running',
    rule: { threshold: 30 },
    totals: { in: 1 },
    lag: null,
  });
  expect((await call('GET', '/api/pipelines')).body).toEqual([body]);
});

test('a stale edit gets 409 with the current rule, and revisions come oldest first', async () => {
  const { call, origin } = await serve();
  await call('PUT', RULE, { body: { threshold: 40, basedOn: 1 } });
  const stale = await call('PUT', RULE, { body: { threshold: 50, basedOn: 1 } });
  expect(stale).toMatchObject({ status: 409, body: { error: { code: 'stale_revision' }, rule: { threshold: 40 } } });

  await call('PUT', RULE, { body: { threshold: 50, basedOn: 2 }, headers: { origin } });
  await call('PUT', RULE, { body: { threshold: 60, basedOn: 3, author: 'night shift' } });
  const { body } = await call('GET', '/api/pipelines/plant/revisions');
  expect(body.map(({ threshold, author }) => [threshold, author])).toEqual([
    [30, undefined],
    [40, 'API client at 127.0.0.1'],
    [50, 'browser at 127.0.0.1'],
    [60, 'night shift'],
  ]);
});

test.each([
  ['GET', '/api/pipelines/other', undefined, 404, 'pipeline_missing', 'plant'],
  ['GET', '/api/nothing', undefined, 404, 'route_missing', 'openapi.json'],
  ['GET', '/api/pipelines/%E0', undefined, 400, 'invalid_request', 'decode'],
  ['PUT', RULE, '{"threshold":', 400, 'invalid_json', 'JSON'],
  ['PUT', RULE, undefined, 400, 'invalid_request', 'basedOn: Give the number of the revision'],
  ['PUT', RULE, { threshold: '40', basedOn: 1 }, 400, 'invalid_request', 'threshold: Give a number'],
  ['PUT', RULE, { treshold: 40, basedOn: 1 }, 400, 'invalid_request', 'treshold'],
])('%s %s with %j is refused with the cause', async (method, path, body, status, code, cause) => {
  const { call } = await serve();
  const error = { code, message: expect.stringContaining(cause) };
  expect(await call(method, path, { body })).toMatchObject({ status, body: { error } });
});

test.each(Object.entries({ usage: 400, busy: 429, transient: 503, fatal: 500 }))('%s is %i', async (kind, status) => {
  const { call, pipeline } = await serve();
  pipeline.changeRule = () => Promise.reject(new SidestreamError(kind, 'some_code', 'Do this.'));
  const reply = await call('PUT', RULE, { body: { basedOn: 1 } });
  expect(reply).toMatchObject({ status, body: { error: { code: 'some_code', message: 'Do this.' } } });
});

test.each(['readings.csv?body={"band":"low"}', 'episodes.csv', 'rule.yaml'])(
  'GET %s before the rule is read asks to try again',
  async (path) => {
    const { call, pipeline, logged } = await serve();
    const view = { ...pipeline.view(), rule: null };
    Object.assign(pipeline, { view: () => view, history: () => ({ revisions: new Revisions() }) });
    pipeline.windows = new WindowThread(pipeline.history, { folder: '', maxBytes: 0 });
    const reply = await call('GET', `/api/pipelines/plant/${path}`);
    expect(reply).toMatchObject({ status: 503, body: { error: { code: 'starting' } } });
    expect(logged).toEqual([]);
  },
);

test('the cause of an unforeseen error goes to the log and not to the caller', async () => {
  const { call, pipeline, logged } = await serve();
  pipeline.changeRule = () => Promise.reject(new Error('cannot open /srv/private'));
  const { status, body } = await call('PUT', RULE, { body: { basedOn: 1 } });
  expect(status).toBe(500);
  expect(body.error.message).not.toContain('private');
  expect(logged.join()).toContain('private');
});

test('the largest rule fits in a body, and a body past the limit is refused', async () => {
  const { call } = await serve();
  const keys = Object.fromEntries(
    Array.from({ length: MAX_KEY_THRESHOLDS }, (_, n) => [`${n}`.padEnd(64, 'x'), n / 7]),
  );
  expect((await call('PUT', RULE, { body: { keys, basedOn: 1 } })).status).toBe(200);
  const reply = await call('PUT', RULE, { body: ' '.repeat(MAX_BODY_MB * 2 ** 20 + 1) });
  expect(reply).toMatchObject({
    status: 413,
    body: { error: { code: 'too_large', message: 'Send a body of at most 32 MB.' } },
  });
  const signIn = await call('POST', '/sign-in', {
    body: { token: 'x'.repeat(200_000) },
    headers: { 'Content-Type': 'application/json' },
  });
  expect(signIn.body.error.message).toBe('Send a body of at most 100 kB.');
});

test('requests past the rate limit are refused, while probes still get through', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const { call } = await serve();
  for (let n = 1; n < MAX_REQUESTS; n++) await call('GET', '/api/pipelines');
  expect((await call('GET', '/api/pipelines')).status).toBe(200);
  expect(await call('GET', '/api/pipelines')).toMatchObject({ status: 429, headers: { 'retry-after': '10' } });
  expect((await call('GET', '/healthz')).status).toBe(200);
});

test.each(
  Object.entries({ starting: 503, 'catching-up': 200, running: 200, retrying: 503, finished: 200, failed: 503 }),
)('with a pipeline that is %s, /readyz is %i', async (state, status) => {
  const { call, pipeline } = await serve();
  pipeline.state = state;
  expect((await call('GET', '/readyz')).status).toBe(status);
  expect((await call('GET', '/healthz')).status).toBe(200);
});

test('metrics give the committed totals on every scrape, and leave out what is unknown', async () => {
  const { call, pipeline } = await serve();
  pipeline.commit();
  await call('GET', '/metrics');
  pipeline.commit();
  const { body } = await call('GET', '/metrics');
  expect(body).toContain('sidestream_routed_total{pipeline="plant",band="low"} 2\n');
  expect(body).toContain('sidestream_state{pipeline="plant",state="running"} 1\n');
  expect(body).toContain('process_resident_memory_bytes');
  expect(body).not.toContain('sidestream_lag_offsets{');
});

test('the OpenAPI description holds the schemas that check requests', async () => {
  const { paths } = (await (await serve()).call('GET', '/api/openapi.json')).body;
  const { schema } = paths['/api/pipelines/{name}/rule'].put.requestBody.content['application/json'];
  expect(schema).toMatchObject({ required: ['basedOn'], properties: { note: { maxLength: 500 } } });
});

test('a port that was asked for is never swapped for another', async () => {
  const port = Number(new URL((await serve()).url).port);
  await expect(serve({ port })).rejects.toMatchObject({ kind: 'usage', code: 'port_in_use' });
});

test('without a port, a second dashboard takes the next free one', async () => {
  const [first, second] = [await serve({ port: undefined }), await serve({ port: undefined })];
  expect(second.url).not.toBe(first.url);
  expect(second.url).toMatch(/:3\d\d\d$/);
});
