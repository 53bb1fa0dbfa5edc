import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../../../e2e/support/public-data.ts';
import { sum } from '../../base/arithmetic.ts';
import { fileOf } from '../../connectors/file/source.rig.ts';
import { compile } from '../queries/replay.ts';
import { Window } from '../window.ts';
import { fileRig, topicRig } from '../windows.rig.ts';
import { Windows } from '../windows.ts';
import { search } from './suggest.ts';
import { Sweep } from './sweep.ts';
import { Incidents } from './tally.ts';

afterEach(() => vi.restoreAllMocks());

const [START, MINUTE] = [1_700_000_000_000, 60_000];
const at = (minute) => START + minute * MINUTE;
const during = (from, to, more) => ({ from: at(from), to: at(to), ...more });
const readingsOf = (values, key = 'a') => values.map((value, minute) => [key, at(minute), value]);
const noise = (count, seed = 1) => fc.sample(fc.noBias(fc.nat(1000)), { numRuns: count, seed }).map((n) => n / 100);
const within = (incidents, minute) => incidents.some(({ from, to }) => from <= at(minute) && at(minute) <= to);

describe('score', () => {
  const score = (partitions, body, rule) => topicRig(partitions, rule).ask('score', { all: true, ...body });
  const values = [0, 9, 9, 9, 0, 9, 0, 0, 9, 9, 0, 9, 9, 9];

  test('an alarm catches the incident in which it starts to count, ends included', async () => {
    const incidents = [during(9, 10, { note: 'at its start' }), during(0, 2), during(3, 7), during(90, 99)];
    expect(await score([readingsOf(values)], { watch: { above: 5, hold: '1m' }, incidents })).toMatchObject({
      alarms: 4,
      caught: 3,
      missed: 0,
      falseAlarms: 1,
      delayMs: 2 * MINUTE,
      outside: 1,
      incidents: [{ caughtAt: at(2) }, { caughtAt: at(6) }, { caughtAt: at(9), note: 'at its start' }],
      falseAlarmRows: [{ key: 'a', at: at(12) }],
    });
  });

  test('an alarm that was open before an incident does not catch it', async () => {
    const reply = await score([readingsOf(values)], { watch: { above: 5 }, incidents: [during(2, 4)] });
    expect(reply).toMatchObject({ alarms: 4, caught: 0, missed: 1, falseAlarms: 4, delayMs: null });
  });

  test("a key's incident needs an alarm of that key, and one alarm may catch two incidents", async () => {
    const partitions = [readingsOf([0, 9, 0]), readingsOf([0, 0, 0], 'b')];
    const incidents = [during(0, 2, { key: 'b' }), during(0, 2, { key: 'a' }), during(1, 1)];
    const body = { watch: { above: 5 }, incidents };
    expect(await score(partitions, body)).toMatchObject({ alarms: 1, caught: 2, missed: 1, falseAlarms: 0 });
    expect(await score(partitions, { ...body, only: ['a'] })).toMatchObject({ caught: 2, missed: 0, outside: 1 });
  });

  test('a silence counts when it has lasted, not when it ends', async () => {
    const readings = [0, 1, 2, 40].map((minute) => ['a', at(minute), 1]);
    const reply = await score([readings], { watch: { silent: '5m' }, incidents: [during(2, 20)] });
    expect(reply).toMatchObject({ alarms: 1, caught: 1, delayMs: 5 * MINUTE });
  });

  test("a watch on a band is scored at the draft's threshold, also where the rule has a list", async () => {
    const rule = { threshold: 30, watch: [{ name: 'other', above: 0 }] };
    const alarmsAt = async (threshold) =>
      (await score([readingsOf(values)], { threshold, watch: { band: 'high' } }, rule)).alarms;
    expect([await alarmsAt(undefined), await alarmsAt(5)]).toEqual([0, 4]);
  });
});

test('the search tallies each watch as the episode machine does', async () => {
  const reading = fc.record({
    key: fc.constantFrom('a', 'b'),
    step: fc.constantFrom(1, 1, 1, 1, 0, 2, 7, -3, Number.NaN),
    value: fc.oneof({ arbitrary: fc.nat(40).map((n) => n / 10), weight: 15 }, fc.constant(Number.NaN)),
  });
  const incident = fc.tuple(fc.nat(100), fc.nat(30), fc.constantFrom(undefined, 'a'));
  const get = vi.spyOn(Windows.prototype, 'get');
  const agrees = async (drawn, spans, partitionCount, hasTimeField, pick) => {
    let minute = 0;
    const partitions = Array.from({ length: partitionCount }, () => []);
    for (const [index, { key, step, value }] of drawn.entries()) {
      minute += step || 0;
      const time = Number.isNaN(step) && hasTimeField ? step : at(minute);
      partitions[index % partitionCount].push([key, time, value]);
    }
    const { ask, history } = topicRig(partitions, undefined, { batchSize: 10, sizes: { chunkRows: 30 } });
    if (!hasTimeField) history.read = {};
    const list = spans.map(([from, length, key]) => during(from, from + length, { key }));
    await ask('totals', { all: true });
    const window = await get.mock.results.at(-1).value;
    const { signal } = new AbortController();
    const incidents = await Incidents.in(window, list, signal);
    const rule = compile(history.revisions.at(-1), window.keys);
    const { tried } = await search(window, rule, {}, { incidents, mostFalseAlarms: 1000 }, signal, () => {});
    expect(tried.length).toBeGreaterThan(20);
    for (const { watch, tally } of tried.filter((_, index) => index % 11 === pick))
      expect(await ask('score', { all: true, watch, incidents: list })).toMatchObject(tally.figures());
  };
  const readings = fc.array(reading, { minLength: 80, maxLength: 150 });
  const cases = [readings, fc.array(incident, { maxLength: 4 }), fc.constantFrom(1, 2), fc.boolean(), fc.nat(10)];
  await fc.assert(fc.asyncProperty(...cases, agrees), { seed: 1, numRuns: 30 });
}, 60_000);

describe('suggest', () => {
  const incidents = [during(500, 560), during(1500, 1560), during(2500, 2560), during(3500, 3560)];
  const suggest = (values, body) => topicRig([readingsOf(values)]).ask('suggest', { all: true, ...body });

  test('finds the hold that tells lasting dips from deeper spikes, with the figures of a score', async () => {
    const values = noise(4000).map((value, minute) => value + (within(incidents, minute) ? 30 : minute % 97 ? 60 : 0));
    const { ask } = topicRig([readingsOf(values)]);
    const reply = await ask('suggest', { all: true, incidents, falseAlarms: 0 });
    expect(reply).toMatchObject({ leftOut: { caught: 4, of: 4 }, separates: true });
    expect(reply.candidates[0]).toMatchObject({ watch: { below: 50, hold: '2m' }, caught: 4, falseAlarms: 0 });
    for (const { watch, ...figures } of reply.candidates)
      expect(await ask('score', { all: true, incidents, watch })).toMatchObject(figures);
  });

  test('recommends what would catch a milder incident, and reports what a search without each would do', async () => {
    const heights = [40, 35, 14, 0];
    const values = noise(4000).map(
      (value, minute) => value + (within(incidents, minute) ? heights[(minute / 1000) | 0] : 0),
    );
    const { ask } = topicRig([readingsOf(values)]);
    const caught = [];
    for (const left of incidents) {
      const { candidates } = await ask('suggest', { all: true, incidents: incidents.filter((each) => each !== left) });
      expect(candidates[0].falseAlarms).toBeLessThanOrEqual(5);
      caught.push((await ask('score', { all: true, incidents: [left], watch: candidates[0].watch })).caught);
    }
    expect(caught[2]).toBe(1);
    expect((await ask('suggest', { all: true, incidents })).leftOut).toEqual({ caught: sum(caught), of: 4 });
  });

  test('leaves out together the incidents that overlap, as two tickets for one outage', async () => {
    // Only the last is a dip, so a search without it looks the wrong way.
    const values = noise(4000).map(
      (value, minute) => value + (within(incidents, minute) ? (minute < 3000 ? 50 : -50) : 0),
    );
    const tickets = [incidents[0], incidents[3], during(3490, 3540), during(3480, 3570)];
    const { candidates, leftOut } = await suggest(values, { incidents: tickets });
    expect([candidates[0].caught, leftOut]).toEqual([3, { caught: 0, of: 4 }]);
  });

  test('says so when the incidents look like all other times', async () => {
    const replies = await Promise.all([1, 2, 3, 4, 5].map((seed) => suggest(noise(4000, seed), { incidents })));
    expect(replies.map(({ separates }) => separates)).toEqual([false, false, false, false, false]);
    expect(replies[0].message).toMatch(/^No threshold separates these 4 incidents/);
  });

  test('without incidents, keeps to a number of alarms a day on the side that strays', async () => {
    const values = noise(14_401).map((value, minute) => value + (minute % 100 ? 0 : minute / 100));
    const { candidates, allowed, separates } = await suggest(values, { alarmsPerDay: 2 });
    expect([allowed, separates]).toEqual([20, null]);
    expect(candidates[0].watch.above).toBeGreaterThan(100);
    expect(candidates[0].alarms).toSatisfy((alarms) => alarms > 10 && alarms <= 20);
    expect((await suggest(values, { direction: 'below' })).candidates[0].watch).toHaveProperty('below');
  });

  test('without incidents, prefers a watch that fires, and says so if none may', async () => {
    // Every peak is as high as the others, and only one lasts.
    const values = Array.from({ length: 2000 }, (_, minute) =>
      minute % 100 === 0 || (minute > 900 && minute < 930) ? 9 : 0,
    );
    expect((await suggest(values, {})).candidates[0]).toMatchObject({ watch: { hold: '2m' }, alarms: 1 });
    const { candidates, message } = await suggest(values, { alarmsPerDay: 0.5 });
    expect(candidates.map(({ alarms }) => alarms)).toEqual([0, 1]);
    expect(message).toMatch(/^No watch that fires on these readings keeps within 0 alarms/);
  });

  test.for(['open == 1', 'open == 1 && band == "high"'])('passes over the readings for which %s', async (unless) => {
    const lines = noise(4000).map((value, minute) => {
      const isOpen = minute % 250 > 200;
      return `${at(minute)},${value + (isOpen ? 90 : within(incidents, minute) ? 40 : 0)},${+isOpen}`;
    });
    const file = fileOf(['ts,temperature,open', ...lines].join('\n'));
    const { ask, history } = await fileRig({ file }, { threshold: 30 }, { time: 'ts', value: 'temperature' });
    history.plan.rule = history.revisions.at(-1);
    const { candidates } = await ask('suggest', { all: true, incidents, unless, falseAlarms: 0 });
    expect(candidates[0]).toMatchObject({ watch: { unless, hold: '0s' }, caught: 4, falseAlarms: 0, delayMs: 0 });
  });

  test.for([1e-9, 1, 1e12, 1e300, 0])('keeps to no false alarm, with values of the size %d', async (size) => {
    const { candidates } = await suggest(
      noise(300).map((value) => value * size),
      { falseAlarms: 0 },
    );
    expect(candidates[0]).toMatchObject({ alarms: 0 });
    expect(candidates[0].watch.above ?? candidates[0].watch.below).toSatisfy(Number.isFinite);
  });

  test("names an incident's key that no reading has", async () => {
    const { message } = await suggest(noise(100), { incidents: [during(5, 9, { key: 'A' })] });
    expect(message).toContain('No reading has the key "A"');
  });

  test('an allowance of billions suggests what any other ample one does', async () => {
    const values = noise(100);
    const { candidates } = await suggest(values, { falseAlarms: 1000 });
    expect(await suggest(values, { falseAlarms: 3e9 })).toMatchObject({ allowed: 3e9, candidates });
  });

  test('has no candidate for a window without values', async () => {
    expect(await suggest([Number.NaN], { incidents })).toMatchObject({ candidates: [], separates: null });
  });

  test("watches another field of one group, and leaves out other groups' incidents", async () => {
    const lines = noise(1000).flatMap((value, minute) => [
      `f,freezer,${at(minute)},1,${value + (within(incidents, minute) ? 50 : 0)}`,
      `p,pump,${at(minute)},1,${value * 20}`,
    ]);
    const file = fileOf(['device,type,ts,temperature,humidity', ...lines].join('\n'));
    const read = { key: 'device', time: 'ts', value: 'temperature', group: 'type' };
    const { ask, history } = await fileRig({ file }, { threshold: 30 }, read);
    history.plan.read = read;
    const marked = [during(500, 560, { key: 'f' }), during(100, 200, { key: 'p' })];
    const reply = await ask('suggest', { value: 'humidity', group: 'freezer', incidents: marked, falseAlarms: 0 });
    const [{ watch, ...figures }] = reply.candidates;
    expect([watch.value, watch.above, reply.outside]).toEqual(['humidity', { freezer: 30 }, 1]);
    expect(figures).toEqual({ alarms: 1, caught: 1, missed: 0, falseAlarms: 0, delayMs: 0 });
    expect(await ask('score', { watch, incidents: marked })).toMatchObject({ ...figures, missed: 1 });
  });

  test('goes by row numbers where readings carry no time', async () => {
    const values = noise(200).map((value, index) => (index === 99 ? 70 : value));
    const { ask } = await fileRig({ file: fileOf(['value', ...values].join('\n')) }, { threshold: 1 });
    const { candidates } = await ask('suggest', { incidents: [{ from: 98, to: 102 }], falseAlarms: 0 });
    expect(candidates[0]).toMatchObject({ watch: { hold: '0s' }, caught: 1, delayMs: 2 });
    await expect(ask('suggest', { alarmsPerDay: 1 })).rejects.toThrow('no days');
  });

  test('tells its progress, and stops when it is cancelled', async () => {
    const { ask } = topicRig([readingsOf(noise(4000))], undefined, { sizes: { chunkRows: 500 } });
    const shares = [];
    await ask('suggest', { incidents }, { onProgress: ({ share, searching }) => searching && shares.push(share) });
    expect(shares).toEqual(shares.toSorted((one, other) => one - other));
    expect([shares.length > 16, shares.at(-1)]).toEqual([true, 1]);

    const cancel = new AbortController();
    const onProgress = vi.fn(({ searching }) => searching && cancel.abort());
    await expect(ask('suggest', { incidents }, { signal: cancel.signal, onProgress })).rejects.toThrow('aborted');
    expect(onProgress.mock.calls.filter(([{ searching }]) => searching)).toHaveLength(1);
  });

  test.for([
    ['noise', (value) => value],
    ['noise that is mostly incidents', (value) => value, [during(0, 15_000)]],
    ['waves', (value, minute) => value + 100 * Math.sin(minute / 50)],
    ['a ramp', (_, minute) => minute],
    ['swings from end to end', (value, minute) => (minute % 2 ? value : -value) ** 3],
  ])('visits each reading fewer than 50 times, on %s', async ([, shape, marked = incidents]) => {
    const [passes, adds] = [vi.spyOn(Window.prototype, 'inOrder'), vi.spyOn(Sweep.prototype, 'add')];
    const { ask } = topicRig([readingsOf(noise(20_000).map(shape))]);
    await ask('totals', { all: true });
    passes.mockClear();
    await ask('suggest', { all: true, incidents: marked });
    const sweeps = [...new Set(adds.mock.contexts)];
    expect(passes.mock.calls.length).toBeLessThanOrEqual(7);
    expect(passes.mock.calls.length + sweeps.length + sum(sweeps.map(({ work }) => work)) / 20_000).toBeLessThan(50);
  });
});

test('on the Numenta benchmark, the recommended watches catch 23 of 30 incidents that were left out', async ({
  skip,
}) => {
  skip(!hasPublicData, NO_PUBLIC_DATA);
  const labels = JSON.parse(readFileSync(publicFile('data/nab/windows.json'), 'utf8'));
  const results = [];
  for (const [name, windows] of Object.entries(labels)) {
    const { ask } = await fileRig({ file: publicFile(`data/nab/${basename(name)}`) }, { threshold: 0 });
    const incidents = windows.map(([from, to]) => ({ from: Date.parse(`${from}Z`), to: Date.parse(`${to}Z`) }));
    for (const left of incidents) {
      const others = incidents.filter((each) => each !== left);
      const [{ watch, falseAlarms }] = (await ask('suggest', { all: true, incidents: others, falseAlarms: 5 }))
        .candidates;
      expect(falseAlarms).toBeLessThanOrEqual(5);
      results.push((await ask('score', { all: true, incidents: [left], watch })).caught);
    }
  }
  expect(results).toHaveLength(30);
  expect(sum(results)).toBeGreaterThanOrEqual(23);
}, 30_000);
