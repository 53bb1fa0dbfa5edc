import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ruleSchema } from '../../../shared/rule.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { fileRig } from '../../window/windows.rig.ts';
import { EPOCH } from '../watch.rig.ts';
import { alarmsIn, lineOf, READ, recordsRig, told } from './kinds.rig.ts';

const WATCHES = [
  { name: 'warm', band: ['middle', 'high'], deadband: 1, hold: '20s', unless: 'door' },
  { name: 'cold', below: { freezer: 2, pump: 4 }, hold: '10s' },
  { name: 'humid', value: 'hum', above: 2, deadband: 1, severity: 'critical' },
  { name: 'door', when: "door && band != 'low'", hold: '10s' },
  { name: 'silent', silent: '30s' },
  { name: 'stuck', value: 'hum', stuck: '20s', unless: 'temp > 7' },
];
const RULE = { threshold: [3, 6], groups: { pump: [5, 7] }, watch: WATCHES };

const lowest = ({ type }) => (type === 'pump' ? 5 : 3);
const coldest = ({ type }) => ({ freezer: 2, pump: 4 })[type];
/** For each watch but `silent`: the hold, and whether a reading is skipped, enters, and leaves. */
const PLAIN = {
  warm: [20, (r) => r.door, (r) => r.temp > lowest(r), (r) => r.temp <= lowest(r) - 1],
  cold: [10, () => false, (r) => r.temp < coldest(r), (r) => !(r.temp < coldest(r))],
  humid: [0, (r) => r.hum === undefined, (r) => r.hum > 2, (r) => r.hum <= 1],
  door: [10, (r) => r.door === undefined, (r) => r.door && r.temp > lowest(r), (r) => !(r.door && r.temp > lowest(r))],
  stuck: [20, (r) => r.hum === undefined || r.temp > 7, () => true, (r, first) => r.hum !== first.hum],
};

/** The alarms as `watch key start duration state`, with none of the product's code. */
function plainAlarms(records) {
  const alarms = [];
  const accepted = records.filter(({ temp }) => temp !== undefined);
  for (const id of new Set(accepted.map((record) => record.id))) {
    const add = (watch, first, end, state) => alarms.push(`${watch} ${id} ${first.at} ${end - first.at} ${state}`);
    for (const [watch, [hold, skips, enters, leaves]] of Object.entries(PLAIN)) {
      let run = [];
      for (const reading of accepted.filter((each) => each.id === id && !skips(each))) {
        if (run.length > 0 && leaves(reading, run[0])) {
          if ((watch === 'stuck' ? run.at(-1) : reading).at - run[0].at >= hold)
            add(watch, run[0], reading.at, 'closed');
          run = [];
        }
        if (run.length > 0 || enters(reading)) run.push(reading);
      }
      if (run.length > 0 && run.at(-1).at - run[0].at >= hold) add(watch, run[0], run.at(-1).at, 'open');
    }
    const heard = records
      .slice(records.indexOf(accepted.find((each) => each.id === id)))
      .filter((each) => each.id === id);
    for (const [at, record] of heard.entries()) {
      const end = (heard[at + 1] ?? accepted.at(-1)).at;
      if (end - record.at >= 30) add('silent', record, end, heard[at + 1] ? 'closed' : 'open');
    }
  }
  return alarms.sort();
}

test('events, and the episodes of a window, are those of a plain calculation, whatever the restarts', async () => {
  const orNothing = (values) => fc.option(values, { nil: undefined, freq: 8 });
  const record = fc.record({
    device: fc.nat(3),
    wait: fc.constantFrom(0, 5, 5, 10, 30),
    temp: orNothing(fc.nat(9)),
    hum: orNothing(fc.nat(3)),
    door: orNothing(fc.boolean()),
  });
  const batches = fc.array(fc.array(record, { maxLength: 40, size: 'max' }), { minLength: 1, maxLength: 6 });
  const kinds = new Set();
  const property = fc.asyncProperty(batches, fc.integer({ min: 3, max: 60 }), async (given, chunkRows) => {
    let at = 0;
    const timed = ({ device, wait, ...fields }) => {
      at += wait;
      return { id: `d${device}`, type: ['freezer', 'pump', 'fan'][device % 3], at, ...fields };
    };
    const lists = [[timed({ device: 0, wait: 0, temp: 3 })], ...given.map((list) => list.map(timed))];
    const records = lists.flat();
    const [steady, disturbed] = [await recordsRig(RULE), await recordsRig(RULE)];
    steady.feed(records);
    for (const list of lists) {
      disturbed.feed(list);
      disturbed.restart();
    }
    for (const rig of [steady, disturbed]) rig.feed([], { hasEnded: true });
    expect(disturbed.events).toEqual(steady.events);
    const live = [...steady.events.filter(({ reason }) => reason), ...disturbed.live.alarms()];
    expect(live.map(told).sort()).toEqual(plainAlarms(records));
    expect(steady.events.filter(({ reason }) => !reason)).toHaveLength(live.length);

    const file = folderWith({ 'in.jsonl': records.map(lineOf).join('\n') })('in.jsonl');
    const { ask, history } = await fileRig({ file }, RULE, READ, { sizes: { chunkRows } });
    Object.assign(history.plan, { read: READ, rule: ruleSchema.parse(RULE) });
    const { rows, count } = await ask('episodes', { all: true, take: 5000 });
    const facts = (each) => [told(each), each.kind, each.group, each.band, each.value, each.limit, each.extreme].join();
    expect(rows.map(facts).sort()).toEqual(live.map(facts).sort());
    expect((await ask('preview', { all: true })).episodes.count).toBe(count);
    for (const { kind } of rows) kinds.add(kind);
  });
  await fc.assert(property, { seed: 19, numRuns: 60 });
  expect(kinds.size).toBe(WATCHES.length);
});

async function storyOf(rule, records) {
  const rig = await recordsRig({ threshold: 30, ...rule });
  for (const record of records) {
    rig.feed([record]);
    rig.restart();
  }
  return rig.story();
}
const temps = (...values) => values.map((temp, at) => ({ at, temp }));

describe('an episode closes with the true reason', () => {
  test.each([
    [['ok', 'warm', 'critical'], [], 'up'],
    [['critical', 'warm', 'ok'], [], 'down'],
    [['a', 'warm', 'c'], [{ name: 'other', band: 'a', hold: '1h' }], 'down'],
    [['a', 'warm', 'c'], [], 'up'],
  ])('in the bands %j beside %j, it is worse going %s', async (bands, others, way) => {
    const rule = { threshold: [10, 20], bands, watch: [{ name: 'warm', band: 'warm' }, ...others] };
    const [up, down] = way === 'up' ? ['worsened', 'recovered'] : ['recovered', 'worsened'];
    expect(await storyOf(rule, temps(15, 25, 15, 5))).toEqual(['a opened 0', `a ${up} 1`, 'a opened 0', `a ${down} 1`]);
  });

  test.each([
    [{ watch: { band: 'high' } }, { threshold: 9999, watch: { band: 'high' } }, 40, 'rule_changed'],
    [{ watch: { band: 'high' } }, { threshold: 9999, watch: { band: 'high' } }, 20, 'recovered'],
    [{ watch: { above: 30, deadband: 5 } }, { watch: { above: 30 } }, 28, 'rule_changed'],
    [{ watch: { above: { pump: 30 } } }, { watch: { above: { fan: 30 } } }, 40, 'rule_changed'],
    [{ watch: { above: 30 } }, { watch: { below: 50, hold: '1h' } }, 40, 'watch_removed'],
    [{ watch: [{ name: 'a', above: 30 }] }, { watch: [{ name: 'b', above: 50 }] }, 40, 'watch_removed'],
    [{ watch: { above: 30, value: 'temp' } }, { watch: { above: 50 } }, 40, 'watch_removed'],
  ])('%j changed to %j, and then %d: %s', async (before, after, temp, reason) => {
    const rig = await recordsRig({ threshold: 30, ...before });
    rig.feed([{ at: 0, temp: 40, type: 'pump' }]);
    rig.restart();
    rig.changeRule({ threshold: 30, ...after });
    rig.feed([{ at: 1, temp, type: 'pump' }]);
    expect(rig.events.map((event) => event.reason)).toEqual([undefined, reason]);
    // Or a message would say that it was below the new limit.
    expect(rig.events[1]).toMatchObject({ limit: 30, extreme: 40 });
  });
});

describe('a reading without a group', () => {
  const flaky = (...temps) => temps.map((temp, at) => ({ at, temp, type: at % 2 === 0 ? 'freezer' : undefined }));
  const band = { threshold: 30, groups: { freezer: -15 }, watch: { name: 'w', band: 'high' } };

  test.each([band, { threshold: 30, watch: { name: 'w', above: { freezer: -15 } } }])(
    'is skipped by an episode whose limit depends on the group: %j',
    async (rule) => {
      expect((await alarmsIn(rule, flaky(-7, -7, -7, 40, -7, -20, -20))).live).toEqual(['w a 0 6 closed']);
    },
  );

  test.each([
    { ...band, keys: { a: -15 } },
    { threshold: 30, watch: { name: 'w', above: -15 } },
  ])('is judged where the limit does not: %j', async (rule) => {
    expect((await alarmsIn(rule, flaky(-7, -20, -20))).live).toEqual(['w a 0 1 closed']);
  });

  test('is judged by the common threshold if its key never has one', async () => {
    const records = [{ id: 'b', at: 0, temp: -20, type: 'freezer' }, ...temps(40, 40, 20)];
    expect((await alarmsIn(band, records)).live).toEqual(['w a 0 2 closed']);
  });
});

test.each([
  ['hum > 5 || wind > 5', { wind: 1 }, 2],
  ['hum > 5 || wind > 5', {}, 1],
  ['hum > 5 && temp > 0', {}, 1],
  ['!(hum < 5)', { hum: 1 }, 2],
])('when: %s, and then a record with %j, gives %d events', async (when, fields, count) => {
  const records = [{ hum: 9 }, fields].map((own, at) => ({ at, temp: 1, ...own }));
  expect(await storyOf({ watch: { when } }, records)).toHaveLength(count);
});

describe('silent', () => {
  const watch = { silent: '5m' };
  /** Ten minutes of the key `a`, with a reading each minute, and after each whatever `others` gives. */
  const beside = (others) =>
    Array.from({ length: 11 }, (_, minute) => minute * 60).flatMap((at) => [
      { at, stamp: at, temp: 1 },
      ...others(at).map((record) => ({ id: 'b', stamp: at, temp: 1, ...record })),
    ]);

  test.each([
    ['runs 20 minutes slow', (at) => [{ at: at - 1200 }]],
    ['runs 50 minutes fast', (at) => (at % 240 === 120 ? [{ at: at + 3000 }] : [])],
    ['says 2099', (at) => [{ at: at + 75 * 365 * 86_400 }]],
    ['cannot be read', () => [{ at: Number.NaN }]],
    [
      'is a day behind in a rejected record',
      (at) => [{ at }, { at: at - 86_400, temp: undefined }, { at, temp: undefined }],
    ],
    ['is a day ahead in a rejected record', (at) => [{ at }, { at: at + 86_400, temp: undefined }]],
  ])('a clock that %s makes no key silent', async (_, others) => {
    expect(await storyOf({ watch }, beside(others))).toEqual([]);
  });

  test('nor does a slow one whose reading is the first of all', async () => {
    const records = beside((at) => [{ at: at - 1200 }]).slice(1);
    expect(await storyOf({ watch }, records)).toEqual([]);
    expect((await alarmsIn({ threshold: 30, watch }, records.slice(0, 2))).live).toEqual(['null b -1200 1260 open']);
  });

  test('a key that stops counts at the first reading that is late enough, and says what it read last', async () => {
    const rig = await recordsRig({ threshold: 30, watch });
    rig.feed(beside((at) => (at <= 60 ? [{ at, temp: 7, type: 'pump' }] : [])));
    expect(rig.events).toMatchObject([{ id: 'plant:0:3', key: 'b', group: 'pump', value: 7, offset: 8 }]);
    expect(rig.live.alarms()).toMatchObject([{ start: EPOCH + 60_000, durationMs: 540_000 }]);
  });

  test('after a reading for which unless is true, a key may be silent', async () => {
    const records = beside((at) => (at <= 60 ? [{ at, off: at === 60 }] : []));
    expect(await storyOf({ watch: { ...watch, unless: 'off' } }, records)).toEqual([]);
  });

  test('time spent caught up counts, also over a restart', async () => {
    const rig = await recordsRig({ threshold: 30, watch });
    rig.feed([{ at: 0, temp: 1 }]);
    for (const idleMs of [1000, 299_000]) rig.feed([], { idleMs });
    rig.restart();
    expect(rig.story()).toEqual([]);
    rig.feed([], { idleMs: 1000 });
    rig.restart();
    rig.feed([{ at: 400, temp: 1 }], { idleMs: 1000 });
    expect(rig.story()).toEqual(['a opened 300', 'a recovered 400']);
  });

  test('after partitions were added, only a key that has not gone on elsewhere is silent', async () => {
    const rig = await recordsRig({
      threshold: 30,
      watch: [
        { name: 'silent', ...watch },
        { name: 'hot', above: 30 },
      ],
    });
    rig.feed([
      { id: 'moved', at: 0, temp: 40 },
      { id: 'dead', at: 0, temp: 1 },
    ]);
    rig.restart(2);
    rig.feed(beside(() => []));
    rig.feed([], {
      moved: [
        ['moved', EPOCH + 60_000],
        ['a', EPOCH],
      ],
      isSettled: true,
    });
    expect(rig.story()).toEqual(['moved opened 0', 'moved moved 0', 'dead opened 600']);
  });
});

test.each([
  [{}, 'Say what to watch for'],
  [{ above: 1, below: 0 }, 'Give below a watch of its own'],
  [{ silent: '5m', hold: '1m' }, 'A watch with silent has no hold'],
  [{ silent: '0s' }, 'longer than 0s'],
  [{ band: ['low', 'high'] }, 'Choose neighbouring bands'],
  [[{ above: 1 }], 'a name of its own'],
  [[1, 2].map((above) => ({ name: 'a', above })), 'a name of its own'],
  [Array.from({ length: 33 }, (_, above) => ({ name: `w${above}`, above })), 'at most 32'],
])('the watch %j is refused', (watch, message) => {
  expect(() => ruleSchema.parse({ threshold: [1, 2], watch })).toThrow(message);
});

test('a draft is told what is wrong with its watches', async () => {
  const file = folderWith({ 'in.jsonl': lineOf({ at: 0, temp: 1 }) })('in.jsonl');
  const { ask } = await fileRig({ file }, { threshold: 30, watch: [{ name: 'a', above: 1 }] }, READ);
  await expect(ask('preview', { watch: { above: 2 } })).rejects.toThrow('Send a list');
  await expect(ask('preview', { watch: [{ name: 'a', when: 'temp >' }] })).rejects.toThrow(
    /watch\[0].when: At character/,
  );
  await expect(ask('preview', { watch: [{ name: 'a', above: { pump: 1 } }] })).rejects.toThrow('Give read.group');
});
