import { valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

test('the demo needs no Kafka, and opens with sensors on both sides', async ({ rig }) => {
  const app = await rig.start([], { env: { KAFKA_BROKERS: '' } });
  expect((await app.request('GET', '/api/pipelines')).body.map(({ name }) => name)).toEqual(['sensors', 'stocks']);
  const status = await app.waitFor(({ totals }) => totals.in > 1440);
  expect(status).toMatchObject({ state: 'running', lag: null, totals: { rejected: 0 } });
  expect(Math.min(status.totals.bands.low, status.totals.bands.high)).toBeGreaterThan(0);
  expect((await app.stop()).code).toBe(0);
});

test('demo --kafka routes through topics', async ({ rig }) => {
  const name = rig.name('show');
  await rig.start(['demo', '--kafka', '--name', name]);
  const [{ value }] = await rig.judge.readAtLeast(`demo-${name}-high`, 1);
  expect(Number(value.split(',')[2])).toBeGreaterThan(30);
  expect(JSON.parse((await rig.judge.readAtLeast(`demo-${name}-stocks-low`, 1))[0].value).price).toBeLessThan(50);
});

test('feed sends generated readings under their keys, and the rows of a file', async ({ rig }) => {
  const [sensors, rows] = [rig.name('sensors'), rig.name('rows')];
  expect(await rig.run(['feed', 'sensors', '--topic', sensors, '--count', 20_000])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('20000'),
  });
  const records = await rig.judge.read(sensors);
  expect(records).toHaveLength(20_000);
  expect(records.filter(({ key, value }) => !value.startsWith(`${key},`))).toEqual([]);

  const file = rig.file(
    'rows.csv',
    'id,time,value\r\na,1700000000,35\r\na,1700000001,ERR\r\na,1700000002,5\r\na,1700000003,6\r\n',
  );
  await rig.run(['feed', file, '--topic', rows, '--partitions', 1, '--rate', 100, '--count', 3]);
  expect(valuesOf(await rig.judge.read(rows))).toEqual(['a,1700000000,35', 'a,1700000001,ERR', 'a,1700000002,5']);
});

test.for([
  [['run'], 'Say what to read'],
  [['run', '--topic', 't'], '--threshold'],
  [['run', '--topic', 't', '--threshold', 'warm'], 'Give a number'],
  [['run', '--topic', 't', '--threshold', '30', '--high', 't'], 'source'],
  [['run', '--topic', 't', '--threshold', '30', '--brokers', 'nowhere'], 'host:port'],
  [['run', '--file', 'absent.csv', '--threshold', '30', '--no-dashboard'], 'absent.csv'],
  [['rnu'], 'There is no command rnu'],
])('%j is a wrong call', async ([args, message], { rig }) => {
  expect(await rig.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});
