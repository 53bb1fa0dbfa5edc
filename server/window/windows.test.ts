import { appendFileSync, writeFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { EPOCH } from '../worker/watch.rig.ts';
import { fileRig, revised, series, topicRig } from './windows.rig.ts';

const [HOUR, DAY] = [3_600_000, 86_400_000];

const scratchFile = (content) => folderWith({ 'in.csv': content })('in.csv');

test('the newest readings are shared evenly, and what a short partition lacks goes to the others', async () => {
  const lengths = fc.array(fc.nat(900), { minLength: 1, maxLength: 5 });
  const lasts = fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(lengths, lasts, async (lengths, lasts) => {
    const { ask } = topicRig(lengths.map((length, partition) => series(length, undefined, `p${partition}`)));
    for (const last of lasts) {
      const { rows, covered } = await ask('keys', { last });
      expect(covered.readings).toBe(
        Math.min(
          last,
          lengths.reduce((sum, length) => sum + length),
        ),
      );
      const most = Math.max(0, ...rows.map(({ count }) => count));
      for (const [partition, length] of lengths.entries()) {
        const row = rows.find(({ key }) => key === `p${partition}`);
        expect(row?.count ?? 0).toBeGreaterThanOrEqual(Math.min(length, most - 1));
        if (row) expect([row.min, row.max]).toEqual([length - row.count, length - 1]);
      }
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('a window grows at either end without reading anything twice, and a pin holds it still', async () => {
  const readings = series(5000);
  const { ask, topic } = topicRig([readings]);
  const { covered } = await ask('preview', { last: 1000 });
  readings.push(['a', 5_000_000, 1]);
  expect((await ask('preview', { last: 1000, pin: covered.pin })).covered).toEqual(covered);
  expect((await ask('preview', { last: 1000, pin: 'forgotten' })).covered.to).toBe(5_000_000);
  expect((await ask('preview', { all: true, pin: covered.pin })).in).toBe(5001);
  expect(topic.readingsRead).toBe(5001);
});

test("a live window runs from each partition's start to its commit, and a pin holds it after those have moved", async () => {
  const { ask, history, restart } = topicRig(['a', 'b', 'idle'].map((key) => series(1000, undefined, key)));
  history.cursors = [900, 1000, 1000].map((position, partition) => ({ partition, position, mark: '' }));
  history.liveStarts = { 0: 300, 1: 990 };
  const { rows, covered } = await ask('keys', { live: true });
  expect(rows.map(({ key, min, max }) => [key, min, max])).toEqual([
    ['a', 300, 899],
    ['b', 990, 999],
  ]);
  expect(covered.cutShort).toBeNull();

  history.liveStarts = {};
  expect((await ask('totals', { live: true })).in).toBe(0);
  expect((await restart()('totals', { live: true, pin: covered.pin })).in).toBe(610);
  await expect(ask('totals', { live: true, last: 5 })).rejects.toThrow('Give only one of');
});

test('a span among the newest readings reads no others', async () => {
  const { ask, topic } = topicRig([series(5000)]);
  expect((await ask('totals', { last: 500, spanMs: 60_000 })).in).toBe(61);
  expect((await ask('totals', { last: 10, spanMs: 60_000 })).in).toBe(10);
  expect(topic.readingsRead).toBeLessThan(1000);
});

test('a topic that was replaced is read anew', async () => {
  const readings = series(10, () => 1);
  const { ask, topic } = topicRig([readings]);
  await ask('preview');
  readings.splice(0, 10, ...series(12, () => 99));
  topic.mark = 'second topic';
  expect((await ask('preview')).bands).toEqual({ low: 0, high: 12 });
});

test('a followed file may grow, end in half a line, and be replaced', async () => {
  const file = scratchFile('name,value\na,1\na,2\na,4');
  const { ask } = await fileRig({ file, follow: true }, { threshold: 30 });
  expect(await ask('preview')).toMatchObject({ bands: { low: 2, high: 0 }, covered: { timed: false } });
  appendFileSync(file, '0\n');
  expect((await ask('preview')).bands).toEqual({ low: 2, high: 1 });
  writeFileSync(file, 'name,value\nb,91\nb,92\nb,93\nb,94\n');
  expect((await ask('preview')).bands).toEqual({ low: 0, high: 4 });
});

test('a replayed file ends where the pipeline has got to', async () => {
  const top = 'name,value\na,1\n';
  const { ask, history } = await fileRig({ file: scratchFile(`${top}a,2\n`), speed: 1 }, { threshold: 30 });
  expect((await ask('preview')).in).toBe(0);
  history.cursors.push({ partition: 0, position: top.length, mark: '' });
  expect((await ask('preview')).in).toBe(1);
});

test('a time range finds its readings although the time starts again for each key', async () => {
  const { ask } = topicRig([[...series(20_000), ...series(20_000, undefined, 'b')]]);
  expect((await ask('preview', { from: 1000, to: 10_000 })).in).toBe(20);
  expect((await ask('preview', { spanMs: 4000 })).covered).toMatchObject({ readings: 10, to: 19_999_000 });
  expect((await ask('preview', { spanMs: 4000, only: ['b', 'nobody'] })).in).toBe(5);
});

test('a few old readings at the end hide none of the last hour', async () => {
  const now = series(20_000).map(([key, time, value]) => [key, EPOCH + time, value]);
  const old = series(3000).map(([key, time, value]) => [key, EPOCH - 5 * DAY + time, value]);
  const { ask } = topicRig([[...now, ...old]], undefined, { sizes: { chunkRows: 500 } });
  expect((await ask('preview', { spanMs: HOUR })).covered).toMatchObject({ readings: 3601, cutShort: null });
});

test.each([Date.UTC(2099, 0), 0])('a last record at %d sets no end of a range', async (time) => {
  const readings = series(100).map(([key, , hour]) => [key, EPOCH + hour * HOUR, hour]);
  const { ask } = topicRig([[...readings, ['a', time, 1]]], undefined, { stamp: EPOCH + 100 * HOUR });
  const to = EPOCH + 99 * HOUR;
  expect((await ask('preview', { spanMs: DAY })).covered).toMatchObject({ readings: 25, from: to - DAY, to });
  expect((await ask('preview', { all: true })).covered).toMatchObject({ readings: 101, from: EPOCH, to });
});

const fleet = () => series(300).map(([, , at]) => [`k${at % 3}`, EPOCH + Math.floor(at / 3) * HOUR, at]);

test('one key whose clock stays in 2099 sets no end, makes no key quiet and is never its last', async () => {
  const wrong = [0, 45_000].map((ms) => ['k0', Date.UTC(2099, 0) + ms, -1]);
  const { ask } = topicRig([[...fleet(), ...wrong]], undefined, { stamp: EPOCH + 100 * HOUR });
  expect((await ask('totals', { spanMs: DAY })).covered).toMatchObject({ readings: 75, to: EPOCH + 99 * HOUR });
  expect(await ask('keys', { all: true, take: 1 })).toMatchObject({ quiet: 0, rows: [{ count: 102, last: 297 }] });
});

/** Ten minutes of five keys, with a reading every 5 s up to `EPOCH`. */
const tenMinutes = (leadOf) =>
  series(600).map(([, , at]) => [`k${at % 5}`, EPOCH - (119 - Math.floor(at / 5)) * 5000 + leadOf(at % 5), 1]);

test.each([8000, HOUR / 2, 3 * HOUR])('a key that is %d ms ahead of its stamps sets no end', async (lead) => {
  const { ask } = topicRig([tenMinutes((key) => (key === 0 ? lead : 0))], undefined, { stamp: EPOCH });
  expect((await ask('totals', { spanMs: 300_000 })).covered).toMatchObject({ from: EPOCH - 300_000, to: EPOCH });
  expect(await ask('keys', { all: true })).toMatchObject({ total: 5, quiet: 0, covered: { to: EPOCH } });
});

test.each([6000, HOUR / 2, 3 * HOUR])(
  'keys that are all %d ms ahead set the end, also after more have ended',
  async (lead) => {
    const ended = series(100).map(([, , at]) => [`ended${at}`, EPOCH - 5 * HOUR, 1]);
    const stamp = (position) => (position < 100 ? EPOCH - 5 * HOUR : EPOCH);
    const { ask } = topicRig([[...ended, ...tenMinutes(() => lead)]], undefined, { stamp });
    expect((await ask('totals', { spanMs: 300_000 })).covered).toMatchObject({ to: EPOCH + lead });
  },
);

test('a clock that was reset to 2000 sets no start, and is counted as odd', async () => {
  const { ask } = topicRig([[...fleet(), ['k0', Date.UTC(2000, 0), 1]]]);
  expect(await ask('episodes', { all: true })).toMatchObject({ oddTimes: 1, covered: { readings: 301, from: EPOCH } });
});

test.each([-7, 0])('a daily forecast has whole episodes, if written on its day %d', async (day) => {
  const days = [1, 1, 1, 35, 35, 35, 35, 35, 1, 1].map((value, at) => ['a', EPOCH + at * DAY, value]);
  const { ask } = topicRig([days], undefined, { stamp: EPOCH + day * DAY });
  expect(await ask('episodes', { all: true })).toMatchObject({
    rows: [{ start: EPOCH + 3 * DAY, durationMs: 5 * DAY, open: false }],
    covered: { from: EPOCH, to: EPOCH + 9 * DAY },
  });
});

test('a file that runs newest first, or key by key, gives what it would in time order', async () => {
  const rows = series(400).map(([, , at]) => `k${at % 2},${EPOCH + (at >> 1) * HOUR},${(at * 7) % 45}`);
  const answersOf = async (lines) => {
    const file = scratchFile(`id,time,value\n${lines.join('\n')}\n`);
    const { ask } = await fileRig({ file }, { threshold: 30 }, {}, { sizes: { chunkRows: 1 } });
    const [keys, episodes, chart] = await Promise.all(
      ['keys', 'episodes', 'chart'].map((kind) => ask(kind, { spanMs: DAY })),
    );
    const shown = episodes.rows.map(({ key, start, durationMs, open }) => [key, start, durationMs, open].join());
    return {
      keys: keys.rows,
      episodes: shown.sort(),
      newest: chart.newest.map((band) => band.map(({ time }) => time)),
    };
  };
  const inOrder = await answersOf(rows);
  expect(inOrder.keys).toMatchObject([{ count: 25, last: (398 * 7) % 45 }, { count: 25 }]);
  expect(await answersOf(rows.toReversed())).toEqual(inOrder);
  expect(await answersOf(rows.toSorted((one, other) => one[1] - other[1]))).toEqual(inOrder);
});

test('a file without times has row numbers, and no span of time', async () => {
  const { ask } = await fileRig({ file: scratchFile('name,value\na,1\na,40\na,41\na,2\na,50\n') }, { threshold: 30 });
  expect(await ask('episodes', { last: 4 })).toMatchObject({
    rows: [
      { start: 5, end: 5, open: true },
      { start: 2, end: 4, open: false },
    ],
    covered: { from: 2, to: 5, timed: false },
  });
  expect((await ask('preview', { from: 2, to: 3 })).bands).toEqual({ low: 0, high: 2 });
  await expect(ask('preview', { spanMs: 900_000 })).rejects.toThrow(/carry no time/);
});

test('an episode that a past range cuts off goes on, and is not open', async () => {
  const { ask } = topicRig([[1, 40, 41, 42, 1, 40].map((value, hour) => ['a', EPOCH + hour * HOUR, value])]);
  const past = { from: EPOCH, to: EPOCH + 2 * HOUR };
  expect(await ask('episodes', past)).toMatchObject({ revision: 1, rows: [{ open: false, goesOn: true }] });
  expect(await ask('episodes.csv', past)).toContain(',goes_on,');
  expect((await ask('episodes', { spanMs: HOUR })).rows).toMatchObject([{ open: true, goesOn: false }]);
});

test('every rejected row can be paged and downloaded, with its reason and line', async () => {
  const rows = series(200).map(([, , at]) => (at % 3 === 0 ? `"a\nb",${at % 2 ? '' : `bad${at}`}` : `a,${at}`));
  const file = scratchFile(`name,value\n${rows.join('\n')}\n`);
  const { ask } = await fileRig({ file }, { threshold: 30 });
  const page = await ask('rejected', { skip: 64, take: 2 });
  expect(page).toMatchObject({ total: 67, reasons: { value_not_a_number: 34, value_missing: 33 } });
  expect(page.rows).toMatchObject([
    { line: 10, reason: 'value_not_a_number', text: '"a\nb",bad6' },
    { line: 6, reason: 'value_missing' },
  ]);
  const saved = parse(await ask('readings.csv', { band: 'rejected' }), { columns: true });
  expect(saved.map(({ line }) => +line)).toEqual(Array.from({ length: 67 }, (_, at) => 2 + at * 4));
});

test('the readings that a status counts begin where the pipeline did, and end where it had got to', async () => {
  const { ask, history } = topicRig([series(500), series(500)]);
  Object.assign(
    history,
    revised([
      { threshold: 30 },
      [
        { partition: 0, offset: 20 },
        { partition: 1, offset: 0 },
      ],
    ]),
  );
  expect(await ask('totals', { positions: [250, 10] })).toMatchObject({ bands: { low: 21, high: 219 } });
});

test('a window counts its readings that were routed under former read settings', async () => {
  const { ask, history } = topicRig([series(500), series(500, undefined, 'b')], undefined, {
    sizes: { chunkRows: 100 },
  });
  const countIn = async (spec) => (await ask('totals', spec)).covered.underFormerSettings;
  expect(await countIn({ all: true })).toBeUndefined();
  const cutovers = [20, 0].map((offset, partition) => ({ partition, offset }));
  Object.assign(history, revised([{ threshold: 30 }, cutovers]), { readSince: { 0: 350, 1: 10 } });
  expect(await countIn({ all: true })).toBe(340);
  expect(await countIn({ all: true, only: ['b'] })).toBe(10);
  expect(await countIn({ last: 400 })).toBe(50);
  expect(await countIn({ last: 300 })).toBeUndefined();
});

test('a window says when the source cuts it short', async () => {
  const { ask, topic } = topicRig([series(100)]);
  topic.first = 40;
  expect((await ask('preview', { last: 60 })).covered.cutShort).toBeNull();
  expect((await ask('preview', { spanMs: 5000 })).covered.cutShort).toBeNull();
  for (const spec of [{ last: 61 }, { all: true }, { from: 0, to: 99_000 }]) {
    expect((await ask('preview', spec)).covered).toMatchObject({ readings: 60, cutShort: 'source' });
  }
});

test('a query reports progress and can be cancelled, and the next one is whole', async () => {
  const { ask, topic } = topicRig([series(50_000)]);
  const cancel = new AbortController();
  const onProgress = ({ share }) => share > 0.1 && cancel.abort();
  await expect(ask('preview', { all: true }, { signal: cancel.signal, onProgress })).rejects.toThrow(/abort/);
  expect(topic.readingsRead).toBeLessThan(10_000);
  expect((await ask('preview', { all: true })).bands).toEqual({ low: 31, high: 49_969 });
});

test('a query that waits for its turn hears of the progress before it', async () => {
  const { ask } = topicRig([series(500)]);
  const heard = [];
  await Promise.all([ask('preview'), ask('chart', {}, { onProgress: (progress) => heard.push(progress) })]);
  expect(heard.at(-1)).toEqual({ readings: 500, share: 1 });
});

test('while a source is being read, its newest part can be asked about', async () => {
  const { ask } = topicRig([series(400_000)]);
  expect((await ask('chart', { all: true, partial: true })).covered).toMatchObject({ readings: 0, partial: true });
  const early = [];
  const onProgress = ({ readings }) => {
    if (readings > 100_000 && early.length === 0) early.push(ask('totals', { all: true, partial: true }));
  };
  expect((await ask('totals', { all: true }, { onProgress })).covered).toMatchObject({
    readings: 400_000,
    partial: false,
  });
  const { covered } = await early[0];
  expect(covered).toMatchObject({ to: 399_999_000, partial: true });
  expect(covered.readings).toBeLessThan(400_000);
});

test.each([
  [{ last: 5, all: true }, /only one of/],
  [{ from: 2, to: 1 }, /not later than/],
  [{ threshold: [1, 2] }, /cannot change/],
])('%j is refused', async (body, message) => {
  await expect(topicRig([[]]).ask('preview', body)).rejects.toThrow(message);
});

test('every query has an answer about an empty source', async () => {
  const { ask } = topicRig([[], []]);
  expect(await ask('preview')).toMatchObject({ in: 0, changed: 0, covered: { from: null, to: null } });
  expect(await ask('distribution')).toMatchObject({ histogram: null, percentiles: [] });
  expect(await ask('chart', { spanMs: 1000 })).toMatchObject({ series: [], steps: [], newest: [[], []] });
  expect(await ask('keys')).toMatchObject({ rows: [], total: 0 });
  expect(await ask('episodes')).toMatchObject({ rows: [], count: 0 });
});

test('one batch may have more keys and values than two bytes can number', async () => {
  const readings = series(70_000).map(([, , at]) => [`k${at}`, EPOCH, at / 1000]);
  const { ask } = topicRig([readings], undefined, { batchSize: 70_000 });
  const { rows, total } = await ask('keys', { from: EPOCH, search: 'k69999' });
  expect([total, rows]).toMatchObject([70_000, [{ count: 1, last: 69.999, bands: [0, 1] }]]);
});

test('short chunks that were merged stay in memory for an old window only until the next merge', async () => {
  const readings = [['a', EPOCH, 40]];
  const { ask, topic } = topicRig([readings], { threshold: 30, watch: { band: 'high' } });
  const { pin } = (await ask('keys', { last: 1 })).covered;
  let rereads = 0;
  for (let round = 1; round <= 80; round++) {
    readings.push(['a', EPOCH + round, 40]);
    await ask('keys', { last: 1 });
    const before = topic.readingsRead;
    expect((await ask('episodes', { pin })).covered.readings).toBe(1);
    rereads += topic.readingsRead - before;
  }
  expect(rereads).toBe(2);
});

test('a table of keys that has outgrown its size is begun anew, and the keys keep their figures', async () => {
  const keys = Array.from({ length: 300 }, (_, key) => `${key}`.padEnd(250, 'x'));
  const readings = [];
  const { ask, windows, history } = topicRig([readings], undefined, {
    sizes: { keyTableBytes: 20_000, chunkRows: 100 },
  });
  for (const [round, key] of keys.entries()) {
    readings.push([key, EPOCH + round, round]);
    if (round % 100 < 99) continue;
    const { rows } = await ask('keys', { last: 3 });
    expect(rows.map(({ key, max }) => [key, max]).sort()).toEqual(
      [2, 1, 0].map((back) => [keys[round - back], round - back]),
    );
    const window = await windows.get({ last: 3 }, history, { signal: new AbortController().signal, onProgress() {} });
    expect(window.keys.size).toBeLessThanOrEqual(100);
  }
});
