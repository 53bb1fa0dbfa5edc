import { expect, test } from 'vitest';
import { EPOCH } from '../watch.rig.ts';
import { alarmsIn, recordsRig } from './kinds.rig.ts';

const [PERIOD, HALF, END] = [30, 5400, 10_800];
const rule = {
  threshold: 30,
  watch: [
    { name: 'warm', above: 30, hold: '5m' },
    { name: 'stuck', stuck: '10m' },
    { name: 'dead', silent: '5m' },
  ],
};
/** The second spans the moment at which some clocks change, and the last goes on. */
const FAULTS = [
  [1800, 3000],
  [HALF - 600, HALF + 600],
  [END - 1200, END],
];

const asSent = (number) => (number - EPOCH) / 1000;
/** What each kind of device gives as its time, in seconds, at the true one. */
const CLOCKS = {
  good: (at) => at,
  missing: () => Number.NaN,
  zero: () => asSent(0),
  frozen: () => -86_400,
  freezing: (at) => Math.min(at, HALF),
  seconds: (at) => asSent(500_000 + at),
  milliseconds: (at) => asSent((500_000 + at) * 1000),
  minutes: (at) => at - (at % 60),
  hours: (at) => at - (at % 3600),
  fast: (at) => at + 7200,
  slow: (at) => at - 7200,
  forward: (at) => (at < HALF ? at : at + 7200),
  nudged: (at) => (at < HALF ? at : at + 1500),
  blip: (at) => (at === HALF ? at + 7200 : at),
  back: (at) => (at < HALF ? at : at - 7200),
  mended: (at) => (at < HALF ? asSent(0) : at),
};
const ALL = Object.keys(CLOCKS);
const UNSET = ['milliseconds', 'seconds', 'missing', 'zero', 'frozen'];
const OWN_TIMED = ['fast', 'slow', 'forward', 'nudged', 'back'];

/** Of each kind a healthy device with a short peak, and one for each watch. `spares` more have a good clock. */
function recordsOf(kinds, spares, isBackfill) {
  const roles = ['healthy', 'warm', 'stuck', 'dead'];
  const devices = [
    ...kinds.flatMap((kind) => roles.map((role) => [kind, role])),
    ...Array.from({ length: spares }, (_, number) => ['good', `spare${number}`]),
  ];
  const records = [];
  for (let at = 0; at < END; at += PERIOD) {
    const isFaulty = FAULTS.some(([from, to]) => at >= from && at < to);
    for (const [kind, role] of devices) {
      if (isFaulty && role === 'dead') continue;
      const isWarm = role === 'healthy' ? Math.abs(at - HALF) <= PERIOD : isFaulty && role === 'warm';
      const temp = isFaulty && role === 'stuck' ? 9 : (isWarm ? 40 : 20) + ((at / PERIOD) % 5);
      const stamp = isBackfill ? END + records.length / 10_000 : at + 0.2;
      records.push({ id: `${kind}-${role}`, at: CLOCKS[kind](at), stamp, temp });
    }
  }
  return records;
}

/** What is wrong with some alarms: each fault has one, about as long as it, and no other has any. */
function flawsOf(alarms, kinds) {
  const isNear = (one, other) => Math.abs(one - other) <= 3 * PERIOD;
  const left = alarms
    .map((alarm) => alarm.split(' '))
    .sort((one, other) => +(one[4] === 'open') - +(other[4] === 'open'));
  const missed = kinds.flatMap((kind) =>
    ['warm', 'stuck', 'dead'].flatMap((role) =>
      FAULTS.flatMap(([from, to]) => {
        const found = left.findIndex(
          ([watch, key, start, duration, state]) =>
            `${watch} ${key} ${state}` === `${role} ${kind}-${role} ${to === END ? 'open' : 'closed'}` &&
            isNear(duration, to - from) &&
            (OWN_TIMED.includes(kind) || isNear(start, from)),
        );
        if (found >= 0) left.splice(found, 1);
        return found < 0 ? `missed ${kind}-${role} ${from}` : [];
      }),
    ),
  );
  return [...missed, ...left.map((alarm) => alarm.join(' '))];
}

test.each([
  ['live', ALL, 4, false],
  ['in a backfill', ALL, 4, true],
  ['in a backfill that begins with a fast clock', ['fast', 'missing', 'good'], 4, true],
  ['in a backfill that begins with an uptime', ['milliseconds', 'good'], 0, true],
  ['in a backfill where most have no time', ['forward', 'missing', 'zero', 'good'], 2, true],
  ['in a backfill where a clock is set forward beside fast ones', ['fast', 'forward', 'good'], 1, true],
  ['live, with no good clock among them', UNSET, 0, false],
  ['live, with whole minutes alone', ['minutes'], 0, false],
])('devices with all kinds of clock have just their true alarms: %s', async (_, kinds, spares, isBackfill) => {
  const { live } = await alarmsIn(rule, recordsOf(kinds, spares, isBackfill), { batchSize: 1500, chunkRows: 4500 });
  expect(flawsOf(live, kinds)).toEqual([]);
});

test.each([1, 2, 7, 59, 61, 333, 2000])('wherever the fetches of a backfill end: %d readings each', async (size) => {
  for (const kinds of [ALL, ['fast', 'missing', 'good'], ['slow', 'zero', 'forward', 'good']]) {
    const [rig, records] = [await recordsRig(rule), recordsOf(kinds, 4, true)];
    for (let at = 0; at < records.length; at += size) rig.feed(records.slice(at, at + size));
    expect(flawsOf(rig.alarms(), kinds)).toEqual([]);
  }
});

test.each([1, 3, 11, 50])('a leap has the same alarms with restarts and chunks of %d readings', async (size) => {
  const kinds = ['good', 'forward', 'blip'];
  const records = recordsOf(kinds, 1, true).filter(({ stamp }) => Math.abs(stamp - END - 0.22) < 0.04);
  const { live } = await alarmsIn(rule, records, { batchSize: size, chunkRows: size });
  expect(live.map((alarm) => alarm.split(' ', 2).join(' '))).toEqual(
    ['dead', 'stuck', 'warm'].flatMap((role) => kinds.toSorted().map((kind) => `${role} ${kind}-${role}`)),
  );
  expect(live).toEqual((await alarmsIn(rule, records, { batchSize: 1000 })).live);
});

test('live, the stamps show at once that a clock was set forward', async () => {
  const kinds = ['good', 'nudged'];
  const rig = await recordsRig(rule);
  for (const record of recordsOf(kinds, 0, false)) {
    rig.feed([record]);
    expect(rig.live.holding()).toEqual([]);
  }
  expect(flawsOf(rig.alarms(), kinds)).toEqual([]);
});

test.each([false, true])('the last hour has the open alarms beside a fast clock; backfill: %s', async (isBackfill) => {
  const kinds = ['fast', 'good', 'milliseconds', 'missing'];
  const { ask } = await alarmsIn(rule, recordsOf(kinds, 4, isBackfill), { batchSize: 1500 });
  const { rows } = await ask('episodes', { spanMs: 3_600_000 });
  const named = rows
    .filter(({ key, open }) => open || !key.startsWith('fast'))
    .map(({ watch, key }) => `${watch} ${key}`);
  expect(named.sort()).toEqual(
    ['dead', 'stuck', 'warm'].flatMap((role) => kinds.map((kind) => `${role} ${kind}-${role}`)),
  );
});

test('only keys that have stopped are quiet, whatever their clocks', async () => {
  const { ask } = await alarmsIn(rule, recordsOf(ALL, 4, false), { batchSize: 1500 });
  const present = { alarms: { keys: [], states: [], groups: [] }, idleMs: 0 };
  const { groups } = await ask('tiles', { all: true, quietMs: 600_000 }, { present });
  const quiet = groups.flatMap(({ tiles }) => tiles).filter(({ state }) => state === 'quiet');
  // A fast clock's last time still lies ahead.
  const expected = ALL.filter((kind) => !['fast', 'forward', 'nudged'].includes(kind)).map((kind) => `${kind}-dead`);
  expect(quiet.map(({ key }) => key).sort()).toEqual(expected.sort());
});

test('tiles say how far slow clocks are behind, but not of a file that is grouped by key', async () => {
  const present = { alarms: { keys: [], states: [], groups: [] }, idleMs: 0 };
  const slowKeysIn = async (records) => {
    const { ask } = await alarmsIn({ ...rule, watch: rule.watch.slice(0, 1) }, records, { batchSize: 1500 });
    return (await ask('tiles', { all: true }, { present })).slowKeys.sort();
  };
  const records = recordsOf(['good', 'slow'], 4, false);
  const inFile = records.map((record) => ({ ...record, type: 'pump' }));
  const expected = ['dead', 'healthy', 'stuck', 'warm'].map((role) => [`slow-${role}`, 7_200_000]);
  expect([await slowKeysIn(records), await slowKeysIn(inFile)]).toEqual([expected, expected]);
  expect(await slowKeysIn(inFile.toSorted((one, other) => one.id.localeCompare(other.id)))).toEqual([]);
});
