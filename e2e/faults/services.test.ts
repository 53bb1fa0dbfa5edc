// What other people's clusters and networks do, on one broker of Kafka 3. The tests run side by side, as they mostly wait.
import { createHash } from 'node:crypto';
import { readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { QUICK_JAVA, type TestNode } from '../support/cluster.ts';
import { FLAWLESS, Rig } from '../support/rig.ts';
import { counted, valuesOf } from '../support/routing.ts';
import { tokenFor } from '../support/secured-kafka.ts';
import { waitFor } from '../support/wait-for.ts';
import { BrokerProxy } from './proxy.ts';
import { Wire } from './wire.ts';

const PARTITIONS = 8;
/** About 6 MB, which is more than either the link or the quota lets through before a request or a transaction times out. */
const READINGS = 330_000;
const QUOTA = 256 << 10;
const DAY_MS = 86_400_000;

const rig = new Rig();
const wire = new Wire();
let node: TestNode;
let addresses: Record<'slow' | 'login', string>;
let readings: string;

beforeAll(async () => {
  const [port, loginPort] = await freePorts(2);
  addresses = { slow: await new BrokerProxy(port, () => undefined, wire).listen(), login: `127.0.0.1:${loginPort}` };
  const login = 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule';
  [node] = (
    await rig.ownKafka({
      version: '3.9.1',
      plugins: ['StrictPolicy', 'PoolValidator'],
      javaOptions: QUICK_JAVA,
      properties: ({ listeners }) => ({
        listeners: `${listeners},SLOW://127.0.0.1:${port},LOGIN://${addresses.login}`,
        'advertised.listeners': `${String(listeners).split(',')[0]},SLOW://${addresses.slow},LOGIN://${addresses.login}`,
        'listener.security.protocol.map':
          'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SLOW:PLAINTEXT,LOGIN:SASL_PLAINTEXT',
        'listener.name.login.sasl.enabled.mechanisms': 'OAUTHBEARER',
        'listener.name.login.oauthbearer.sasl.jaas.config': `${login} required unsecuredLoginStringClaim_sub="broker";`,
        'listener.name.login.oauthbearer.sasl.server.callback.handler.class': 'PoolValidator',
        'create.topic.policy.class.name': 'StrictPolicy',
        'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
        'allow.everyone.if.no.acl.found': true,
        'transaction.abort.timed.out.transaction.cleanup.interval.ms': 200,
        'broker.session.timeout.ms': 3000,
        'broker.heartbeat.interval.ms': 500,
      }),
    })
  ).nodes;
  readings = await rig.topic('readings', PARTITIONS);
  await rig.load(readings, READINGS);
});
afterAll(() => rig.close());

function splitting(word: string, topic: string, workers = 1) {
  const [name, high, low] = [word, `${word}-high`, `${word}-low`].map((each) => rig.name(each));
  const flags = ['--name', name, '--topic', topic, '--value', 3, '--threshold', 30, '--workers', workers];
  return { name, high, low, run: ['run', ...flags, '--high', high, '--low', low] };
}

const EXTENSIONS = 'logicalCluster=lkc-1, identityPoolId=pool-2';
const as = (user: string, extensions = EXTENSIONS) => ({
  env: {
    KAFKA_BROKERS: addresses.login,
    KAFKA_SASL_MECHANISM: 'oauthbearer',
    KAFKA_SASL_TOKEN_FILE: rig.file(`${user}.token`, tokenFor(user)),
    KAFKA_SASL_EXTENSIONS: extensions,
  },
});

const rows = (from: number, to: number, value = 35) =>
  Array.from({ length: to - from }, (_, n) => `a,${1_700_000_000 + from + n},${value}`);

/** Aborted records count too. */
async function writtenTo(...topics: string[]): Promise<number> {
  const uncommitted = ['-C', '-e', '-q', '-f', '.', '-X', 'isolation.level=read_uncommitted'];
  return (await Promise.all(topics.map((topic) => rig.kcat([...uncommitted, '-t', topic])))).join('').length;
}

describe.concurrent('with its limits', () => {
  test('a link of 4 Mbit/s gets everything through, and no transaction is wasted', async ({ expect }) => {
    wire.limitTo(4e6);
    const { high, low, run } = splitting('slow', readings, 2);
    const app = await rig.start([...run, '--brokers', addresses.slow]);
    await app.waitFor(counted(READINGS));
    expect(app.stderr).not.toContain('No Kafka broker');
    expect(await rig.audit(READINGS, high, low)).toMatchObject(FLAWLESS);
    expect(await writtenTo(high, low)).toBe(READINGS);
  });

  test('a reply that takes longer than the time-out arrives, if it keeps coming', async ({ expect }) => {
    // It shares the slow link, which needs ten seconds for this batch alone.
    wire.limitTo(4e6);
    const topic = await rig.topic('large', 1, { 'max.message.bytes': 8 << 20 });
    const noise = createHash('shake256', { outputLength: 2_500_000 }).update('seed').digest('hex');
    const app = await rig.start([
      'run',
      '--topic',
      topic,
      '--value',
      3,
      '--threshold',
      30,
      '--brokers',
      addresses.slow,
    ]);
    await rig.judge.send(topic, rows(0, 20));
    await app.waitFor(counted(20));
    await rig.judge.send(topic, [{ value: rows(20, 21)[0], headers: [['noise', noise]] }]);
    expect((await app.waitFor(counted(21))).totals.bands.high).toBe(21);
    expect(app.stderr).not.toContain('No Kafka broker');
  });

  test.for([
    ['producer_byte_rate', 4],
    ['consumer_byte_rate', 1],
  ] as const)('a %s of 256 KiB/s is named, and wastes no transaction', async ([quota, workers], { expect }) => {
    await rig.judge.setQuota({ user: quota }, { [quota]: QUOTA });
    const { high, low, run } = splitting(quota, readings, workers);
    const app = await rig.start(run, as(quota));
    const { warnings } = await app.waitFor(({ warnings }) => warnings.length > 0);
    expect(warnings).toEqual([{ code: 'throttled', message: expect.stringContaining(quota) }]);
    await app.waitFor(counted(READINGS));
    expect(app.stderr).toContain(warnings[0].message);
    expect(await rig.audit(READINGS, high, low)).toMatchObject(FLAWLESS);
    expect(await writtenTo(high, low)).toBe(READINGS);
  });
});

describe.concurrent('with its rules', () => {
  test.for(['may', 'may-not'])(
    'stamps beyond message.timestamp.difference.max.ms are replaced, if it %s read that setting',
    async (user, { expect }) => {
      const topic = await rig.topic(`old-${user}`);
      const { high, run } = splitting(`stamps-${user}`, topic);
      await rig.judge.createTopic(high, 1, { 'message.timestamp.difference.max.ms': DAY_MS / 2 });
      if (user === 'may-not') await rig.judge.allowOnlyWriting(high, user);
      const now = Date.now();
      const stamps = [now - DAY_MS, now - DAY_MS / 4, now + DAY_MS / 4, now + DAY_MS];
      await rig.judge.send(
        topic,
        rows(0, 4).map((value, at) => ({ value, timestamp: stamps[at] })),
      );
      rig.sidestream([...run, '--no-dashboard'], as(user));
      const records = await rig.judge.readAtLeast(high, 4);
      expect(valuesOf(records)).toEqual(rows(0, 4));
      const kept = user === 'may' ? stamps.slice(1, 3) : [];
      const others = records.map(({ timestamp }) => timestamp).filter((stamp) => !kept.includes(stamp));
      expect(others.map((stamp) => stamp >= now && stamp <= Date.now())).toEqual(Array(4 - kept.length).fill(true));
    },
  );

  test('a setting that the policy refuses is left out, or named if it is needed', async ({ expect }) => {
    const topic = await rig.topic('few');
    await rig.judge.send(topic, rows(0, 3));
    const { name, high, run } = splitting('policy', topic);
    rig.sidestream([...run, '--no-dashboard']);
    await rig.judge.readAtLeast(high, 3);
    expect(await rig.judge.settings(`sidestream.${name}.state`)).toMatchObject({
      'cleanup.policy': 'compact',
      'segment.ms': '600000',
      'max.message.bytes': String(32 << 20),
    });

    const refused = await rig.run([...splitting('brief', topic).run, '--no-dashboard']);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/\.state \(Not on this plan\)/) });
    expect(refused.stderr).toContain('Create it yourself, with 1 partition(s), cleanup.policy=compact.');
  });

  test('a login without the extensions that the service needs names the setting', async ({ expect }) => {
    const ending = await rig.run([...splitting('pool', readings).run, '--no-dashboard'], as('stranger', ''));
    expect(ending).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/refused the login.*KAFKA_SASL_EXTENSIONS/),
    });
  });

  test('without zstd other codecs work, and a zstd batch stops it with nothing rejected', async ({ expect }) => {
    const lacking = rig.file(
      'lacking.cjs',
      `const Module = require('node:module');
       const load = Module._load;
       Module._load = (name, ...rest) => load(name === '@mongodb-js/zstd' ? 'no-build-for-this-platform' : name, ...rest);`,
    );
    const topic = await rig.topic('codecs');
    await rig.judge.send(topic, rows(0, 50), 'lz4');
    const { high, run } = splitting('codecs', topic);
    const command = [...run, '--no-dashboard', '--state', 'codecs'];
    const { ended } = rig.sidestream(command, { env: { NODE_OPTIONS: `--require ${JSON.stringify(lacking)}` } });
    await rig.judge.readAtLeast(high, 50);
    await rig.judge.send(topic, rows(50, 100), 'zstd');
    expect(await ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('@mongodb-js/zstd cannot be loaded'),
    });
    rig.sidestream(command);
    expect(valuesOf(await rig.judge.readAtLeast(high, 100))).toEqual(rows(0, 100));
  });
});

test('a log that was cut short is noticed after it has grown past the position, and an election alone changes nothing', async ({
  expect,
}) => {
  const data = join(dirname(node.logFile), 'data');
  const start = async (word: string) => {
    const topic = await rig.topic(`${word}-in`);
    await rig.judge.send(topic, rows(0, 10));
    const folder = join(data, `${topic}-0`);
    const segment = join(folder, readdirSync(folder).find((file) => file.endsWith('.log'))!);
    const { size } = statSync(segment);
    await rig.judge.send(topic, rows(10, 20));
    const { high, run } = splitting(word, topic);
    const app = await rig.start(run);
    await app.waitFor(counted(20));
    await app.stop();
    return { topic, high, app, loseTail: () => truncateSync(segment, size) };
  };
  const [cut, whole] = await Promise.all([start('cut'), start('whole')]);

  // As after an unclean election, the next leader lacks records that were acknowledged. A lone broker that is killed
  // keeps its epoch, so this one resigns, and is then made to check its logs as after a crash.
  await node.stop();
  rmSync(join(data, '.kafka_cleanshutdown'));
  cut.loseTail();
  await node.start();
  await waitFor(() => rig.judge.endOffsets(cut.topic));
  for (const [{ topic, high, app }, gaps] of [
    [cut, [{ kind: 'reset', partition: 0, from: 20, to: 10 }]],
    [whole, []],
  ] as const) {
    await rig.judge.send(topic, rows(20, 50));
    await app.restart();
    expect(await app.waitFor(({ totals, lag }) => totals.in > 20 && lag === 0)).toMatchObject({
      totals: { in: 50 },
      gaps,
    });
    expect(valuesOf(await rig.judge.readAtLeast(high, 50))).toEqual(rows(0, 50));
  }
});
