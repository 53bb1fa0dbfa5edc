import { parse } from 'csv-parse/sync';
import { MAX_DOWNLOADS } from '../../server/window/limits.ts';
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
