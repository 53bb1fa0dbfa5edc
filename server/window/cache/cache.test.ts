import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { fileRig, series, topicRig } from '../windows.rig.ts';

const SMALL = { sizes: { chunkRows: 1000 } };
const COUNT = 10_000;

const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));
const chunksIn = (folder) => filesIn(folder).filter((path) => !path.endsWith('index'));
const summaryOf = async (ask) => (await ask('keys', { all: true })).rows;
const WHOLE = [expect.objectContaining({ count: COUNT, mean: 4999.5, bands: [31, COUNT - 31] })];

test('a restart reads only what is new, and its pins still hold', async () => {
  const readings = series(COUNT);
  const { ask, restart, topic } = topicRig([readings], undefined, SMALL);
  const { covered } = await ask('totals', { all: true });
  readings.push(['a', COUNT * 1000, 1]);
  const again = restart();
  expect((await again('totals', { pin: covered.pin })).covered).toEqual(covered);
  expect((await again('totals', { all: true })).in).toBe(COUNT + 1);
  expect(topic.readingsRead).toBe(COUNT + 1);
});

test('only its user can read the cache', async () => {
  const { ask, folder } = topicRig([series(10)]);
  await ask('totals');
  expect([folder, ...filesIn(folder)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
});

const flip = (at) => (path) => {
  const bytes = readFileSync(path);
  bytes[at(bytes)] ^= 1;
  rmSync(path);
  writeFileSync(path, bytes);
};

test.each([
  ['deleted', (path) => rmSync(path)],
  ['cut off', (path) => truncateSync(path, 2000)],
  ['damaged in its header', flip(() => 30)],
  ['damaged in its body', flip(({ length }) => length >> 1)],
])('a chunk that was %s is read again', async (_, damage) => {
  const { ask, restart, topic, folder } = topicRig([series(COUNT)], undefined, SMALL);
  await ask('totals', { all: true });
  damage(chunksIn(folder)[3]);
  expect(await summaryOf(restart())).toEqual(WHOLE);
  expect(topic.readingsRead).toBe(COUNT + 1000);
  damage(chunksIn(folder)[5]);
  expect(await summaryOf(ask)).toEqual(WHOLE);
});

test('a cache that cannot be written costs only speed', async () => {
  const folder = join(folderWith({ file: '' })('file'), 'cache');
  const { ask } = topicRig([series(COUNT)], undefined, { folder, sizes: { chunkRows: 1000, memoryBytes: 50_000 } });
  expect(await summaryOf(ask)).toEqual(WHOLE);
});

test('the cache keeps to its limit, and a range that does not fit leaves the part that does', async () => {
  const cache = { maxBytes: 100_000, sizes: { chunkRows: 1000, memoryBytes: 1 } };
  const { ask, folder } = topicRig([series(COUNT)], undefined, cache);
  expect(await summaryOf(ask)).toEqual(WHOLE);
  const kept = chunksIn(folder);
  expect(kept.length).toBeGreaterThan(2);
  expect(kept.reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThanOrEqual(cache.maxBytes);
  expect(await summaryOf(ask)).toEqual(WHOLE);
  expect(chunksIn(folder)).toEqual(kept);
});

test('many small additions do not become as many files', async () => {
  const readings = series(10);
  const { ask, folder } = topicRig([readings]);
  for (let count = 11; count <= 200; count++) {
    readings.push(['a', count * 1000, 1]);
    expect((await ask('totals')).in).toBe(count);
  }
  expect(chunksIn(folder).length).toBeLessThanOrEqual(32);
});

test.each([
  ['another topic', ({ topic }) => Object.assign(topic, { mark: 'second' })],
  ['compaction', ({ topic }) => Object.assign(topic, { isCompacted: true })],
  ['other read settings', ({ history }) => Object.assign(history, { read: { time: 2, value: 4 } })],
])('%s is noticed, also after a restart', async (_, change) => {
  for (const restarts of [false, true]) {
    const readings = series(10, () => 1);
    const rig = topicRig([readings]);
    await rig.ask('totals');
    readings.splice(0, 10, ...series(10, () => 99));
    change(rig);
    expect((await (restarts ? rig.restart() : rig.ask)('totals')).bands).toEqual({ low: 0, high: 10 });
    expect(chunksIn(rig.folder)).toHaveLength(1);
  }
});

test('what retention has taken is gone from the cache too', async () => {
  const { ask, topic, folder } = topicRig([series(COUNT)], undefined, SMALL);
  await ask('totals', { all: true });
  topic.first = 8500;
  expect((await ask('totals', { all: true })).covered).toMatchObject({ readings: 1500, cutShort: 'source' });
  expect(chunksIn(folder)).toHaveLength(2);
});

test.each([false, true])('an edit in the middle of a file is noticed, with follow: %s', async (follow) => {
  const textWith = (middle) => `name,value\n${'a,11\n'.repeat(2000)}${middle}\n${'a,11\n'.repeat(2000)}`;
  const file = folderWith({ 'in.csv': textWith('a,11') })('in.csv');
  const { ask } = await fileRig({ file, follow }, { threshold: 30 });
  expect((await ask('totals')).bands.high).toBe(0);
  writeFileSync(file, textWith('a,99'));
  appendFileSync(file, 'a,99\n');
  expect((await ask('totals')).bands.high).toBe(2);
});

test('a slow check for edits is put off, but not once the pipeline has read the source anew', async () => {
  const readings = series(10, () => 1);
  const { ask, topic, history } = topicRig([readings]);
  const highs = async () => (await ask('totals', { all: true })).bands.high;
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  topic.onRecheck = () => (now += 1000);
  expect(await highs()).toBe(0);
  [readings[5][2], topic.isCompacted] = [99, true];
  expect(await highs()).toBe(0);
  history.sourceVersion = 'another';
  expect(await highs()).toBe(1);
});
