import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ruleSchema } from '../../../shared/rule.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { PAST_COLUMNS } from '../../model/watch/past.ts';
import { fileRig } from '../../window/windows.rig.ts';
import { lineOf, READ, recordsRig } from './kinds.rig.ts';

const SILENT = { name: 'silent', silent: '30s' };
const WATCHES = [
  { name: 'warm', band: 'high', deadband: 2, hold: '20s', unless: 'door' },
  { name: 'door', when: 'door', hold: '10s' },
  { name: 'stuck', value: 'hum', stuck: '20s' },
  SILENT,
];
const RULE = { threshold: 4, watch: WATCHES };

/** As a window finds it, with the positions of a topic. */
async function pastOf(records, rule = RULE) {
  const lines = records.map(lineOf);
  const file = folderWith({ 'in.jsonl': lines.join('\n') })('in.jsonl');
  const { ask, history } = await fileRig({ file }, rule, READ);
  Object.assign(history.plan, { read: READ, rule: ruleSchema.parse(rule) });
  const past = await ask('past', { all: true, watches: rule.watch.map(({ name }) => name) });
  const starts = lines.map((_, at) => lines.slice(0, at).reduce((bytes, line) => bytes + line.length + 1, 0));
  const column = PAST_COLUMNS.indexOf('position');
  for (const { numbers } of past.found.flatMap(({ episodes }) => episodes))
    numbers[column] = String(starts.indexOf(Number(numbers[column])));
  return past;
}

const alarmsOf = ({ live }) => live.alarms().sort((one, other) => (one.id < other.id ? -1 : 1));

test('a worker that has skipped readings has, with their past, the alarms of one that has read all', async () => {
  const record = fc.record({
    device: fc.nat(5),
    wait: fc.constantFrom(1, 5, 10),
    temp: fc.integer({ min: 2, max: 9 }),
    hum: fc.constantFrom(1, 1, 1, 2),
    door: fc.boolean(),
  });
  const list = (minLength, maxLength) => fc.array(record, { minLength, maxLength, size: 'max' });
  const kinds = new Set();
  const property = fc.asyncProperty(list(5, 40), list(1, 8), list(0, 8), async (...lists) => {
    let at = 0;
    const timed = ({ device, wait, ...fields }) => {
      at += wait;
      return { id: `d${device}`, type: `t${device % 2}`, at, ...fields };
    };
    const [skipped, read, later] = lists.map((each) => each.map(timed));
    const [whole, late] = [await recordsRig(RULE), await recordsRig(RULE, skipped.length)];
    whole.feed([...skipped, ...read]);
    late.feed(read);
    late.restart();
    late.feed([], { past: await pastOf([...skipped, ...read]) });
    late.restart();
    expect(alarmsOf(late)).toEqual(alarmsOf(whole));
    for (const { kind } of alarmsOf(late)) kinds.add(kind);
    for (const rig of [whole, late]) rig.feed(later);
    expect(alarmsOf(late)).toEqual(alarmsOf(whole));
  });
  await fc.assert(property, { seed: 7, numRuns: 60 });
  expect(kinds.size).toBe(WATCHES.length);
});

const RECORDS = [
  { id: 'dead', at: 0, temp: 9 },
  { id: 'back', at: 0, temp: 1 },
  { id: 'dying', at: 50, temp: 1 },
  { id: 'alive', at: 60, temp: 1 },
].map((record) => ({ ...record, stamp: record.at }));

test('a window of a key or a group that has died has its silence, by the clock of the others', async () => {
  const records = [
    ...RECORDS.map((each) => ({ ...each, type: each.at === 0 ? 'dark' : 'lit' })),
    { id: 'back', at: 40 },
  ];
  const rule = { threshold: 4, watch: [SILENT] };
  const file = folderWith({
    'in.jsonl': records
      .sort((one, other) => one.at - other.at)
      .map(lineOf)
      .join('\n'),
  })('in.jsonl');
  const { ask, history } = await fileRig({ file }, rule, READ);
  Object.assign(history.plan, { read: READ, rule: ruleSchema.parse(rule) });
  const silencesIn = async (narrowing) => {
    const { rows, count } = await ask('episodes', { all: true, ...narrowing });
    expect((await ask('preview', { all: true, ...narrowing })).episodes.count).toBe(count);
    return rows.map(({ key, durationMs, open }) => `${key} ${durationMs / 1000} ${open}`).sort();
  };
  // A rejected record, which lacks the group, ends the silence of `back`.
  expect(await silencesIn({ group: 'dark' })).toEqual(['back 40 false', 'dead 60 true']);
  expect(await silencesIn({ only: ['dead'] })).toEqual(['dead 60 true']);
  expect(await silencesIn({ group: 'lit' })).toEqual([]);
});

/** After `RECORDS`, a watch for heat and one for silence are added. */
async function withAddedWatches() {
  const rule = { threshold: 4, watch: [{ name: 'hot', above: 8 }, SILENT] };
  const rig = await recordsRig({ threshold: 4, watch: [{ ...SILENT, name: 'former', silent: '1h' }] });
  rig.feed(RECORDS);
  rig.changeRule(rule);
  rig.feed([]);
  rig.restart();
  return { rig, past: await pastOf(RECORDS, rule) };
}

test('a silent watch that is added learns of the keys before it, once, and other watches do not', async () => {
  const { rig, past } = await withAddedWatches();
  rig.feed([], { past: { ...past, revision: 2 } });
  expect(rig.live.open(0).lackingPast).toEqual(['silent']);
  rig.feed([{ id: 'back', at: 61, temp: 1 }]);
  for (const _ of ['first', 'again']) {
    rig.feed([], { past });
    rig.restart();
  }
  expect([rig.story(), rig.live.open(0).lackingPast]).toEqual([['dead opened 61'], []]);
  rig.feed([{ id: 'alive', at: 80, stamp: 80, temp: 1 }]);
  expect(rig.story()).toEqual(['dead opened 61', 'dying opened 30']);
});

test('all alarms of a retired key close, and it is watched again from its next reading', async () => {
  const rig = await recordsRig({ threshold: 4, watch: [{ name: 'hot', above: 8 }, SILENT] });
  rig.feed(RECORDS);
  rig.restart();
  const retired = ['plant:0:0:silent'];
  rig.feed([], { retired });
  rig.restart();
  expect(rig.story().slice(3)).toEqual(['dead retired 0', 'dead retired 60']);
  expect(alarmsOf(rig)).toMatchObject([{ key: 'back' }]);
  rig.feed([
    { id: 'dead', at: 61, temp: 1 },
    { id: 'alive', at: 100, stamp: 100, temp: 1 },
  ]);
  rig.feed([], { retired });
  expect(alarmsOf(rig).map(({ key }) => key)).toEqual(['back', 'dying', 'dead']);
});
