import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { REJECTED } from '../model/batch.ts';
import { carriedOf } from '../model/carried.ts';
import { Computer } from '../model/compute.ts';
import { Formulas } from '../model/formulas.ts';
import { createReader } from '../read/reader.ts';
import { batchOf } from '../read/reading.rig.ts';
import { checkPipeline } from '../runtime/plan/check.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { CarriedKeys } from '../worker/carried-keys.ts';
import { SavedKeys } from '../worker/saved-keys.ts';
import { SIZES } from './limits.ts';
import { answer } from './queries/answer.ts';
import { QUERY_SCHEMAS } from './queries/query.ts';
import { revised } from './windows.rig.ts';
import { Windows } from './windows.ts';

const EPOCH = Date.UTC(2024, 0);
const LATE_MS = 20_000;
const PIPELINE = {
  name: 'trades',
  brokers: ['localhost:9092'],
  source: { kafka: 'in' },
  read: {
    format: 'json',
    key: 'id',
    time: 't',
    value: 'move',
    group: 'kind',
    late: '20s',
    compute: { move: 'total / previous(total)', total: 'price * qty', changed: 'side != previous(side)' },
  },
  rule: { threshold: 1, groups: { x: 2 }, watch: { band: 'high' } },
  outputs: {
    high: { takes: 'high' },
    turns: { takes: ['low', 'high'], where: "changed && (band == 'high' || qty > 1)" },
    late: { takes: 'rejected', where: "reason == 'late' && group == 'x'" },
    events: { takes: 'episodes' },
    closings: { takes: 'episodes', where: "event == 'closed' && key == 'a'" },
  },
};
const plan = planOf(checkPipeline(PIPELINE, '/'));

const mostly = (usual, ...rare) => fc.oneof({ arbitrary: usual, weight: 9 }, fc.constantFrom(...rare));
const records = fc
  .array(
    fc.record({
      id: fc.constantFrom('a', 'b', 'c'),
      kind: mostly(fc.constantFrom('x', 'y'), undefined, 7),
      price: mostly(fc.integer({ min: 1, max: 5 }), undefined, 'n/a', '2', 0, '0'),
      qty: fc.integer({ min: 1, max: 2 }),
      side: mostly(fc.constantFrom('buy', 'sell'), undefined),
      back: mostly(fc.constant(0), 200_000),
    }),
    { maxLength: 90, size: 'max' },
  )
  .map((all) => all.map(({ back, ...record }, row) => ({ ...record, t: EPOCH + (back ? -back : row * 1000) })));

/** One record after another. Times only rise, apart from those that lie far back. */
function plainOutcomes(all, start = 0) {
  const last = new Map();
  return all.map((record, row) => {
    if (row === start) last.clear();
    const total = record.price * record.qty;
    const before = last.get(record.id);
    const value = total / (before?.total ?? total);
    const group = String(record.kind ?? '');
    const isLate = before && before.t - record.t >= LATE_MS;
    // A total after one of 0 replaces that, but does not move the clock.
    if (value === Infinity && !isLate) last.set(record.id, { ...record, total, t: before.t });
    if (!Number.isFinite(value)) return { reason: 'value_missing' };
    if (isLate) return { reason: 'late', group };
    last.set(record.id, { ...record, total });
    const { side } = before ?? record;
    return { ...record, group, value, isFirst: !before, changed: Boolean(side && record.side && side !== record.side) };
  });
}

async function readBatch(reader, all, from, to) {
  const batch = batchOf(all.slice(from, to).map((record) => JSON.stringify(record)));
  batch.messages.position.set(Array.from({ length: batch.messages.length }, (_, at) => from + at));
  await reader.read(batch);
  return Object.assign(batch, { next: Math.min(to, all.length) });
}

/** Reads in batches of the given sizes, and commits, or commits and restarts, after each. */
async function liveOutcomes(all, steps, maxKeys) {
  const computer = new Computer(new Formulas(plan));
  const reader = await createReader(computer.formulas.forReader(plan.read));
  const saved = new Map();
  let keys = new SavedKeys(() => computer.newState(maxKeys));
  const outcomes = [];
  for (let step = 0; outcomes.length < all.length; step++) {
    const [size, restarts] = steps[step % steps.length];
    const batch = await readBatch(reader, all, outcomes.length, outcomes.length + size);
    computer.run(batch, keys.of(0));
    for (let row = 0; row < batch.length; row++) {
      const changed =
        batch.computed[computer.formulas.computed.findIndex(({ name }) => name === 'changed')].isTrue(row);
      outcomes.push(batch.band[row] === REJECTED ? batch.reasonOf(row) : [batch.value[row], changed]);
    }
    for (const [number, bytes] of keys.changes(0)) saved.set(number, Buffer.from(bytes));
    if (!restarts) continue;
    keys = new SavedKeys(() => computer.newState(maxKeys));
    keys.restore(
      0,
      [...saved].filter(([, { length }]) => length > 0),
    );
  }
  return outcomes;
}

const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 40 }), fc.boolean()), { minLength: 1 });

test('previous values and late readings do not depend on batches, commits or restarts', async () => {
  const property = fc.asyncProperty(records, steps, async (all, steps) => {
    const expected = plainOutcomes(all).map(({ reason, value, changed }) => reason ?? [value, changed]);
    expect(await liveOutcomes(all, steps)).toEqual(expected);
    // Nor does which keys are forgotten for lack of room.
    expect(await liveOutcomes(all, steps, 3)).toEqual(await liveOutcomes(all, [[1000, false]], 3));
  });
  await fc.assert(property, { seed: 18, numRuns: 200 });
});

function windowsOver(topic, { batchSize = 10, maxBytes = 1e9, sizes = {}, start = 0 } = {}) {
  const open = async (_, read) => {
    const reader = await createReader(new Formulas(plan).forReader(read));
    const source = {
      extents: async () => [{ partition: 0, first: topic.first, end: topic.records.length, mark: '' }],
      before: async (_, { position }, readings) => Math.max(topic.first, position - readings),
      async *read(from, { until }) {
        for (let at = from.get(0).position; at < until.get(0); at += batchSize) {
          topic.readFrom = Math.min(topic.readFrom, at);
          yield readBatch(reader, topic.records, at, at + batchSize);
        }
      },
      async close() {},
    };
    return { source };
  };
  const folder = folderWith({})('cache');
  const history = {
    plan,
    read: plan.read,
    cursors: [],
    starts: { 0: start },
    ...revised([PIPELINE.rule]),
  };
  const restart = () => {
    const windows = new Windows(open, { folder, maxBytes }, { ...SIZES, ...sizes });
    return async (kind, input) => {
      const context = { signal: new AbortController().signal, onProgress() {} };
      return JSON.parse(
        (await answer({ kind, body: QUERY_SCHEMAS[kind].parse(input) }, windows, history, context).next()).value,
      );
    };
  };
  return { restart, folder, history };
}

function plainPreview(outcomes, { threshold = 1, groups = { x: 2 }, keys = {} }) {
  const count = (test) => outcomes.filter(test).length;
  const isHigh = ({ id, group, value }) => value > (keys[id] ?? groups[group] ?? threshold);
  const turns = (each) => each.changed && (isHigh(each) || each.qty > 1);
  const events = outcomes.flatMap((each, row) => {
    const before = outcomes.slice(0, row).findLast(({ id }) => id === each.id);
    if (each.reason || isHigh(each) === Boolean(before && isHigh(before))) return [];
    return { key: each.id, closes: !isHigh(each) };
  });
  return {
    bands: { low: count((each) => !each.reason && !isHigh(each)), high: count(isHigh) },
    noOutput: count((each) => !each.reason && !isHigh(each) && !turns(each)),
    outputs: {
      high: count(isHigh),
      turns: count(turns),
      late: count(({ reason, group }) => reason === 'late' && group === 'x'),
      events: events.length,
      closings: events.filter(({ key, closes }) => closes && key === 'a').length,
    },
    isHigh,
  };
}

test('previews equal a plain calculation, whatever is cached and in which order it was asked for', async () => {
  const cases = fc.record({
    all: records,
    last: fc.integer({ min: 1, max: 90 }),
    group: fc.constantFrom(undefined, undefined, 'x', '', '7'),
    draft: fc.record(
      {
        threshold: fc.constantFrom(0.5, 1.5),
        groups: fc.constantFrom({}, { y: 0.7, 7: 3 }),
        keys: fc.constant({ b: 0.9 }),
      },
      { requiredKeys: [] },
    ),
    cache: fc.record({
      start: fc.constantFrom(0, 0, 13),
      formerStart: fc.constantFrom(0, 5, 13, 20),
      batchSize: fc.integer({ min: 1, max: 30 }),
      maxBytes: fc.constantFrom(0, 12_000, 1e9),
      sizes: fc.record({ chunkRows: fc.constantFrom(1, 7, 1000), memoryBytes: fc.constantFrom(1, 10_000, 1e8) }),
    }),
    losesCache: fc.boolean(),
  });
  const property = fc.asyncProperty(cases, async ({ all, last, group, draft, cache, losesCache }) => {
    const topic = { first: 0, records: all.slice(0, all.length >> 1) };
    const { restart, folder, history } = windowsOver(topic, { ...cache, start: cache.formerStart });
    await restart()('preview', { last: cache.formerStart ? 30 : 3 });
    history.starts = { 0: cache.start };
    topic.records = all;
    const ask = restart();
    await ask('preview', { last: 2 });
    if (losesCache) rmSync(folder, { recursive: true, force: true });

    const outcomes = plainOutcomes(all, cache.start)
      .slice(-last)
      .filter((each) => group === undefined || (!each.reason && each.group === group));
    const [{ isHigh, ...drafted }, { isHigh: wasHigh, ...current }] = [
      plainPreview(outcomes, draft),
      plainPreview(outcomes, {}),
    ];
    const covered = { firsts: outcomes.filter(({ isFirst }) => isFirst).length };
    // Readings that lie back but are not late would have odd times, which the plain events know nothing of.
    const accepted = outcomes.filter(({ reason }) => !reason);
    if (accepted.some(({ t }) => t < EPOCH))
      for (const { outputs } of [drafted, current])
        Object.assign(outputs, { events: expect.any(Number), closings: expect.any(Number) });
    expect(await ask('preview', { last, group, ...draft })).toMatchObject({ ...drafted, current, covered });

    const tally = (list, name) =>
      Object.fromEntries(
        [...new Set(list.map((each) => each[name]))].map((word) => [
          word,
          list.filter((each) => each[name] === word).length,
        ]),
      );
    const moved = (await ask('moved-keys', { last, group, ...draft })).rows;
    expect(Object.fromEntries(moved.map(({ key, changed }) => [key, changed]))).toEqual(
      tally(
        accepted.filter((each) => isHigh(each) !== wasHigh(each)),
        'id',
      ),
    );
    const groups = (await ask('groups', { last, group })).rows;
    expect(Object.fromEntries(groups.map(({ group, count }) => [group, count]))).toEqual(tally(accepted, 'group'));
    expect((await ask('chart', { last, group })).totals.bands).toEqual(current.bands);
  });
  await fc.assert(property, { seed: 18, numRuns: 50 });
});

const trade = (price, row, more) => ({ id: 'a', price, qty: 1, kind: 'y', t: EPOCH + row * 1000, ...more });

test('a reading whose predecessor is gone counts as a first', async () => {
  const topic = { first: 2, records: [1, 2, 4, 8].map((price, row) => trade(price, row)) };
  const ask = windowsOver(topic).restart();
  expect(await ask('preview', { all: true })).toMatchObject({ bands: { low: 1, high: 1 }, covered: { firsts: 1 } });
  expect(await ask('preview', { last: 1 })).toMatchObject({ bands: { low: 0, high: 1 }, covered: { firsts: 0 } });
});

test('the list of rejected records says why a value could not be computed', async () => {
  const records = [trade(1, 100), trade(1, 0), trade(undefined, 101), trade(0, 102), trade(1, 103)];
  const ask = windowsOver({ first: 0, records }).restart();
  const { rows } = await ask('rejected', { all: true });
  expect(rows.map(({ reason, detail }) => [reason, detail])).toEqual([
    ['value_missing', expect.stringContaining('previous(total)')],
    ['value_missing', 'move is no number, since the record has no number in price'],
    ['late', undefined],
  ]);
});

test.each([
  ['price / previous(price)', [10, 0, 0, 12, 6], [1, 0, null, null, 0.5]],
  ['price / previous(price)', [0, 4, undefined, 8], [null, 1, null, 2]],
  ['price / previous(price) * (field("rare") || 2)', [5, 0, 3, 6], [2, 0, null, 4]],
  // The reading's own fault leaves the previous one as it is.
  ['previous(price) / price', [10, 0, 5], [1, null, 2]],
  ['(price - previous(price)) / (price - 7)', [10, 7, 8], [0, null, -2]],
  ['ratio - previous(ratio)', [10, 0, 2, 4, 12], [0, -1, null, null, 1]],
  // No first reading has a rate.
  ['1000 * (price - previous(price)) / (time - previous(time))', [0, 0, 5, 3], [null, 0, 5, -2]],
])('%s over %j gives %j', async (move, prices, values) => {
  const read = { ...plan.read, compute: { ratio: 'price / previous(price)', move } };
  const computer = new Computer(new Formulas({ read }));
  const trades = prices.map((price, row) => trade(price, row));
  const batch = await readBatch(await createReader(computer.formulas.forReader(read)), trades, 0, 9);
  computer.run(batch, computer.newState());
  expect(prices.map((_, row) => (batch.band[row] === REJECTED ? null : batch.value[row]))).toEqual(values);
});

test('lines that go to a rotated file meanwhile count as previous readings, whatever is cached', async () => {
  const cache = fc.record({
    batchSize: fc.integer({ min: 1, max: 30 }),
    maxBytes: fc.constantFrom(0, 12_000, 1e9),
    sizes: fc.record({ chunkRows: fc.constantFrom(1, 7, 1000), memoryBytes: fc.constantFrom(1, 1e8) }),
  });
  const property = fc.asyncProperty(records, fc.integer({ min: 2, max: 9 }), cache, async (all, every, cache) => {
    const isInWindow = (_, row) => row % every !== 0;
    const computer = new Computer(new Formulas(plan));
    const reader = await createReader(computer.formulas.forReader(plan.read));
    const [state, carried] = [computer.newState(), new CarriedKeys()];
    for (const row of all.keys()) {
      const { readings } = state;
      computer.run(await readBatch(reader, all, row, row + 1), state);
      if (row % every === 0) carried.add(row - row / every, state, state.idsSince(readings));
    }
    const { restart, history } = windowsOver({ first: 0, records: all.filter(isInWindow) }, cache);
    history.carried = carriedOf(carried.changes().map(([, bytes]) => bytes.toString('base64')));
    for (const last of [3, 1000]) {
      const outcomes = plainOutcomes(all).filter(isInWindow).slice(-last);
      const covered = { firsts: outcomes.filter(({ isFirst }) => isFirst).length };
      expect(await restart()('preview', { last })).toMatchObject({ bands: plainPreview(outcomes, {}).bands, covered });
    }
  });
  await fc.assert(property, { seed: 18, numRuns: 30 });
});

test('past the limit of writes to a rotated file, a window counts the readings that it cannot vouch for', async () => {
  const { restart, history } = windowsOver({
    first: 0,
    records: [1, 2, 3, 4, 5].map((price, row) => trade(price, row)),
  });
  const computer = new Computer(new Formulas(plan));
  const [state, carried] = [computer.newState(), new CarriedKeys()];
  computer.run(await readBatch(await createReader(computer.formulas.forReader(plan.read)), [trade(1, 0)], 0, 1), state);
  const texts = [];
  const uncertainAfter = async (writes) => {
    for (let write = 0; write < writes; write++) carried.add(3, state, state.ids());
    texts.push(...carried.changes().map(([, bytes]) => bytes.toString('base64')));
    history.carried = carriedOf(texts);
    return (await restart()('totals', { all: true })).covered.uncertainPrevious;
  };
  expect([await uncertainAfter(1999), await uncertainAfter(5)]).toEqual([undefined, 2]);
});

test('a start at another place keeps what was cached before both', async () => {
  const topic = { first: 0, records: Array.from({ length: 100 }, (_, row) => trade(1 + row, row)) };
  const { restart, history } = windowsOver(topic, { start: 60, sizes: { chunkRows: 10 } });
  await restart()('preview', { all: true });
  [history.starts, topic.readFrom] = [{ 0: 95 }, 100];
  expect(await restart()('preview', { last: 45 })).toMatchObject({
    bands: { low: 1, high: 44 },
    covered: { firsts: 1 },
  });
  expect(topic.readFrom).toBe(60);
});

test("a group's chart and keys have its own threshold", async () => {
  const ask = windowsOver({ first: 0, records: [trade(1, 0), trade(1, 1, { id: 'b', kind: 'x' })] }).restart();
  expect((await ask('chart', { group: 'x' })).steps).toMatchObject([{ thresholds: [2] }]);
  expect((await ask('chart', { only: ['a'] })).steps).toMatchObject([{ thresholds: [1] }]);
  expect((await ask('keys', {})).rows).toMatchObject([{ group: 'y' }, { group: 'x' }]);
});

test('a clock that ran ahead and has come back does not make its key late for ever', async () => {
  const computer = new Computer(new Formulas(plan));
  const times = [0, 1e9, 1e9 + 1, 1, 2, 3, -30];
  const batch = await readBatch(
    await createReader(computer.formulas.forReader(plan.read)),
    times.map((row) => trade(1, row)),
    0,
    9,
  );
  computer.run(Object.assign(batch, { writtenAt: EPOCH }), computer.newState());
  expect(times.filter((_, row) => batch.band[row] === REJECTED)).toEqual([-30]);
});
