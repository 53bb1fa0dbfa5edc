import { join } from 'node:path';
import { counted, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { expectSame, linesIn } from './files.rig.ts';
import { FIRST_RULE, Trades, tradesPipeline } from './trades.rig.ts';
import { bandOf, outcomeOf, readingsOf, revisionIndexOf, tally } from './trades-by-hand.rig.ts';

const PARTITIONS = 4;
/** The rows that the cache of the past keeps together. */
const CHUNK_ROWS = 60_000;

/** Each change, and the whole rule that it must give. */
const CHANGES = [
  {
    change: { groupChanges: { bonds: 3, constructor: 0, '': 2 } },
    rule: { ...FIRST_RULE, groups: { bonds: 3, crypto: 8, constructor: 0, '': 2 } },
  },
  {
    change: { threshold: 6, equal: 'high', groupChanges: { crypto: null, Öl: 9 } },
    rule: { ...FIRST_RULE, threshold: 6, equal: 'high', groups: { bonds: 3, constructor: 0, '': 2, Öl: 9 } },
  },
  {
    change: { groups: { '<b>': 7, 7: 1 }, keys: { S4: 2 } },
    rule: { threshold: 6, equal: 'high', groups: { '<b>': 7, 7: 1 }, keys: { S4: 2 } },
  },
];
const RULES = [FIRST_RULE, ...CHANGES.map(({ rule }) => rule)];

async function setUp(rig, sinkOf = (output) => ({ kafka: rig.name(output) })) {
  const [name, topic] = [rig.name('trades'), await rig.topic('in', PARTITIONS)];
  const file = rig.file('trades.yaml', JSON.stringify(tradesPipeline(name, topic, sinkOf)));
  const trades = new Trades();
  const send = (count) => rig.judge.send(topic, trades.take(count), 'lz4');
  return {
    name,
    topic,
    trades,
    send,
    start: () => rig.start(['run', file, '--workers', 1]),
    readings: async () => readingsOf(await rig.judge.read(topic)),
    output: (output) => rig.judge.read(output === 'rejected' ? `${name}.rejected` : rig.name(output)),
    /** Does `action` while `count` trades arrive, once `app` has committed the first of them. */
    async during(app, count, action) {
      const before = trades.count;
      const sending = (async () => {
        while (trades.count < before + count) await send(count / 20);
      })();
      await Promise.all([sending, app.waitFor(counted(before + 1)).then(action)]);
    },
  };
}

/** Checks the status and the totals of the past by the cut-overs, and gives what each output must hold. */
async function expectCounts(app, readings) {
  const status = await app.waitFor(counted(readings.length));
  const revisions = await app.revisions();
  const judged = new Set(readings.map((reading) => revisionIndexOf(reading, revisions)));
  expect([...judged].sort()).toEqual(revisions.map((_, index) => index));

  const ruleOf = (reading) => RULES[revisionIndexOf(reading, revisions)];
  const { outputs, totals, written, noOutput } = outcomeOf(readings, ruleOf);
  expect(Math.min(noOutput, ...Object.values(written))).toBeGreaterThan(100);
  expect(status).toMatchObject({ totals, written, noOutput, reasons: tally(readings, 'reason') });
  expect(await app.call('POST', 'totals', { all: true })).toMatchObject(totals);
  const bonds = readings.filter(({ group }) => group === 'bonds');
  const { bands } = await app.call('POST', 'totals', { all: true, group: 'bonds' });
  expect(bands).toEqual(outcomeOf(bonds, ruleOf).totals.bands);
  return outputs;
}

/** `readings` are those of `window`, and `rule` is what `change` makes of `current`. */
async function expectPreview(app, window, readings, current, { change, rule }) {
  const [drafted, unchanged] = [rule, current].map((it) => outcomeOf(readings, () => it));
  const changed = readings.filter((reading) => bandOf(reading, rule) !== bandOf(reading, current));
  expect(await app.call('POST', 'preview', { ...window, ...change }), JSON.stringify(window)).toMatchObject({
    ...drafted.totals,
    outputs: drafted.written,
    noOutput: drafted.noOutput,
    changed: changed.length,
    current: { bands: unchanged.totals.bands, outputs: unchanged.written, noOutput: unchanged.noOutput },
  });

  const byKey = tally(changed, 'key');
  const most = Object.values(byKey).sort((a, b) => b - a);
  const { rows, total } = await app.call('POST', 'moved-keys', { ...window, ...change, take: 5 });
  expect({ total, most: rows.map((row) => row.changed) }).toEqual({ total: most.length, most: most.slice(0, 5) });
  expect(rows).toEqual(rows.map(({ key }) => ({ key, changed: byKey[key] })));
}

test('through kills, rebalances and rule changes on two instances, outputs and previews are as worked out by hand', async ({
  rig,
}) => {
  const { topic, send, during, start, ...read } = await setUp(rig);
  const count = 20_000;
  const sharing = (workers) => (status) =>
    status.workers.filter(({ partitions }) => partitions.length === PARTITIONS / workers).length === workers;
  await send(count);
  const first = await start();
  const second = await start();

  await during(second, count, () => second.waitFor(sharing(2)));
  await during(first, count, () => first.restart());
  // What this leaves in the cache must later be continued, after a crash.
  await expectPreview(second, { all: true }, await read.readings(), FIRST_RULE, CHANGES[0]);
  await during(second, count, () => second.putRule(CHANGES[0].change));
  await during(second, count, () => second.kill());
  await first.waitFor(sharing(1));
  await during(first, count, () => first.putRule(CHANGES[1].change));
  await during(first, count, () => second.restart());
  await second.waitFor(sharing(2));
  await during(first, count, () => first.putRule(CHANGES[2].change).then(() => first.restart()));
  await second.waitFor(({ inForce }) => inForce === RULES.length);
  await send(count);

  const readings = await read.readings();
  const ends = await rig.judge.endOffsets(topic);
  expect(ends[0]).toBeGreaterThan(2 * CHUNK_ROWS);
  const outputs = await expectCounts(second, readings);
  const lineOf = (partition, text, reason = '') => `${partition} ${text} ${reason}`;
  const reasonIn = (headers) => headers.find(([name]) => name === 'sidestream.reason')?.[1];
  for (const [output, expected] of Object.entries(outputs)) {
    expectSame(
      (await read.output(output)).map(({ partition, value, headers }) => lineOf(partition, value, reasonIn(headers))),
      expected.map(({ partition, text, reason }) => lineOf(partition, text, reason)),
      output,
    );
  }

  const current = RULES.at(-1);
  const draft = {
    change: { groupChanges: { crypto: 2, '': 9, 7: null } },
    rule: { ...current, groups: { '<b>': 7, crypto: 2, '': 9 } },
  };
  // The first instance has read no history yet, so it must look back for the previous trades of this window.
  const newest = readings.filter(({ partition, offset }) => offset >= ends[partition] - 1000);
  await expectPreview(first, { last: 1000 * PARTITIONS }, newest, current, draft);
  await expectCounts(first, readings);
  await expectPreview(second, { all: true }, readings, current, draft);
  for (const group of ['crypto', 'constructor', '7', '']) {
    const own = readings.filter((reading) => reading.group === group);
    await expectPreview(second, { all: true, group }, own, current, draft);
  }
  const { rows } = await second.call('POST', 'groups', { all: true });
  expect(Object.fromEntries(rows.map(({ group, count }) => [group, count]))).toEqual(tally(readings, 'group'));
});

test('through kills and a rule change, files hold what is worked out by hand', async ({ rig }) => {
  const { name, send, during, start, ...read } = await setUp(rig, (output) => ({ file: `${output}.jsonl` }));
  const count = 8000;
  await send(count);
  const app = await start();
  await during(app, count, () => app.restart());
  await during(app, count, () => app.putRule(CHANGES[0].change).then(() => app.restart()));
  await during(app, count, () => app.restart());

  const readings = await read.readings();
  const { rejected, ...outputs } = await expectCounts(app, readings);
  await app.stop();
  const partitions = new Map(readings.map(({ text, partition }) => [text, partition]));
  const byPartition = (lines) => lines.sort((a, b) => partitions.get(a) - partitions.get(b));
  const textsOf = (expected) => expected.map(({ text }) => text);
  for (const [output, expected] of Object.entries(outputs))
    expectSame(byPartition(linesIn(join(rig.folder, `${output}.jsonl`))), textsOf(expected), output);
  const records = linesIn(join(rig.folder, `${name}.rejected.jsonl`)).map((line) => JSON.parse(line).record);
  expectSame(byPartition(records), textsOf(rejected));
});

test('a partition whose offset was moved back begins anew, and its trades are not all late', async ({ rig }) => {
  const { name, topic, trades, send, start, output } = await setUp(rig);
  const movedTo = 1000;
  await send(10_000);
  const app = await start();
  await app.waitFor(counted(trades.count));
  await app.stop();
  const delivered = (await rig.judge.read(topic)).filter(({ partition }) => partition === 0);
  const again = delivered.length - movedTo;
  await rig.judge.resetOffset(`sidestream.${name}`, topic, 0, movedTo);
  await (await app.restart()).waitFor(counted(trades.count + again));
  // What was forgotten must not come back from the state topic.
  await app.kill();
  await send(10_000);
  await (await app.restart()).waitFor(counted(trades.count + again));

  const source = await rig.judge.read(topic);
  const fromThere = source.filter(({ partition, offset }) => partition > 0 || offset >= movedTo);
  const { outputs } = outcomeOf([...readingsOf(delivered), ...readingsOf(fromThere)], () => FIRST_RULE);
  for (const side of ['late', 'moved']) {
    const expected = outputs[side].map(({ text }) => text);
    expectSame(valuesOf(await output(side)), expected, side);
  }
});
