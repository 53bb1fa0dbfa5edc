import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../../../e2e/support/public-data.ts';
import { REJECTED } from '../../model/batch.ts';
import { EPOCH, liveRig } from '../../worker/watch.rig.ts';
import { fileRig, topicRig } from '../windows.rig.ts';

const BANDS = ['low', 'middle', 'high'];
const threshold = fc.tuple(fc.nat(10), fc.integer({ min: 1, max: 6 })).map(([low, width]) => [low, low + width]);
const keyName = fc.constantFrom('a', 'b', 'ü', 'constructor', '');
const rule = fc.record({
  threshold,
  equal: fc.constantFrom('low', 'high'),
  keys: fc.dictionary(keyName, threshold, { maxKeys: 3 }),
  watch: fc.record({ band: fc.constantFrom(...BANDS), deadband: fc.nat(3), hold: fc.constantFrom('0s', '5ms') }),
});
const orNaN = (arbitrary) => fc.oneof({ arbitrary, weight: 12 }, { arbitrary: fc.constant(Number.NaN), weight: 1 });
const readings = fc
  .array(fc.tuple(keyName, orNaN(fc.nat(6)), orNaN(fc.nat(16))), { maxLength: 150, size: 'max' })
  .map((list) => list.map(([key, jitter, value], index) => [key, EPOCH + index + jitter, value]));

/** Runs each partition as a worker does. */
function run(rule, partitions) {
  const rigs = partitions.map(() => liveRig(rule));
  const batches = partitions.map((list, partition) => rigs[partition].feed(list));
  return {
    bands: batches.flatMap(({ band, length }) => [...band.subarray(0, length)]),
    events: rigs.flatMap(({ events }) => events),
    open: rigs.flatMap(({ live }) => live.open(0).longest),
  };
}

test('a preview equals really running the rule', async () => {
  const property = fc.asyncProperty(rule, rule, readings, fc.nat(2), async (current, draft, list, extra) => {
    const partitions = Array.from({ length: extra + 1 }, (_, at) =>
      list.filter(([key]) => key.length % (extra + 1) === at),
    );
    const { ask } = topicRig(partitions, current, { batchSize: 7 });
    const [before, after] = [run(current, partitions), run(draft, partitions)];
    const count = ({ bands }, band) => bands.filter((other) => other === band).length;
    const bandsOf = (ran) => Object.fromEntries(BANDS.map((name, band) => [name, count(ran, band)]));
    const episodesOf = ({ events, open }) => [...events.filter(({ event }) => event === 'closed'), ...open];
    const summaryOf = (ran) => ({
      count: ran.events.filter(({ event }) => event === 'opened').length,
      longestMs: Math.max(0, ...episodesOf(ran).map(({ durationMs }) => durationMs)),
    });

    expect(await ask('preview', draft)).toMatchObject({
      in: list.length,
      bands: bandsOf(after),
      rejected: count(after, REJECTED),
      changed: after.bands.filter((band, row) => band !== before.bands[row]).length,
      episodes: summaryOf(after),
      current: { bands: bandsOf(before), episodes: summaryOf(before) },
    });
    const facts = (episodes) => episodes.map((it) => `${it.id.split(':')[2]} ${it.key} ${it.durationMs} ${it.extreme}`);
    expect(facts((await ask('episodes', draft)).rows).sort()).toEqual(facts(episodesOf(after)).sort());
  });
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

test('one drag after another moves the common threshold, and leaves keys with their own alone', async () => {
  const readings = [
    ['own', 0, 20],
    ['common', 0, 20],
  ];
  const { ask } = topicRig([readings], { threshold: 30, keys: { own: 10 } });
  const highAt = async (threshold) => (await ask('preview', { threshold })).bands.high;
  expect([await highAt(15), await highAt(25)]).toEqual([2, 1]);
  readings.push(['new', 0, 20]);
  expect([await highAt(25), await highAt(5)]).toEqual([1, 3]);
});

test('a key that is spread over partitions still has its true episodes', async () => {
  const readings = [10, 40, 41, 10, 10, 10, 50, 45].map((value, second) => ['a', second * 1000, value]);
  const { ask } = topicRig([0, 1, 2].map((at) => readings.filter((_, second) => second % 3 === at)));
  expect(await ask('episodes')).toMatchObject({
    keysSpread: true,
    rows: [
      { id: 'plant:0:2', start: 6000, end: 7000, extreme: 50, open: true },
      { id: 'plant:1:0', start: 1000, end: 3000, extreme: 41, open: false },
    ],
  });
  expect(await ask('episodes', { take: 1 })).toMatchObject({ count: 2, longestMs: 2000, rows: [{ start: 1000 }] });
});

describe.skipIf(!hasPublicData)(`on public data${hasPublicData ? '' : ` (${NO_PUBLIC_DATA})`}`, () => {
  const machine = () => fileRig({ file: publicFile('data/nab_machine_temperature.csv') }, { threshold: 50 });

  test("a deadband and a hold turn a machine's 29 episodes into 7 that touch its four failures", async () => {
    const { ask } = await machine();
    const draft = (threshold, deadband = 0, hold = '0s') => ({ threshold, watch: { band: 'low', deadband, hold } });
    const drafts = [draft(50), draft(52), draft(52, 5), draft(52, 5, '60m')];
    const previews = await Promise.all(drafts.map((body) => ask('preview', body)));
    expect(previews.map(({ episodes }) => episodes.count)).toEqual([29, 30, 8, 7]);
    expect(previews[0]).toMatchObject({ in: 22_695, bands: { high: 22_010, low: 685 }, changed: 0 });

    const { rows } = await ask('episodes', drafts[3]);
    const labels = JSON.parse(readFileSync(publicFile('data/nab_windows.json'), 'utf8'));
    const failures = labels['realKnownCause/machine_temperature_system_failure.csv'];
    const timeOf = (text) => Date.parse(`${text}Z`);
    const isTouched = ([from, to]) => rows.some(({ start, end }) => start <= timeOf(to) && end >= timeOf(from));
    expect(failures.map(isTouched)).toEqual([true, true, true, true]);
  });

  test("the machine's dip to 2.08 survives thinning", async () => {
    const { series } = await (await machine()).ask('chart', { all: true, columns: 10 });
    expect(Math.min(...series.flatMap(({ runs }) => runs.flat()))).toBeCloseTo(2.08, 2);
  });

  test('each city gets its own 95th percentile', async () => {
    const file = publicFile('data/noaa_weather.csv');
    const { ask } = await fileRig({ file }, { threshold: 25 }, { value: 'temp_max' });
    const { keys } = await ask('key-thresholds', { percentile: 95 });
    expect(keys).toEqual({ 'New York': 30.6, Seattle: 28.9 });
    expect(await ask('preview', { keys })).toMatchObject({ in: 2922, bands: { high: 142 }, changed: 459 });
  });
});
