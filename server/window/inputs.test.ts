import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { REJECTED } from '../model/batch.ts';
import { DOUBTS } from '../model/clocks.ts';
import { Formulas } from '../model/formulas.ts';
import { inputsOf, LACKING } from '../model/watch/inputs.ts';
import { createReader } from '../read/reader.ts';
import { batchOf } from '../read/reading.rig.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { fillerOf } from './cache/fill.ts';
import { SIZES } from './limits.ts';
import { mergedByTime } from './plain.rig.ts';
import { revised } from './windows.rig.ts';
import { Windows } from './windows.ts';

const EPOCH = Date.UTC(2024, 0);
const FUTURE = Date.UTC(2099, 0);
/** A computed value, since the reader gives no time to a record whose own value it rejects. */
const READ = { format: 'json', key: 'id', time: 't', value: 'twice', group: 'kind', compute: { twice: 'v * 2' } };
const WATCHES = {
  humid: { value: 'humidity', above: 85 },
  door: { when: 'door' },
  risen: { value: 'rise', above: 0 },
};
const inputsFor = (...watches) => inputsOf({ watch: watches, bands: ['low', 'high'] });

/** Windows over lists of JSON records, one for each partition. */
function rigOver(partitions, { batchSize = 50, maxBytes = 1e9, sizes = {}, watch, read = READ, wholeFile } = {}) {
  const plan = planOf({ name: 'plant', source: { kafka: 'in' }, read, rule: { bands: ['low', 'high'] }, outputs: {} });
  plan.shown.source.wholeFile = wholeFile;
  const counts = { read: 0, open: 0 };
  const open = async (_plan, _read, inputs) => {
    const reader = await createReader(new Formulas({ ...plan, inputs }).forReader(read));
    const source = {
      extents: async () => partitions.map(({ length }, partition) => ({ partition, first: 0, end: length, mark: '' })),
      before: async (_, { position }, readings) => Math.max(0, position - readings),
      async *read(from, { until, signal }) {
        for (const [partition, { position }] of from) {
          for (let at = position; at < until.get(partition) && !signal.aborted; at += batchSize) {
            const records = partitions[partition].slice(at, at + batchSize);
            const batch = batchOf(records.map((record) => (record.isBroken ? '{' : JSON.stringify(record))));
            batch.messages.position.set(records.map((_, row) => at + row));
            await reader.read(batch);
            counts.read += records.length;
            yield Object.assign(batch, { partition, next: at + records.length, writtenAt: EPOCH + 1e6 });
          }
        }
      },
      close: async () => void counts.open--,
    };
    counts.open++;
    return { source };
  };
  const folder = folderWith({})('cache');
  const history = { plan, read, cursors: [], ...revised([{ threshold: 30, watch }]) };
  const restart = () => {
    const windows = new Windows(open, { folder, maxBytes }, { ...SIZES, ...sizes }, fillerOf(open));
    return async (spec, inputs, { names = [], isMerged = false, prepare, ...given } = {}) => {
      const context = { signal: new AbortController().signal, onProgress() {}, ...given };
      const window = await windows.get(spec, history, context);
      const textOf = (id) => (id < 0 ? null : window.keys.textOf(id));
      const rows = [];
      const wanted = ['partition', 'position', 'band', ...names];
      for await (const columns of window.inOrder(isMerged, wanted, context.signal, prepare, inputs)) {
        for (let row = 0; row < columns.length; row++) {
          const doubt = columns.anyDoubt[row];
          rows.push({
            id: `${columns.partition[row]}:${columns.position[row]}`,
            inputs: columns.band[row] === REJECTED ? null : inputs.map((_, index) => columns.inputs[index][row]),
            ...(names.length > 0 && {
              key: textOf(columns.anyKey[row]),
              time: doubt === DOUBTS.UNREADABLE ? undefined : columns.anyTime[row],
              doubt,
            }),
          });
        }
      }
      return Object.assign(rows, { window });
    };
  };
  return { counts, folder, history, restart, load: restart() };
}

const mostly = (usual, ...rare) => fc.oneof({ arbitrary: usual, weight: 5 }, fc.constantFrom(...rare));
const records = fc.array(
  fc.record({
    id: mostly(fc.constantFrom('a', 'b', 'c'), undefined, 'rare'),
    kind: mostly(fc.constantFrom('x', 'y'), undefined),
    v: mostly(fc.nat(20), undefined),
    humidity: mostly(
      fc.oneof(
        fc.constantFrom(50, 85.5),
        fc.nat(1e6).map((each) => each / 7),
      ),
      undefined,
      'wet',
    ),
    door: fc.constantFrom(true, false, undefined),
    odd: mostly(fc.constant(0), Number.NaN, FUTURE, EPOCH + 20_500),
    isBroken: mostly(fc.constant(false), true),
  }),
  { maxLength: 60, size: 'max' },
);

/** Each record with what a watch should be given of it, and the time that places it in a range. */
function plainRows(partitions) {
  const isAccepted = ({ v, isBroken }) => v !== undefined && !isBroken;
  const hasTime = (record) => isAccepted(record) && record.t !== undefined;
  return partitions.map((all, partition) => {
    let at = (all.find(hasTime) ?? partitions.flat().find(hasTime))?.t;
    const last = new Map();
    return all.map((record, offset) => {
      const { id, kind = '', t, v, humidity, door } = record.isBroken ? {} : record;
      if (hasTime(record)) at = t;
      const risen = v - (last.get(id) ?? v);
      if (isAccepted(record)) last.set(id, v);
      const inputs = { humid: Number(humidity), door: door === undefined ? LACKING : door * 0xff, risen };
      return {
        id: `${partition}:${offset}`,
        inputs: isAccepted(record) ? inputs : null,
        key: id ?? (isAccepted(record) ? '' : null),
        group: kind,
        time: t,
        doubt: t === undefined ? DOUBTS.UNREADABLE : t === FUTURE ? DOUBTS.AHEAD : DOUBTS.NONE,
        at,
        offset,
      };
    });
  });
}

test("inputs and rejected rows' keys and times equal the records', through any cut, filter, order and cache", {
  timeout: 60_000,
}, async () => {
  const watches = fc.shuffledSubarray(Object.keys(WATCHES));
  const cases = fc.record({
    lists: fc.array(records, { minLength: 1, maxLength: 3 }),
    range: fc.oneof(
      fc.constant({ all: true }),
      fc.record({ last: fc.integer({ min: 1, max: 60 }) }),
      fc.nat(30_000).map((from) => ({ from: EPOCH + from, to: EPOCH + from + 25_000 })),
    ),
    only: fc.constantFrom(undefined, undefined, ['a'], ['rare', 'b', '']),
    group: fc.constantFrom(undefined, undefined, 'x', ''),
    queries: fc.array(fc.tuple(watches, fc.boolean(), fc.boolean()), { minLength: 2, maxLength: 3 }),
    inForce: fc.constantFrom(undefined, WATCHES.humid, WATCHES.door),
    order: fc.constantFrom('by partition', 'merged', 'merged', 'reversed'),
    hasPrevious: fc.boolean(),
    cache: fc.record({
      batchSize: fc.integer({ min: 1, max: 30 }),
      maxBytes: fc.constantFrom(0, 20_000, 1e9, 1e9),
      sizes: fc.record({
        chunkRows: fc.constantFrom(1, 7, 1000),
        sharedRows: fc.constantFrom(1, 1e6),
        memoryBytes: fc.constantFrom(1, 10_000, 1e8),
      }),
    }),
  });
  let reversed = 0;
  const property = fc.asyncProperty(cases, async ({ lists, range, only, group, queries, order, cache, ...rest }) => {
    const wholeFile = order === 'reversed';
    const partitions = lists.slice(0, range.last || wholeFile ? 1 : undefined).map((list) =>
      list.map(({ odd, ...record }, row) => {
        const t = Number.isNaN(odd) ? undefined : odd || EPOCH + (wholeFile ? 60 - row : row) * 1000;
        return { ...record, t };
      }),
    );
    const all = plainRows(partitions);
    fc.pre(all.flat().some(({ at }) => at !== undefined));
    const read = rest.hasPrevious ? { ...READ, compute: { ...READ.compute, rise: 'v - previous(v)' } } : READ;
    const rig = rigOver(partitions, { ...cache, read, wholeFile, watch: rest.inForce });
    let { load } = rig;
    await load({ last: 5 }, []);

    for (const [asked, withRejected, restarts] of queries) {
      if (restarts) load = rig.restart();
      const names = asked.filter((name) => rest.hasPrevious || name !== 'risen');
      const inputs = inputsFor(...names.map((name) => WATCHES[name]));
      // As a query does that leaves out rows after it has seen their inputs.
      const prepare = async (rows) => {
        await rows.loadInputs(inputs);
        const { length, position } = await rows.load('position');
        const rowsKept = [...Array(length).keys()].filter((row) => position[row] % 5 > 0);
        rows.keep((kept) => kept.set(rowsKept) ?? rowsKept.length);
      };
      const isThinned = order !== 'merged' && restarts;
      const rows = await load({ ...range, only, group }, inputs, {
        names: withRejected ? ['anyKey', 'anyTime', 'anyDoubt'] : [],
        isMerged: order === 'merged',
        prepare: isThinned ? prepare : undefined,
      });
      const { isReversed, isTimed } = rows.window.filter;
      fc.pre(isTimed);
      reversed += +Boolean(isReversed);

      const inRange = all
        .map((list) => (isReversed ? list.toReversed() : list).slice(-(range.last ?? list.length)))
        .map((list) => list.filter(({ at }) => !(at < range.from || at > range.to)));
      const passes = (row) =>
        (!only && group === undefined) ||
        (row.inputs && (!only || only.includes(row.key)) && (group === undefined || row.group === group));
      const kept = inRange.map((list) => list.filter((row) => passes(row) && (!isThinned || row.offset % 5 > 0)));
      const expected = (order === 'merged' ? mergedByTime(kept) : kept.flat()).map(
        ({ id, inputs, at, offset, group, ...any }) => ({
          id,
          inputs: inputs && names.map((name) => inputs[name]),
          ...(withRejected && any),
        }),
      );
      expect([...rows]).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 19, numRuns: 100 });
  expect(reversed).toBeGreaterThan(10);
});

const COUNT = 2000;
const ALL = { all: true };
const SMALL = { sizes: { chunkRows: 100 } };
const plant = () =>
  Array.from({ length: COUNT }, (_, row) => ({ id: 'a', t: EPOCH + row, v: 1, humidity: row % 90, door: row % 2 }));
const [HUMID, DOOR] = [inputsFor(WATCHES.humid), inputsFor(WATCHES.door)];

test('the source is read once for the rule in force, and once more for each new input', async () => {
  const { load, restart, counts, history } = rigOver([plant()], { ...SMALL, watch: WATCHES.door });
  await load(ALL, DOOR);
  expect(counts.read).toBe(COUNT);
  await Promise.all([load(ALL, HUMID), load(ALL, HUMID)]);
  await load(ALL, [...DOOR, ...HUMID]);
  Object.assign(history, revised([{ threshold: 30, watch: WATCHES.humid }]));
  await restart()(ALL, [...DOOR, ...HUMID]);
  expect(counts.read).toBe(2 * COUNT);
});

test('reading for an input covers only the window, tells its progress, and keeps its gains when cancelled', async () => {
  const { load, counts } = rigOver([plant()], SMALL);
  await load(ALL, []);
  await load({ from: EPOCH + 500, to: EPOCH + 699 }, HUMID);
  expect(counts.read).toBe(COUNT + 200);
  const cancel = new AbortController();
  const onProgress = ({ share }) => share > 0.5 && share < 1 && cancel.abort();
  await expect(load(ALL, HUMID, { signal: cancel.signal, onProgress })).rejects.toThrow(/abort/);
  expect(counts.read).toBeLessThan(COUNT * 1.7);
  expect((await load(ALL, HUMID)).at(-1).inputs).toEqual([(COUNT - 1) % 90]);
  expect(counts.read).toBeLessThanOrEqual(2 * COUNT + 100);
});

test('ever new inputs take a byte a row, and neither fill the disk nor leave sources open', async () => {
  const { load, counts, folder } = rigOver([plant()]);
  const sizes = [];
  for (let limit = 10; limit < 30; limit++) {
    await load(ALL, inputsFor({ when: `humidity > ${limit}` }));
    sizes.push(readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0));
  }
  expect(sizes[1] - sizes[0]).toBeLessThan(COUNT * 1.2);
  expect(sizes.at(-1)).toBeLessThan(sizes[9] + COUNT);
  expect(counts.open).toBe(2);
});
