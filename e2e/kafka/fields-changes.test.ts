import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

test('a changed expression begins its previous values anew, and windows agree', async ({ rig }) => {
  const source = rig.file('in.csv', 'id,b\na,450\na,460\n');
  const fileWith = (scaled) => {
    const read = { key: 'id', compute: { scaled, rise: 'scaled - previous(scaled)' }, value: 'rise' };
    const outputs = { all: { takes: ['low', 'high'], shape: '{rise}', to: [{ file: 'out' }] } };
    return rig.file(
      'p.yaml',
      JSON.stringify({ source: { file: source, follow: true }, read, rule: { threshold: 5 }, outputs }),
    );
  };
  const first = await rig.start(['run', fileWith('b'), '--state', 'state']);
  await first.waitFor(({ totals }) => totals.in === 2);
  await first.stop();

  appendFileSync(source, 'a,470\na,471\n');
  const app = await rig.start(['run', fileWith('b * 1000'), '--state', 'state', '--resume']);
  const { totals } = await app.waitFor(({ totals }) => totals.in === 4);
  expect(readFileSync(join(rig.folder, 'out'), 'utf8')).toBe('0\n10\n0\n1000\n');
  expect(await app.call('POST', 'preview', { all: true })).toMatchObject({
    ...totals,
    covered: { firsts: 2, underFormerSettings: 2 },
  });
  await app.stop();

  const again = await rig.start(['run', fileWith('b * 1000'), '--state', 'state']);
  await again.waitFor(({ totals }) => totals.in === 4);
  expect((await again.call('POST', 'totals', { last: 3 })).covered.underFormerSettings).toBe(1);
  renameSync(source, `${source}.1`);
  writeFileSync(source, 'id,b\na,1\na,2\na,3\n');
  await again.waitFor(({ totals }) => totals.in === 7);
  expect((await again.call('POST', 'totals', { all: true })).covered).not.toHaveProperty('underFormerSettings');
});

test.for([
  ['a file', { all: { takes: ['low', 'high'], to: [{ file: 'out' }] } }],
  ['a topic', { all: { takes: ['low', 'high'], to: [{ kafka: 'TOPIC' }] } }],
  ['no sink', undefined],
])('with %s, windows judge a rotated file by the readings before it', async ([, outputs], { rig }) => {
  const source = rig.file('in.csv', 'id,time,n\na,1700001000,10\nb,1700001001,10\n');
  const read = { key: 'id', time: 'time', compute: { rise: 'n - previous(n)' }, value: 'rise', late: '5m' };
  const given = { source: { file: source, follow: true }, read, rule: { threshold: 5 }, outputs };
  const text = JSON.stringify({ name: rig.name('rotated'), brokers: rig.brokers.split(','), ...given });
  const app = await rig.start(['run', rig.file('p.yaml', text.replace('TOPIC', rig.name('out'))), '--state', 'state']);
  const untilRead = (count) => app.waitFor(({ totals }) => totals.in === count);
  const preview = () => app.call('POST', 'preview', { all: true });
  const rotate = (day, rows) => {
    renameSync(source, `${source}.2024-01-0${day}`);
    writeFileSync(source, `id,time,n\n${rows.join('\n')}\n`);
  };
  await untilRead(2);
  expect(await preview()).toMatchObject({ bands: { low: 2, high: 0 }, covered: { firsts: 2 } });

  rotate(1, ['a,1700001002,20', 'b,1700000000,99', 'c,1700001003,50']);
  expect((await untilRead(5)).totals).toEqual({ in: 5, bands: { low: 3, high: 1 }, rejected: 1 });
  expect(await preview()).toMatchObject({ bands: { low: 1, high: 1 }, rejected: 1, covered: { firsts: 1 } });

  rotate(2, ['b,1700001004,20', 'a,1700001005,21', 'c,1700001006,60']);
  expect((await untilRead(8)).totals.bands).toEqual({ low: 4, high: 3 });
  const last = { bands: { low: 1, high: 2 }, covered: { firsts: 0 } };
  expect(await preview()).toMatchObject(last);

  await app.kill();
  await app.restart();
  await untilRead(outputs ? 8 : 3);
  // Without a sink nothing is saved, so the run begins anew.
  expect(await preview()).toMatchObject(outputs ? last : { bands: { low: 3, high: 0 } });
});

test('a pipeline that only watches counts what its windows do, wherever it starts', async ({ rig }) => {
  const topic = await rig.topic('in', 1);
  const count = 100_010;
  await rig.judge.send(
    topic,
    Array.from({ length: count }, (_, at) => `{"id":"k${at % 3}","n":${at}}`),
  );
  const watch = (from) => {
    const read = { key: 'id', time: null, compute: { rise: 'n - previous(n)' }, value: 'rise' };
    const pipeline = { source: { kafka: topic }, read, from, rule: { threshold: 1 } };
    return rig.start(['run', rig.file('p.yaml', JSON.stringify(pipeline)), '--state', 'state']);
  };
  const expectAgreement = async (app, end, bands) => {
    const { totals, positions } = await app.waitFor(({ positions }) => positions[0] === end);
    expect(totals.bands).toEqual(bands);
    expect(await app.call('POST', 'totals', { positions })).toMatchObject(totals);
    await app.stop();
  };
  await expectAgreement(await watch(), count, { low: 3, high: count - 3 });

  const latest = await watch('latest');
  await latest.waitFor(({ positions }) => positions[0] === count);
  await rig.judge.send(topic, ['{"id":"k0","n":1e6}', '{"id":"k0","n":2e6}']);
  await expectAgreement(latest, count + 2, { low: 1, high: 1 });
});

test('a first read that two threads share has each reading once', async ({ rig }) => {
  const count = 2_500_000;
  const file = rig.file('in.csv', `id,value\n${'a,1\nb,2\nc,40\nd,x\n'.repeat(count / 4)}`);
  const app = await rig.start(['run', '--file', file, '--key', 'id', '--value', 'value', '--threshold', 30]);
  await app.waitFor(({ totals }) => totals.in > 0);
  const expected = { in: count, bands: { low: count / 2, high: count / 4 }, rejected: count / 4 };
  expect(await app.call('POST', 'totals', { all: true })).toMatchObject(expected);
});

const ORDERS = ['{"price":40,"qty":3}', '{"price":50,"qty":5}'];
const isWaiting = ({ problem }) => problem?.code === 'awaiting_field';

async function onEmptyTopic(rig, where) {
  const names = await routing(rig);
  const args = (condition) => [...names.route, '--state', 'state', '--value', 'price', '--where', condition];
  const app = await rig.start(args(where));
  await app.waitFor(({ state }) => state === 'running');
  await rig.judge.send(names.topic, ORDERS);
  return { ...names, args, app };
}

test('records wait for a mistyped field, also over a restart, and its correction delivers them all', async ({
  rig,
}) => {
  const { args, app, high } = await onEmptyTopic(rig, 'quty > 1');
  const waiting = { problem: { message: expect.stringContaining('Did you mean qty?') }, totals: { in: 0 } };
  expect(await app.waitFor(isWaiting)).toMatchObject(waiting);
  await app.stop();
  const again = await rig.start(args('quty > 1'));
  expect(await again.waitFor(isWaiting)).toMatchObject(waiting);
  await again.stop();

  await (await rig.start([...args('qty > 1'), '--resume'])).waitFor(counted(2));
  expect(valuesOf(await rig.judge.read(high))).toEqual(ORDERS);
});

test('the wait ends with the first record that has the field, however far down', async ({ rig }) => {
  const { app, topic, high } = await onEmptyTopic(rig, 'discount > 0');
  await app.waitFor(isWaiting);
  const many = Array(120).fill(`[${Array(1000).fill(ORDERS[0])}]`);
  await rig.judge.send(topic, [...many, '{"price":60,"discount":1}']);
  expect(await app.waitFor(counted(120_003))).toMatchObject({ problem: null });
  expect(valuesOf(await rig.judge.read(high))).toEqual(['{"price":60,"discount":1}']);
});

test('a field that is marked as rare holds nothing back', async ({ rig }) => {
  const { app } = await onEmptyTopic(rig, "field('discount') > 0");
  await app.waitFor(counted(2));
});

test('a mistyped field on a followed file that was empty stops only its own pipeline', async ({ rig }) => {
  const [source, other] = [rig.file('in.jsonl', ''), rig.file('other.jsonl', `${ORDERS[0]}\n`)];
  const fileOf = (name, file, read) =>
    rig.file(`${name}.yaml`, JSON.stringify({ name, source: { file, follow: true }, read, rule: { threshold: 5 } }));
  const app = await rig.start(['run', fileOf('typo', source, { group: 'quty' }), fileOf('other', other, {})]);
  await app.waitFor(({ problem }) => problem?.code === 'no_readings', 'typo');
  appendFileSync(source, `${ORDERS.join('\n')}\n`);
  const { problem } = await app.waitFor(({ state }) => state === 'failed', 'typo');
  expect(problem.message).toContain('Did you mean qty?');
  appendFileSync(other, `${ORDERS[1]}\n`);
  await app.waitFor(counted(2), 'other');
});

test('a replayed file that is delivered has windows', async ({ rig }) => {
  const source = { file: rig.file('in.csv', 'id,time,value\na,1700000000,1\na,1700000001,9\n'), speed: 1000 };
  const outputs = { high: { takes: 'high', to: [{ file: 'out' }] } };
  const app = await rig.start(['run', rig.file('p.yaml', JSON.stringify({ source, rule: { threshold: 5 }, outputs }))]);
  const { totals } = await app.waitFor(({ totals }) => totals.in === 2);
  expect(await app.call('POST', 'preview', {})).toMatchObject(totals);
});

test('a watch may name a field that only the newest records have, and no misspelt one', async ({ rig }) => {
  const topic = await rig.topic('in', 2);
  const records = (more) => Array.from({ length: 50 }, (_, n) => JSON.stringify({ id: `k${n % 3}`, n, ...more }));
  await rig.judge.send(topic, records({}));
  const pipeline = { source: { kafka: topic }, read: { key: 'id', time: null, value: 'n' }, rule: { threshold: 1 } };
  const app = await rig.start(['run', rig.file('p.yaml', JSON.stringify(pipeline))]);
  await app.waitFor(({ totals }) => totals.in === 50);
  const watching = (value) => app.putRule({ watch: { value, above: 85 } });
  await expect(watching('humidity')).rejects.toThrow('No record in the sample has the field humidity');

  await rig.judge.send(topic, records({ humidity: 90 }));
  expect((await app.call('GET', 'fields')).fields).toContainEqual(
    expect.objectContaining({ field: 'humidity', type: 'number' }),
  );
  await expect(watching('humidty')).rejects.toThrow('Did you mean humidity?');
  expect(await watching('humidity')).toMatchObject({ revision: 2 });
});
