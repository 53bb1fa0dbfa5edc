import { describe, expect, test } from 'vitest';
import { EPOCH } from '../watch.rig.ts';
import { alarmsIn, recordsRig, told } from './kinds.rig.ts';

const watch = [
  { name: 'warm', above: 30, hold: '20s' },
  { name: 'silent', silent: '45s' },
  { name: 'stuck', stuck: '2m' },
];
const rule = { threshold: 30, watch };
const YEAR_1970 = -EPOCH / 1000;
const WEEK = 7 * 86_400;

const ticks = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);
/** The key `a` every 5 s, and after each the key `b` with the fields that `of` gives. */
const beside = (of, from = 0, to = 40) =>
  ticks(from, to).flatMap((tick) => [
    { at: tick * 5, stamp: tick * 5, temp: tick % 7 },
    { id: 'b', stamp: tick * 5, temp: (tick >> 1) % 7, ...of(tick) },
  ]);
const backfilled = (records) => records.map((record, row) => ({ ...record, stamp: WEEK + row / 100 }));
const uptime = (tick) => ({ at: YEAR_1970 + (tick + 1) * 5 });
const BAD = [
  ['is absent', () => ({ at: Number.NaN })],
  ['is always 0', () => ({ at: YEAR_1970 })],
  ['froze a week ago', () => ({ at: -WEEK })],
  ['is an uptime', uptime],
];

/** Too warm from 200 s to 250 s, and stuck from 300 s on. */
const tempAt = (tick) => (tick >= 60 ? 9 : tick >= 40 && tick < 50 ? 40 + (tick % 2) : tick % 7);
const alarms = ['stuck b 300 195 open', 'warm b 200 50 closed'];

describe.each(BAD)('a key whose time %s', (_, of) => {
  const records = beside((tick) => ({ ...of(tick), temp: tempAt(tick) }), 0, 100);

  test('raises its alarms at the right times, also in a backfill', async () => {
    expect((await alarmsIn(rule, records)).live).toEqual(alarms);
    expect((await alarmsIn(rule, backfilled(records))).live).toEqual(alarms);
  });

  test.each([70, 1000])(
    'has them in a range of time and in a view of its own, with chunks of %d',
    async (chunkRows) => {
      const { ask, covered } = await alarmsIn(rule, backfilled(records), { chunkRows });
      expect(covered).toMatchObject({ from: EPOCH, to: EPOCH + 495_000 });
      const range = { spanMs: 450_000, only: ['b'] };
      expect((await ask('episodes', range)).rows.map(told).sort()).toEqual(alarms);
      expect((await ask('keys', range)).rows).toMatchObject([{ key: 'b', count: 91, lastSeen: EPOCH + 495_000 }]);
    },
  );

  test('has an alarm that begins now, though it was too warm from its first reading', async () => {
    const [alarm, ...others] = (
      await alarmsIn(
        rule,
        beside((tick) => ({ ...of(tick), temp: 40 + tick })),
      )
    ).live;
    const [start, duration] = alarm.split(' ').slice(2, 4).map(Number);
    expect([others, start >= 0 && start <= 130, start + duration]).toEqual([[], true, 195]);
  });

  test('is named, over a restart and until it recovers', async () => {
    const rig = await recordsRig(rule);
    rig.feed(beside(of));
    expect(rig.live.badClocks(0)).toEqual({ count: 1, keys: ['b'] });
    rig.restart();
    expect(rig.live.badClocks(0)).toEqual({ count: 1, keys: ['b'] });
    rig.feed(beside((tick) => ({ at: tick * 5 }), 40, 43));
    expect([rig.live.badClocks(0), rig.events]).toEqual([undefined, []]);
  });
});

test.each(BAD.slice(0, 3))('a key whose time %s goes by the stamps once the others have stopped', async (_, of) => {
  const own = ticks(0, 100).map((tick) => ({ id: 'b', stamp: tick * 5, temp: tempAt(tick), ...of(tick) }));
  const records = [{ at: -WEEK, stamp: -WEEK, temp: 1 }, ...own];
  expect((await alarmsIn({ ...rule, watch: [watch[0], watch[2]] }, records)).live).toEqual(alarms);
});

test('a lone key whose time freezes goes by the stamps', async () => {
  const records = ticks(0, 100).map((tick) => ({
    at: Math.min(tick, 10) * 5,
    stamp: tick * 5,
    temp: tick < 60 ? tick % 7 : 40 + tick,
  }));
  for (const chunkRows of [3, 1000])
    expect((await alarmsIn(rule, records, { chunkRows })).live).toEqual(['warm a 300 195 open']);
});

test('where all clocks have frozen, only a key that stops is silent', async () => {
  const records = ticks(0, 100).flatMap((tick) =>
    ['a', 'b', 'c'].slice(0, tick < 60 ? 3 : 2).map((id) => ({ id, at: -WEEK, stamp: tick * 5, temp: tick % 7 })),
  );
  expect((await alarmsIn(rule, records)).live).toEqual(['silent c 295 200 open']);
});

test.each([
  [60, 55, 2],
  [60, 59, 2],
  [60, 45, 30],
  [3600, 3595, 2],
  [3600, 3580, 30],
])('times in steps of %d s raise no alarm when they turn just after second %d', async (unit, from, period) => {
  const short = [{ name: 'silent', silent: '60s' }, watch[0]];
  for (const ids of ['abc', 'bcg']) {
    const records = ticks(0, 30).flatMap((tick) => {
      const stamp = from + tick * period;
      const temp = tick < 2 && period < 10 ? 40 : 1;
      return [...ids].map((id) => ({ id, stamp, at: id === 'g' ? stamp : stamp - (stamp % unit), temp }));
    });
    expect((await alarmsIn({ ...rule, watch: short }, records)).live).toEqual([]);
  }
});

test('times in whole hours lose nothing of a hold', async () => {
  const records = ticks(0, 180).map((minute) => ({
    at: (minute - (minute % 60)) * 60,
    stamp: minute * 60,
    temp: minute < 30 ? 1 : 40,
  }));
  expect((await alarmsIn({ ...rule, watch: [watch[0]] }, records)).live).toEqual([`warm a 1800 ${149 * 60} open`]);
});

test.each([
  ['from its start', uptime],
  ['with rejected records', (tick) => ({ ...uptime(tick), ...(tick % 9 === 8 && { temp: undefined }) })],
  ['over a reboot', (tick) => uptime(tick < 20 ? tick + 500 : tick - 20)],
  ['until its clock is set', (tick) => (tick < 30 ? uptime(tick) : { at: tick * 5 })],
])('an uptime that is read as a time raises no alarm and sets no start, %s', async (_, of) => {
  expect(await alarmsIn(rule, beside(of))).toMatchObject({ live: [], covered: { from: EPOCH } });
});

test('a key that follows all of another, decades earlier, has its gaps', async () => {
  const early = [0, 5, 105, 110].map((at, temp) => ({ id: 'b', at: at - 1e9, temp }));
  const records = [{ at: 0, temp: 1 }, { at: 1, temp: 2 }, ...early];
  expect((await alarmsIn(rule, records)).live).toEqual([`silent b ${5 - 1e9} 100 closed`]);
});

test('a bad clock is no longer named once its key has sent nothing for a day', async () => {
  const rig = await recordsRig(rule);
  rig.feed(beside(() => ({ at: 0 })));
  expect(rig.live.badClocks(0)).toBeDefined();
  rig.feed([{ at: 90_000, stamp: 90_000, temp: 1 }]);
  expect(rig.live.badClocks(0)).toBeUndefined();
});

test.each([
  ['a backfill with dates', watch, (tick) => [{ at: 0, stamp: 200 + tick / 100 }]],
  ['times in whole minutes', watch, (tick) => beside(() => ({ at: tick * 5 - ((tick * 5) % 60) }), tick, tick + 1)],
  ['watches that need no time', [{ name: 'warm', above: 30 }], (tick) => beside(() => ({ at: 0 }), tick, tick + 1)],
])('nothing is said of %s', async (_, watch, recordsAt) => {
  const rig = await recordsRig({ threshold: 30, watch });
  rig.feed(
    ticks(0, 40)
      .flatMap(recordsAt)
      .map((record) => ({ temp: 1, ...record })),
  );
  expect(rig.live.badClocks(0)).toBeUndefined();
});

const minutesOf = (from, to) =>
  ticks(from, to)
    .map((minute) => `a${minute} b${minute}`)
    .join(' ');
/** Such as `a0 b1! n`: a key, its time in minutes or none, and whether it is too warm or rejected. */
const typed = (text) =>
  text.split(' ').map((word, row) => {
    const [, id, minutes, isWarm, isRejected] = word.match(/(\D)(\d*)(!?)(\??)/);
    return {
      id,
      at: minutes ? minutes * 60 : Number.NaN,
      temp: isRejected ? Number.NaN : (isWarm ? 40 : 0) + row / 100,
    };
  });

test.each([
  ['one time is hours ahead', 'a0 b0 a1 b1 a2! b2 a183! b3 a4! b4 a5 b5', []],
  ['one time is minutes ahead', 'a0 b0 a1! b1 a32! b2 a3 b3 a4 b4', []],
  ['the others reach a wrong time later', `a0 b0 a1! b1 a12! b2 ${minutesOf(3, 20)}`, []],
  ['a rejected record is wrong once', `a0 b0 a1 b1 a12? b2 ${minutesOf(3, 20)}`, []],
  ['a clock is set forward at a rejected record', 'a0 b0 a1 b1 a32? b2 a33 b3 a34 b4 a35 b5 a36 b6', []],
  ['a key that sends seldom has no time', 'a0 n a1 a2 n a3 a4 n a5 a6 n a7 a8 n a9 a10 n', []],
  ['the last reading is the first of a fast clock', 'a0 b0 c0 d0 e0 f0 g0 h0 i0 j0 z180', []],
  [
    'a clock in whole hours turns during a gap',
    'a0 h0 a1 h0 a2 h0 a3 h0 a4 h0 a70 h60 a71 h60 a72 h60',
    ['silent a 240 3960 closed', 'silent h 240 3960 closed'],
  ],
])('a backfill in which %s has just its true alarms', async (_, text, expected) => {
  const minutes = [
    { name: 'warm', above: 30, hold: '10m' },
    { name: 'silent', silent: '5m' },
  ];
  const { live } = await alarmsIn({ ...rule, watch: minutes }, backfilled(typed(text)), { batchSize: 100 });
  expect(live).toEqual(expected);
});

test.each([
  ['a slow clock comes first, and is heard seldom', (tick) => tick >= 3, 6, []],
  ['only a slow clock goes on', (tick) => tick <= 20, 1, ['silent a 100 95 open']],
  ['only a slow clock goes on for a while', (tick) => tick <= 10 || tick >= 30, 1, ['silent a 50 100 closed']],
])('silences are true where %s', async (_, sends, every, expected) => {
  const records = beside((tick) => ({ at: tick * 5 - 10_800 })).filter(({ id, stamp }) =>
    id === 'b' ? stamp % (5 * every) === 0 : sends(stamp / 5),
  );
  const { live } = await alarmsIn({ ...rule, watch: [watch[1]] }, records);
  expect(live).toEqual(expected);
});

test.each([
  ['is set forward', 'ab', (id, at) => (id === 'a' && at >= 28 ? 1800 : 0)],
  ['is set forward, alone', 'a', (_, at) => (at >= 28 ? 1800 : 0)],
  ['is set forward with all others', 'ab', (_, at) => (at >= 28 ? 1800 : 0)],
  ['is wrong once', 'ab', (id, at) => (id === 'a' && at === 28 ? 1800 : 0)],
])('live, a clock that %s raises no alarm', async (_, ids, leadOf) => {
  const watch = [
    { name: 'warm', above: 30, hold: '5m' },
    { name: 'silent', silent: '10m' },
  ];
  for (const atLeap of [40, Number.NaN]) {
    const records = ticks(0, 15).flatMap((tick) =>
      [...ids].map((id) => ({
        id,
        stamp: tick * 4,
        at: tick * 4 + leadOf(id, tick * 4),
        temp: tick === 7 ? atLeap : 40,
      })),
    );
    const rig = await recordsRig({ ...rule, watch });
    for (const record of records) rig.feed([record], { idleMs: 4000 });
    expect([rig.alarms(), (await alarmsIn({ ...rule, watch }, records)).live]).toEqual([[], []]);
  }
});

describe('in a backfill', () => {
  /** Eight keys every 5 s. `timeOf` gives a key's time, or nothing where it sends none. */
  const silencesOf = async (timeOf) => {
    const records = ticks(0, 100)
      .flatMap((tick) => [...'abcdefgh'].map((id) => ({ id, at: timeOf(id, tick * 5), temp: 1 })))
      .filter(({ at }) => at !== undefined);
    return (await alarmsIn({ ...rule, watch: [watch[1]] }, backfilled(records), { batchSize: 97 })).live;
  };

  test.each([
    ['is fast from its first reading', (id, at) => (id === 'c' ? (at < 50 ? undefined : at + 7200) : at)],
    ['is fast by just under the silence', (id, at) => (id === 'c' && at < 50 ? undefined : id === 'c' ? at + 44 : at)],
    ['is one of three in a row that are fast', (id, at) => ('cde'.includes(id) ? at + 3000 : at)],
  ])('a clock that %s silences no key, and hides no silence', async (_, timeOf) => {
    const live = await silencesOf((id, at) => (id === 'h' && at > 300 ? undefined : timeOf(id, at)));
    expect(live).toEqual(['silent h 300 195 open']);
  });

  test('a clock that is set forward silences no other key', async () => {
    const live = await silencesOf((id, at) => (id === 'c' && at >= 100 ? at + 1800 : at));
    expect(live.filter((alarm) => !alarm.startsWith('silent c'))).toEqual([]);
  });

  test.each([1, 2, 3, 5, 97])('a fast clock that ends a fetch of %d readings changes no event', async (size) => {
    const timeOf = (id, at) => (id === 'c' ? at + 7200 : id === 'd' && at >= 100 ? at + 1800 : at);
    const records = backfilled(
      ticks(0, 100).flatMap((tick) =>
        [...(tick <= 60 ? 'cabdh' : 'abd')].map((id) => ({ id, at: timeOf(id, tick * 5), temp: 1 })),
      ),
    );
    const rig = await recordsRig({ ...rule, watch: [watch[1]] });
    for (let at = 0; at < records.length; at += size) {
      rig.feed(records.slice(at, at + size));
      rig.restart();
    }
    expect(rig.story().filter((event) => !event.startsWith('d '))).toEqual(['c opened 45', 'h opened 45']);
  });

  test.each(['a', 'new'])('a leap of the key %s that nothing follows is a gap after 3 seconds', async (id) => {
    const rig = await recordsRig({ ...rule, watch: [watch[1]] });
    rig.feed(backfilled([...[...'abc'].map((id) => ({ id, at: 0, temp: 1 })), { id, at: 600, temp: 1 }]));
    const silentKeys = () => rig.live.alarms().map(({ key, durationMs }) => `${key} ${durationMs / 1000}`);
    for (const _ of ticks(0, 3)) rig.feed([], { idleMs: 1000 });
    expect(silentKeys()).toEqual([]);
    rig.restart();
    rig.feed([], { idleMs: 1000 });
    expect(silentKeys().slice(-2)).toEqual(['b 600', 'c 600']);
  });

  test('a leap that nothing follows lengthens its own episode after 3 seconds, at its own offset', async () => {
    const rig = await recordsRig({ ...rule, watch: [{ ...watch[0], hold: '5m', unless: 'door' }] });
    rig.feed(
      backfilled(typed('a0! b0 a1! b1 a2! b2 a30! b31!').map((record) => ({ ...record, door: record.id === 'b' }))),
    );
    for (const _ of ticks(0, 2)) rig.feed([], { idleMs: 1000 });
    rig.restart();
    expect([rig.events, rig.live.holding()]).toEqual([[], [0]]);
    rig.feed([], { idleMs: 1000 });
    expect(rig.events).toMatchObject([{ id: 'plant:0:0:warm', offset: 6, durationMs: 1_800_000 }]);
    expect(rig.live.holding()).toEqual([]);
  });

  test('a key that has come from another partition is known by its time while it is held', async () => {
    const rig = await recordsRig(rule);
    rig.feed(backfilled(typed('a0 b0 a1 b1 a2 b2 a30 c31')));
    rig.restart();
    const minutes = rig.live.newestTimes()[0][1].map(([key, time]) => `${key}${(time - EPOCH) / 60_000}`);
    expect([rig.live.holding(), minutes.sort()]).toEqual([[0], ['a30', 'b2', 'c31']]);
  });

  test('a gap of all keys counts once for each, though one then sends what it had kept', async () => {
    const live = await silencesOf((id, at) => (at < 100 || (id === 'b' && at === 100) ? at : at + 600));
    expect(live.filter((alarm) => !alarm.startsWith('silent b'))).toEqual(
      [...'acdefgh'].map((id) => `silent ${id} 95 605 closed`),
    );
  });
});
