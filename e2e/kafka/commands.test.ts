import { MAIN } from '../../scripts/set-up.js';
import { valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

test('the demo needs no Kafka, and opens with sensors on both sides', async ({ rig }) => {
  const app = await rig.start([], { env: { KAFKA_BROKERS: '' } });
  expect((await app.request('GET', '/api/pipelines')).body.map(({ name }) => name)).toEqual([
    'sensors',
    'stocks',
    'plant',
  ]);
  const status = await app.waitFor(({ totals }) => totals.in > 1440);
  expect(status).toMatchObject({ state: 'running', lag: null, totals: { rejected: 0 } });
  expect(Math.min(status.totals.bands.low, status.totals.bands.high)).toBeGreaterThan(0);
  await app.waitFor(({ state, alarms }) => state === 'running' && alarms?.open === 5, 'plant');
  expect((await app.stop()).code).toBe(0);
});

test('a command whose reader has left ends quietly', async ({ rig }) => {
  rig.file('in.csv', 'value\n1\n');
  rig.file('in.yaml', 'source: { file: in.csv }');
  for (const args of [['check', 'in.yaml'], ['--help']]) {
    const piped = rig.spawn('bash', ['-c', 'set -o pipefail; "$@" | true', '-', process.execPath, MAIN, ...args]);
    expect(await piped.ended).toMatchObject({ code: 0, stderr: '' });
  }
});

test('demo --kafka routes through topics', async ({ rig }) => {
  const name = rig.name('show');
  const app = await rig.start(['demo', '--kafka', '--name', name]);
  const [{ value }] = await rig.judge.readAtLeast(`demo-${name}-high`, 1);
  expect(Number(value.split(',')[2])).toBeGreaterThan(30);
  expect(JSON.parse((await rig.judge.readAtLeast(`demo-${name}-stocks-low`, 1))[0].value).price).toBeLessThan(50);
  await app.waitFor(({ totals }) => totals.in > 450_000, `${name}-plant`);
  const keysInAlarm = async () =>
    (await app.call('GET', 'alarms', undefined, `${name}-plant`)).alarms.map(({ key }) => key).sort();
  await expect.poll(keysInAlarm).toEqual(['ch-021', 'fz-017', 'fz-063', 'fz-088', 'pump-012']);
});

test('feed sends generated readings under their keys, and the rows of a file', async ({ rig }) => {
  const [sensors, rows] = [rig.name('sensors'), rig.name('rows')];
  expect(await rig.run(['feed', 'sensors', '--topic', sensors, '--count', 20_000])).toMatchObject({
    code: 0,
    stdout: `Sent 20,000 readings to ${sensors}.\n`,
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

test('feed leaves no topic behind when its file is missing', async ({ rig }) => {
  const topic = rig.name('unfed');
  expect((await rig.run(['feed', 'absent.csv', '--topic', topic])).code).toBe(2);
  expect(await rig.judge.topics()).not.toContain(topic);
});

test('a file that is run to its end has its totals in the log', async ({ rig }) => {
  const file = rig.file('rows.csv', 'id,value\na,35\na,ERR\na,5\na,6\n');
  const { stderr } = await rig.run(['run', '--file', file, '--threshold', 30, '--no-dashboard']);
  expect(stderr).toContain('rows: Finished: 4 in, 2 low, 1 high, 1 rejected.');
});

test('files given as --high and --low are pointed to split', async ({ rig }) => {
  const args = ['run', '--file', rig.file('rows.csv', 'a,35\n'), '--threshold', 30, '--high', 'high.csv'];
  expect(await rig.run(args, { env: { KAFKA_BROKERS: '' } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('split with --out'),
  });
});

test.for([[[]], [['demo']], [['run']], [['split']], [['feed']], [['check']]])(
  'the help of %j shows examples',
  async ([command], { rig }) => {
    expect(await rig.sidestream([...command, '--help']).output()).toMatch(/^Examples?:\n {2}sidestream /m);
  },
);

test('--version prints the version', async ({ rig }) => {
  expect(await rig.sidestream(['--version']).output()).toMatch(/^\d+\.\d+\.\d+\s*$/);
});

test.for([
  [['run'], 'Say what to read'],
  [['run', '--topic', 't'], '--threshold'],
  [['run', '--topic', 't', '--threshold', 'warm'], 'Give a number'],
  [['run', '--topic', 't', '--threshold', '30', '--high', 't'], 'source'],
  [['run', '--topic', 't', '--threshold', '30', '--brokers', 'nowhere'], 'host:port'],
  [['run', '--file', 'absent.csv', '--threshold', '30', '--no-dashboard'], 'absent.csv'],
  [['rnu'], 'There is no command rnu'],
  [['--topic', 't', '--threshold', '30'], 'sidestream run --help'],
  [['run', 'readings.csv', '--threshold', '30'], 'write --file before it'],
  [['run', 'a.yaml', 'b.yaml', '--name', 'both'], '--name can name only one pipeline'],
])('%j is a wrong call', async ([args, message], { rig }) => {
  expect(await rig.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test.for([
  ['wind,rain\n1,20\n', [], '--value'],
  ['id,value\na,1\n', ['--value', 'weight'], 'weight'],
])('no address is printed when %j with %j is refused', async ([content, flags, cause], { rig }) => {
  const args = ['run', '--file', rig.file('in.csv', content), '--threshold', 30, '--port', 0, ...flags];
  expect(await rig.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

test('no address is printed when a topic is refused', async ({ rig }) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, ['{"wind":1,"rain":20}']);
  const ending = await rig.run(['run', '--topic', topic, '--threshold', 30, '--port', 0]);
  expect(ending).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--value') });
});
