import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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

test('a field that an empty topic turns out to lack shows in the status', async ({ rig }) => {
  const topic = await rig.topic('orders');
  const app = await rig.start(['run', '--topic', topic, '--value', 'price', '--threshold', 1, '--where', 'quty > 1']);
  await app.waitFor(({ state }) => state === 'running');
  await rig.judge.send(topic, ['{"price":2,"qty":3}', '{"price":4,"qty":5}']);
  const { warnings } = await app.waitFor(({ warnings }) => warnings.length > 0);
  expect(warnings).toEqual([{ code: 'settings_mismatch', message: expect.stringContaining('Did you mean qty?') }]);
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
