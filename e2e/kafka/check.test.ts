import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { expect, test } from '../support/vitest.ts';

const routing = (source, output) => `
source: { kafka: ${source} }
read: { value: 3 }
rule: { threshold: 30 }
outputs:
  high: { takes: high, to: [{ kafka: ${output} }] }
  low: { takes: low }
`;

test('a valid pipeline passes, and nothing is created', async ({ rig }) => {
  const [source, output, name] = [await rig.topic('in', 2), rig.name('out'), rig.name('checked')];
  await rig.judge.send(source, ['a,1,20', 'a,2,40']);
  const { code, stdout, stderr } = await rig.run(['check', rig.file(`${name}.yaml`, routing(source, output))]);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toContain(`ok  topic ${source} (2 partitions): Read\n`);
  expect(stdout).toContain(`ok  topic ${output} (will be created): Write, Create\n`);
  expect(stdout).toMatch(/^ok {2}reading .*csv/im);
  expect((await rig.judge.topics()).filter((topic) => topic.includes(name) || topic === output)).toEqual([]);
});

test('mistakes exit with 2, and are listed for every file with their lines', async ({ rig }) => {
  rig.file('one.yaml', 'source: { generator: sensors }\nrule: { treshold: 30 }');
  rig.file('two.yaml', 'source: { kafka: t }\nbrokers: [localhost:99999]');
  rig.file('good.yaml', 'source: { generator: sensors }');
  const { code, stdout, stderr } = await rig.run(['check', 'one.yaml', 'two.yaml', 'none.yaml', 'good.yaml']);
  expect(code).toBe(2);
  expect(stderr).toMatch(
    /one\.yaml:2: rule\.treshold.*two\.yaml:2: brokers\[0\]: Give a port.*none\.yaml cannot be read/s,
  );
  expect(stdout).toContain('ok  good.yaml is valid');
});

test('a broker that cannot be reached exits with 1, and is named once', async ({ rig }) => {
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const { code, stderr } = await rig.run(['check', rig.file('p.yaml', routing('in', 'out')), '--brokers', address]);
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`^No Kafka broker answered at ${address}\\..*\\n$`));
});

test('a missing topic exits with 1, and the rest is still checked', async ({ rig }) => {
  const source = rig.name('missing');
  const { code, stdout, stderr } = await rig.run(['check', rig.file('p.yaml', routing(source, rig.name('out')))]);
  expect([code, stderr]).toEqual([1, `Topic ${source} does not exist. Create it, or check its name.\n`]);
  expect(stdout).toContain('ok  group sidestream.p: Read');
});

test('a topic none of whose messages can be read does not pass as empty', async ({ rig }) => {
  const source = await rig.topic('prose');
  await rig.judge.send(source, new Array(20).fill('not a reading'));
  const file = rig.file('prose.yaml', `source: { kafka: ${source} }\nrule: { threshold: 30 }`);
  expect(await rig.run(['check', file])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`No message of ${source} is a reading so far`),
  });
});

test("a topic's first readings are shown as they are understood", async ({ rig }) => {
  const source = await rig.topic('shown');
  await rig.judge.send(source, ['a,1700000000,35.5', 'b,1700000060,5', 'a,1700000120,7']);
  const { code, stdout } = await rig.run(['check', rig.file('p.yaml', routing(source, rig.name('out')))]);
  expect(code).toBe(0);
  expect(stdout).toContain(
    "the input's 3 records: 2 keys, times from 2023-11-14 22:13:20 UTC to 2023-11-14 22:15:20 UTC\n",
  );
  expect(stdout).toContain('    b    2023-11-14 22:14:20 UTC  5\n');
});

test('a field that the records lack stops check and a first start, and a key that they lack is a warning', async ({
  rig,
}) => {
  const [source, output] = [await rig.topic('orders'), rig.name('large')];
  await rig.judge.send(source, ['{"id":"pump-1","price":2,"qty":3}', '{"id":"pump-1","price":4,"qty":5}']);
  const fileWith = (total) => {
    const read = { key: 'id', compute: { total }, value: 'total' };
    const outputs = { high: { takes: 'high', to: [{ kafka: output }] } };
    const rule = { threshold: 10, keys: { 'pump-*': 1 } };
    return rig.file('orders.yaml', JSON.stringify({ name: source, source: { kafka: source }, read, rule, outputs }));
  };
  for (const command of ['check', 'run']) {
    const { code, stderr } = await rig.run([command, fileWith('price * quty')]);
    expect(code).toBe(2);
    expect(stderr).toContain(
      'read.compute.total: At character 9: No record in the sample has the field quty. Did you mean qty?',
    );
  }
  const warning = 'The sample never shows the key pump-*';
  const { code, stdout, stderr } = await rig.run(['check', fileWith('price * qty')]);
  expect([code, stdout + stderr]).toEqual([0, expect.stringContaining(warning)]);
  const app = await rig.start(['run', fileWith('price * qty')]);
  await app.waitFor(({ totals }) => totals.bands.high === 1);
  await expect.poll(() => app.stderr).toContain(warning);
});

test.for([
  ['previous and late', { compute: { rise: 'price - previous(price)' }, value: 'rise' }, undefined],
  ['watches', {}, { band: 'high' }],
])('a key that lies in several partitions gets a warning for %s', async ([what, read, watch], { rig }) => {
  const source = await rig.topic('trades', 2);
  await rig.judge.send(
    source,
    [0, 1, 0, 1].map((partition) => ({ partition, value: '{"id":"a","price":2}' })),
  );
  const pipeline = { source: { kafka: source }, read: { key: 'id', ...read }, rule: { threshold: 1, watch } };
  const file = rig.file('trades.yaml', JSON.stringify(pipeline));
  const { stdout, stderr } = await rig.run(['check', file]);
  expect(stdout + stderr).toContain(`The key a lies in several partitions, and ${what} look only within one`);
});
