import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { MAX_DOWNLOADS } from '../../server/window/limits.ts';
import { EAGER_CLEANER, expectCompactionInWindows } from '../support/compaction.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const START = Date.UTC(2024, 0);
/** Three sensors, whose values go round from 0 to 59. */
const line = (index) => `sensor_${index % 3},${START + index * 1000},${index % 60}`;
const lines = (from, to) => Array.from({ length: to - from }, (_, index) => line(from + index));
const keyed = (from, to) => lines(from, to).map((value, index) => ({ value, partition: (from + index) % 3 }));

const fileOf = (rig, count) => rig.file('plant.csv', `sensor,time,temperature\n${lines(0, count).join('\n')}\n`);

test("a topic's windows foretell what a rule sends, and remember what each revision sent", async ({ rig }) => {
  const topic = await rig.topic('in', 4);
  const [high, low] = [rig.name('high'), rig.name('low')];
  await rig.judge.send(topic, keyed(0, 600), 'lz4');
  const aborted = await rig.judge.begin();
  await aborted.send(topic, keyed(0, 30));
  await aborted.abort();
  await rig.judge.send(topic, [{ value: 'not a reading', partition: 3 }]);
  const app = await rig.start(['run', '--topic', topic, '--threshold', 30, '--high', high, '--low', low]);
  await app.waitFor(({ totals }) => totals.in === 601);

  const preview = await app.call('POST', 'preview', { threshold: 49 });
  expect(preview).toMatchObject({ in: 601, bands: { low: 500, high: 100 }, rejected: 1, changed: 190 });
  expect(await app.call('POST', 'preview', { last: 31 })).toMatchObject({ in: 31, bands: { high: 29, low: 1 } });

  const { revision } = await app.putRule({ threshold: 49 });
  await app.waitFor(({ inForce }) => inForce === revision);
  await rig.judge.send(topic, keyed(600, 1200), 'zstd');
  const { totals } = await app.waitFor(({ totals }) => totals.in === 1201);
  expect(totals.bands.high).toBe(290 + preview.bands.high);

  const chart = await app.call('POST', 'chart', { all: true });
  expect(chart.totals).toEqual(totals);
  expect(chart.steps).toEqual([
    { at: START, revision: 1, thresholds: [30] },
    { at: START + 600_000, revision, thresholds: [49] },
  ]);
  const download = parse(await app.call('POST', 'readings.csv', { all: true, band: 'high' }), { columns: true });
  const sent = await rig.judge.readAtLeast(high, totals.bands.high);
  expect(download.map(({ record }) => record).sort()).toEqual(sent.map(({ value }) => value).sort());
  expect((await app.call('POST', 'preview', { pin: preview.covered.pin })).in).toBe(601);
});

test('a window says when retention has taken part of it', async ({ rig }) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, lines(0, 100));
  await rig.judge.deleteRecords(topic, 0, 40);
  const app = await rig.start(['run', '--topic', topic, '--threshold', 30]);
  await app.waitFor(({ totals }) => totals.in === 60);
  const { covered } = await app.call('POST', 'distribution', { all: true });
  expect(covered).toMatchObject({ readings: 60, from: START + 40_000, cutShort: 'source' });
});

const chunksIn = (rig) =>
  readdirSync(join(rig.folder, 'state'), { recursive: true }).filter((path) => /\.history\/(?!index)/.test(path));

test('the cache and its pins outlast a crash, and a topic that was made again is noticed', async ({ rig }) => {
  const topic = await rig.topic('in', 3);
  await rig.judge.send(topic, keyed(0, 600));
  const app = await rig.start(['run', '--topic', topic, '--threshold', 30, '--state', 'state']);
  await app.waitFor(({ totals }) => totals.in === 600);
  const { covered } = await app.call('POST', 'totals', { all: true });
  const before = chunksIn(rig);
  expect(before).toHaveLength(3);

  await app.kill();
  await rig.judge.send(topic, keyed(600, 660));
  await app.restart();
  await app.waitFor(({ totals }) => totals.in === 660);
  expect((await app.call('POST', 'totals', { pin: covered.pin })).covered).toEqual(covered);
  expect((await app.call('POST', 'totals', { all: true })).bands).toEqual({ low: 341, high: 319 });
  expect(chunksIn(rig)).toEqual(expect.arrayContaining(before));

  await app.stop();
  await rig.judge.deleteTopic(topic);
  await rig.judge.createTopic(topic);
  await rig.kcat(['-P', '-t', topic], `a,${START},99\n`.repeat(900));
  await app.restart();
  await app.waitFor(({ totals }) => totals.in === 900);
  expect((await app.call('POST', 'totals', { pin: covered.pin })).bands).toEqual({ low: 0, high: 900 });
  expect(chunksIn(rig)).toHaveLength(1);
});

test('with --history-cache 0 nothing is written, and the answers are the same', async ({ rig }) => {
  const flags = ['--threshold', 30, '--state', 'state', '--history-cache', '0'];
  const app = await rig.start(['run', '--file', fileOf(rig, 600), ...flags]);
  await app.waitFor(({ state }) => state === 'finished');
  expect((await app.call('POST', 'chart', { all: true })).totals.bands).toEqual({ low: 310, high: 290 });
  expect(chunksIn(rig)).toEqual([]);
});

test('what compaction removes leaves the windows too', async ({ rig }) => {
  await rig.ownKafka({ properties: EAGER_CLEANER });
  const topic = rig.name('in');
  const start = () => rig.start(['run', '--topic', topic, '--threshold', 30]);
  await expectCompactionInWindows(rig.judge, topic, START, start);
});

test('odd times open and close nothing, live and in a window alike, through a crash', async ({ rig }) => {
  const [topic, events] = [await rig.topic('in'), rig.name('events')];
  const rule = { threshold: 30, watch: { band: 'high', hold: '2m' } };
  const outputs = { alarms: { takes: 'episodes', to: [{ kafka: events }] } };
  const read = { format: 'csv', key: 1, time: 2, value: 3 };
  const pipeline = { name: rig.name('odd'), source: { kafka: topic }, read, rule, outputs };
  const minute = (count, value) => `a,${START + count * 60_000},${value}`;
  await rig.judge.send(topic, [minute(0, 40), `a,${Date.UTC(2099, 0)},40`, minute(1, 40)]);
  const app = await rig.start(['run', rig.file('odd.yaml', JSON.stringify(pipeline))]);
  await app.waitFor(({ totals }) => totals.in === 3);
  await app.kill();
  await rig.judge.send(topic, [minute(-30, 1), minute(2, 40), 'a,5,1', minute(3, 1)]);
  await app.restart();

  const sent = (await rig.judge.readAtLeast(events, 2)).map(({ value }) => JSON.parse(value));
  expect(sent).toMatchObject([
    { event: 'opened', offset: 4, durationMs: 120_000 },
    { event: 'closed', offset: 6, durationMs: 180_000 },
  ]);
  expect(await app.call('POST', 'episodes', { all: true })).toMatchObject({
    rows: [{ id: sent[0].id, start: START, durationMs: 180_000 }],
    covered: { readings: 7, to: START + 180_000 },
  });
});

test("a watched file's windows follow the newest rule", async ({ rig }) => {
  const app = await rig.start(['run', '--file', fileOf(rig, 600), '--threshold', 30]);
  await app.waitFor(({ state }) => state === 'finished');
  const { keys } = await app.call('POST', 'key-thresholds', { all: true, percentile: 95 });
  expect(keys).toEqual({ sensor_0: 54, sensor_1: 55, sensor_2: 56 });
  await app.putRule({ keys });

  const page = await app.call('POST', 'keys', { all: true, search: '_2' });
  expect(page).toMatchObject({ total: 3, rows: [{ key: 'sensor_2', count: 200, min: 2, max: 59, bands: [190, 10] }] });
  expect((await app.call('POST', 'episodes', { only: ['sensor_0'] })).count).toBe(10);
  expect(parse(await app.call('POST', 'episodes.csv', {}), { columns: true })).toHaveLength(30);
  expect((await app.call('POST', 'chart', { from: START, to: START + 59_000 })).totals.bands.high).toBe(3);

  const refused = await app.request('POST', '/api/pipelines/plant/readings.csv', { band: 'warm' });
  expect(refused).toMatchObject({ status: 400, body: { error: { code: 'band_missing' } } });
  expect((await app.request('POST', '/api/pipelines/plant/preview', { last: 0 })).status).toBe(400);
});

test('the demo has a past to preview at once', async ({ rig }) => {
  const app = await rig.start([]);
  await app.waitFor(({ totals }) => totals.in > 0, 'sensors');
  const { covered, bands } = await app.call('POST', 'preview', { threshold: 30 }, 'sensors');
  expect(covered.to - covered.from).toBeGreaterThan(3_500_000);
  expect(Math.min(bands.low, bands.high)).toBeGreaterThan(20_000);
});

test('downloads past the limit are refused, and those that are given up make room', async ({ rig }) => {
  const app = await rig.start(['run', '--file', fileOf(rig, 400_000), '--threshold', 100]);
  await app.waitFor(({ state }) => state === 'finished');
  const leave = new AbortController();
  const start = (ticket) =>
    fetch(new URL('/api/pipelines/plant/readings.csv', app.url), {
      method: 'POST',
      body: JSON.stringify({ all: true, band: 'low', ticket }),
      signal: leave.signal,
    });

  const unread = await Promise.all(Array.from({ length: MAX_DOWNLOADS }, (_, index) => start(`t${index}`)));
  expect(unread.map(({ status }) => status)).toEqual(Array(MAX_DOWNLOADS).fill(200));
  expect(unread[0].headers.get('content-disposition')).toContain('plant-low.csv');
  const progress = await Promise.all(unread.map((_, index) => app.call('GET', `progress/t${index}`)));
  expect(progress).toContainEqual({ readings: 400_000, share: 1 });
  expect((await start()).status).toBe(429);
  expect((await app.call('POST', 'preview', { all: true })).in).toBe(400_000);

  leave.abort();
  expect(await waitFor(() => app.call('POST', 'readings.csv', { last: 1, band: 'low' }))).toContain(line(399_999));
});
