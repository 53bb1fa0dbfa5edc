import { appendFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { SEARCHED_WHOLE_READINGS } from '../limits.ts';
import { fileRig, series, topicRig } from '../windows.rig.ts';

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

test('a time range deep in a large source is found without reading what lies after it', async () => {
  const length = SEARCHED_WHOLE_READINGS * 1000;
  const slice = (from, to) => Array.from({ length: to - from }, (_, index) => ['a', from + index, 1]);
  const { ask, topic } = topicRig([{ length, slice }]);
  const { covered } = await ask('preview', { from: 123_456_000, to: 123_456_999 });
  expect(covered).toMatchObject({ readings: 1000, from: 123_456_000, cutShort: null });
  expect((await ask('preview', { spanMs: 99 })).in).toBe(100);
  const { readingsRead } = topic;
  expect(readingsRead).toBeLessThan(200_000);
  expect((await ask('preview', { from: length - 500, to: length - 401 })).in).toBe(100);
  expect(topic.readingsRead).toBe(readingsRead);
});

test('a window says when memory or the source cuts it short, and keeps its newest end', async () => {
  const small = topicRig([series(50_000), series(50_000)], undefined, { windowBytes: 1_000_000 });
  const { covered } = await small.ask('preview', { all: true });
  expect(covered).toMatchObject({ cutShort: 'memory', to: 49_999_000 });
  expect(covered.readings).toBeGreaterThan(10_000);
  expect(covered.readings).toBeLessThan(1_000_000 / 37);
  expect((await small.ask('preview', { from: 0, to: 9000 })).covered).toMatchObject({ readings: 20, cutShort: null });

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
