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
