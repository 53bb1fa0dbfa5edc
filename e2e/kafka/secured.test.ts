import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { io } from 'socket.io-client';
import { afterAll, beforeAll } from 'vitest';
import { endpointOf } from '../../shared/address.ts';
import { expectCompactionInWindows } from '../support/compaction.ts';
import { PASSPHRASE, PASSWORD, SESSION_MS, startSecuredKafka, tokenFor } from '../support/secured-kafka.ts';
import { describe, expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const SOURCE = 'readings';
const HIGH = ['a,1,31', 'b,2,45.5'];
const LOW = ['a,3,30', 'b,4,-2'];
const WRONG_SECRET = 'hunter-two';

let kafka: Awaited<ReturnType<typeof startSecuredKafka>>;

beforeAll(async () => {
  kafka = await startSecuredKafka();
  await kafka.judge.createTopic(SOURCE);
  await kafka.judge.send(SOURCE, [...HIGH, ...LOW, 'c,5,broken']);
});
afterAll(() => kafka?.stop());

// Paths are relative to the pipeline files, which are written beside the certificates.
const trusting = { ca: 'ca.crt' };
const certified = { ...trusting, cert: 'admin.crt', key: 'admin.key' };
const locked = { ...certified, key: 'admin-locked.key', passphrase: PASSPHRASE };
const password = (mechanism, secret = PASSWORD) => ({ mechanism, username: 'admin', password: secret });
const bearer = (token) => ({ mechanism: 'oauthbearer', tokenFile: kafka.write(token) });
const as = (user) => ({ port: 'login', tls: trusting, sasl: bearer(tokenFor(user)) });

const variables = () => ({
  KAFKA_BROKERS: kafka.addresses.login,
  KAFKA_TLS_CA: kafka.file('ca.crt'),
  KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512',
  KAFKA_SASL_USERNAME: 'admin',
  KAFKA_SASL_PASSWORD: PASSWORD,
});

function pipelineFile(name, { port, host = '127.0.0.1', ...settings }, routes = true) {
  const to = (band) => ({ takes: band, to: routes ? [{ kafka: `${name}.${band}` }] : [] });
  const pipeline = {
    name,
    brokers: [`${host}:${typeof port === 'number' ? port : endpointOf(kafka.addresses[port]).port}`],
    source: { kafka: SOURCE },
    read: { format: 'csv', key: 1, time: 2, value: 3 },
    rule: { threshold: 30 },
    outputs: { high: to('high'), low: to('low') },
    workers: 1,
  };
  return kafka.write(JSON.stringify({ ...pipeline, ...settings }));
}

const valuesIn = async (topic, count) => (await kafka.judge.readAtLeast(topic, count)).map(({ value }) => value);

async function expectRouted(name, high = HIGH) {
  expect(await valuesIn(`${name}.high`, high.length)).toEqual(high);
  expect(await valuesIn(`${name}.low`, LOW.length)).toEqual(LOW);
}

/** Runs `check` and `run`, which must both end, and alike. */
async function refusalsOf(rig, file) {
  const endings = await Promise.all([rig.run(['check', file]), rig.run(['run', file, '--no-dashboard'])]);
  return endings.map(({ code, stdout, stderr }) => ({ code, said: stdout + stderr }));
}

describe('routes', () => {
  test.for([
    ['TLS with a private CA', () => ({ port: 'tls', tls: trusting })],
    ['a client certificate', () => ({ port: 'mutual', tls: certified })],
    ['a client certificate with a passphrase', () => ({ port: 'mutual', tls: locked })],
    ['PLAIN', () => ({ port: 'login', tls: trusting, sasl: password('plain') })],
    ['SCRAM-SHA-256', () => ({ port: 'login', tls: trusting, sasl: password('scram-sha-256') })],
    ['SCRAM-SHA-512', () => ({ port: 'login', tls: trusting, sasl: password('scram-sha-512') })],
    ['OAUTHBEARER', () => as('admin')],
  ])('through %s', async ([, connection], { rig }) => {
    const name = kafka.name();
    rig.sidestream(['run', pipelineFile(name, connection()), '--no-dashboard']);
    await expectRouted(name);
  });

  test('with only flags and variables, what was fed the same way', async ({ rig }) => {
    const name = kafka.name();
    const env = variables();
    const file = rig.file('readings.csv', [...HIGH, ...LOW].join('\n'));
    await rig.sidestream(['feed', file, '--topic', name, '--partitions', 1], { env }).output();
    const outputs = ['--high', `${name}.high`, '--low', `${name}.low`];
    rig.sidestream(['run', '--topic', name, '--value', 3, '--threshold', 30, ...outputs, '--no-dashboard'], { env });
    await expectRouted(name);
  });

  test('the demo, and a pipeline that is made in the page, with only variables', async ({ rig }) => {
    const [demo, name] = [kafka.name(), kafka.name()];
    const instance = await rig.start(['demo', '--kafka', '--name', demo, '--workers', 1], { env: variables() });
    expect((await instance.request('GET', '/api/setup/topics')).body).toContain(SOURCE);
    const topics = { high: `${name}.high`, low: `${name}.low` };
    const pipeline = { name, source: { topic: SOURCE }, read: { value: 3 }, threshold: 30, topics };
    expect((await instance.request('POST', '/api/setup/pipelines', pipeline)).status).toBeLessThan(300);
    await expectRouted(name);
    await kafka.judge.readAtLeast(`demo-${demo}-low`, 1);

    const { status, body } = await instance.request('GET', `/api/setup/pipelines/${name}`);
    expect([status, JSON.stringify(body)]).toEqual([200, expect.not.stringContaining(PASSWORD)]);
  });

  test('without a break while logins run out and the token is replaced', async ({ rig }) => {
    const [name, source] = [kafka.name(), kafka.name()];
    await kafka.judge.createTopic(source);
    const sasl = bearer(tokenFor('admin'));
    const start = (name, sasl) =>
      rig.start(['run', pipelineFile(name, { port: 'brief', sasl, source: { kafka: source } })]);
    const instances = await Promise.all([start(name, sasl), start(`${name}-scram`, password('scram-sha-256'))]);
    await Promise.all(instances.map((instance) => instance.waitFor(({ state }) => state === 'running')));

    const sent = [];
    for (const end = Date.now() + 3 * SESSION_MS; Date.now() < end; ) {
      sent.push(`a,${sent.length},40`);
      await kafka.judge.send(source, sent.slice(-1));
      await instances[0].waitFor(({ totals }) => totals.in === sent.length);
    }
    expect(await valuesIn(`${name}.high`, sent.length)).toEqual(sent);
    expect(await valuesIn(`${name}-scram.high`, sent.length)).toEqual(sent);
    for (const { stderr } of instances) expect(stderr).not.toMatch(/closed|Working again/);

    // Only a login on a socket that is already open can meet this token.
    renameSync(kafka.write(tokenFor('admin', -60)), sasl.tokenFile);
    expect(await instances[0].ended).toMatchObject({ code: 1, stderr: expect.stringContaining('sasl.tokenFile') });
  });
});

test.for([
  ['no tls', () => ({ port: 'tls' }), 1, /speaks TLS on this port\. Set tls \(KAFKA_TLS\)/],
  ['tls on a plain port', () => ({ port: 'open', tls: true }), 1, /does not speak TLS on this port\. Remove tls/],
  ['no CA', () => ({ port: 'tls', tls: true }), 1, /not trusted .* tls\.ca/],
  ['another CA', () => ({ port: 'tls', tls: { ca: 'stranger.crt' } }), 1, /not trusted .* tls\.ca/],
  ['a wrong host name', () => ({ port: 'tls', host: 'localhost', tls: trusting }), 1, /for another host .* brokers/],
  ['no client certificate', () => ({ port: 'mutual', tls: trusting }), 1, /wants a client certificate .* tls\.cert/],
  [
    'a client certificate of another CA',
    () => ({ port: 'mutual', tls: { ...trusting, cert: 'stranger.crt', key: 'stranger.key' } }),
    1,
    /wants a client certificate .* tls\.cert/,
  ],
  [
    'a wrong passphrase',
    () => ({ port: 'mutual', tls: { ...locked, passphrase: WRONG_SECRET } }),
    2,
    /tls\.passphrase/,
  ],
  ['no passphrase', () => ({ port: 'mutual', tls: { ...locked, passphrase: undefined } }), 2, /tls\.passphrase/],
  [
    "another's key",
    () => ({ port: 'mutual', tls: { ...certified, key: 'stranger.key' } }),
    2,
    /not belong .* tls\.key/,
  ],
  ['an empty CA file', () => ({ port: 'tls', tls: { ca: kafka.write('') } }), 2, /tls\.ca .* holds no certificate/],
  ['a missing file', () => ({ port: 'tls', tls: { ca: 'nowhere.crt' } }), 2, /tls\.ca: There is no such file/],
  ['no sasl', () => ({ port: 'login', tls: trusting }), 1, /wants a login\. Give sasl .*scram-sha-512/],
  ['sasl on an open port', () => ({ port: 'open', sasl: password('plain') }), 1, /takes no login .* Remove sasl/],
  ['a wrong mechanism', () => ({ port: 'brief', sasl: password('plain') }), 1, /sasl\.mechanism .* scram-sha-256/],
  [
    'a wrong PLAIN password',
    () => ({ port: 'login', tls: trusting, sasl: password('plain', WRONG_SECRET) }),
    1,
    /refused the login.* sasl\.password/,
  ],
  [
    'a wrong SCRAM password',
    () => ({ port: 'login', tls: trusting, sasl: password('scram-sha-512', WRONG_SECRET) }),
    1,
    /refused the login.* sasl\.password/,
  ],
  ['a bad token', () => ({ port: 'brief', sasl: bearer(WRONG_SECRET) }), 1, /refused the login.* sasl\.tokenFile/],
])('check and run name the setting for %s', async ([, connection, code, message], { rig }) => {
  for (const refusal of await refusalsOf(rig, pipelineFile('refused', connection()))) {
    expect(refusal).toEqual({ code, said: expect.stringMatching(message) });
    expect(refusal.said).not.toContain(WRONG_SECRET);
  }
});

test('a token that was given in place of its file is not quoted', async ({ rig }) => {
  const env = {
    KAFKA_BROKERS: kafka.addresses.brief,
    KAFKA_SASL_MECHANISM: 'oauthbearer',
    KAFKA_SASL_TOKEN_FILE: WRONG_SECRET,
  };
  const { code, stderr } = await rig.run(['run', '--topic', SOURCE, '--threshold', 30, '--no-dashboard'], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining('KAFKA_SASL_TOKEN_FILE) cannot be read (ENOENT)')]);
  expect(stderr).not.toContain(WRONG_SECRET);
});

describe('rights', () => {
  const routingRights = (name) => [
    ['Read', 'topic', SOURCE],
    ...['high', 'low', 'rejected'].map((output) => ['Write', 'topic', `${name}.${output}`]),
    ['Read', 'topic', `sidestream.${name}.*`],
    ['Write', 'topic', `sidestream.${name}.*`],
    ['Read', 'group', `sidestream.${name}`],
    ['Write', 'transactional id', `sidestream.${name}.*`],
    ['Create', 'topic', `${name}.*`],
    ['Create', 'topic', `sidestream.${name}.*`],
  ];
  const grantsIn = (said) => [...said.matchAll(/Grant it (.*)\.$/gm)].map(([, grant]) => grant);
  const holdings = async () => [(await kafka.judge.topics()).sort(), (await kafka.groups()).sort()];

  test('watching needs only Read on the source, and writes nothing even where it may', async ({ rig }) => {
    const user = kafka.name();
    for (const refusal of await refusalsOf(rig, pipelineFile(user, as(user), false))) {
      expect([refusal.code, grantsIn(refusal.said)]).toEqual([1, [`Read on topic ${SOURCE}`]]);
    }
    await kafka.grant(user, [['Read', 'topic', SOURCE]]);
    const before = await holdings();
    const watch = async (user) => {
      const instance = await rig.start(['run', pipelineFile(kafka.name(), as(user), false)]);
      await instance.waitFor(({ totals }) => totals.in === 5);
      const { revision } = await instance.putRule({ threshold: 40 });
      await instance.waitFor(({ inForce }) => inForce === revision);
      expect((await instance.call('POST', 'preview', { threshold: 0 })).bands).toEqual({ low: 1, high: 3 });
      expect((await instance.stop()).code).toBe(0);
    };
    await Promise.all([watch(user), watch('admin')]);
    expect(await holdings()).toEqual(before);
  });

  test("what compaction removes leaves the windows, though the topic's policy cannot be read", async ({ rig }) => {
    const [user, topic] = [kafka.name(), kafka.name()];
    await kafka.grant(user, [['Read', 'topic', topic]]);
    const file = pipelineFile(user, { ...as(user), source: { kafka: topic } }, false);
    await expectCompactionInWindows(kafka.judge, topic, 1, () => rig.start(['run', file]));
  });

  test('the listed rights are enough to route and to correct, and checking them changes nothing', async ({ rig }) => {
    const name = kafka.name();
    const file = pipelineFile(name, as(name));
    await kafka.grant(name, routingRights(name));
    const before = await holdings();
    expect(await rig.sidestream(['check', file]).output()).toContain(`ok  group sidestream.${name}: Read`);
    expect(await holdings()).toEqual(before);

    const first = await rig.start(['run', file]);
    await expectRouted(name);
    expect(await valuesIn(`${name}.rejected`, 1)).toEqual(['c,5,broken']);
    await first.putRule({ threshold: 40 });
    expect((await first.stop()).code).toBe(0);

    const withoutCreate = kafka.name();
    await kafka.grant(
      withoutCreate,
      routingRights(name).filter(([operation]) => operation !== 'Create'),
    );
    const second = await rig.start(['run', pipelineFile(name, as(withoutCreate))]);
    const status = await second.waitFor(({ state }) => state === 'running');
    expect(status).toMatchObject({ rule: { revision: 2 }, totals: { in: 5 } });

    const topic = `${name}.corrections`;
    const request = { revision: 1, topic };
    await expect(second.call('POST', 'corrections', request)).rejects.toThrow(`on topic ${topic}`);
    await kafka.judge.createTopic(topic);
    await kafka.grant(withoutCreate, [['Write', 'topic', topic]]);
    await waitFor(
      () => second.call('POST', 'corrections', request),
      ({ state }) => state === 'finished',
    );
    expect(await valuesIn(topic, 1)).toEqual(['a,1,31']);
  });

  test.for(routingRights('NAME').map((right, index) => [right.join(' '), index]))(
    'routing needs %s',
    async ([, index], { rig }) => {
      const name = kafka.name();
      const rights = routingRights(name);
      const [[operation, type, resource]] = rights.splice(index, 1);
      await kafka.grant(name, rights);
      for (const { code, said } of await refusalsOf(rig, pipelineFile(name, as(name)))) {
        expect([code, grantsIn(said).length > 0]).toEqual([1, true]);
        for (const grant of grantsIn(said))
          expect(grant).toContain(`${operation} on ${type} ${resource.replace('*', '')}`);
      }
    },
  );

  test('all that are missing are named at once', async ({ rig }) => {
    const name = kafka.name();
    const ownTopics = (resource) => ['rules', 'state', 'summaries'].map((topic) => resource.replace('*', topic));
    const expected = routingRights(name)
      .filter(([operation]) => operation !== 'Create')
      .flatMap(([operation, type, resource]) =>
        (type === 'topic' ? ownTopics(resource) : [resource]).map((each) => `${operation} on ${type} ${each}`),
      );
    for (const { said } of await refusalsOf(rig, pipelineFile(name, as(name)))) {
      expect(new Set(grantsIn(said))).toEqual(new Set(expected));
    }
  });
});

test('secrets reach no log, reply, socket, state file or topic', async ({ rig }) => {
  const token = tokenFor('admin');
  const [routing, watching] = [kafka.name(), kafka.name()];
  const instance = await rig.start([
    'run',
    pipelineFile(routing, { port: 'login', tls: locked, sasl: password('plain') }),
    pipelineFile(watching, { port: 'login', tls: trusting, sasl: bearer(token) }, false),
  ]);
  const seen = [];
  for (const pipeline of [routing, watching]) {
    await instance.waitFor(({ totals }) => totals.in === 5, pipeline);
    seen.push(await instance.putRule({ threshold: 40 }, pipeline));
    seen.push(await instance.status(pipeline), await instance.revisions(pipeline));
    const socket = io(instance.url, { transports: ['websocket'], auth: { pipeline } });
    socket.onAny((...event) => seen.push(event));
    await new Promise((resolve) => socket.once('snapshot', resolve));
    socket.close();
  }
  for (const path of ['/api/pipelines', '/metrics', '/readyz']) seen.push(await instance.request('GET', path));
  seen.push(await instance.stop());
  for (const topic of ['rules', 'state', 'summaries']) {
    seen.push(await kafka.judge.readAtLeast(`sidestream.${routing}.${topic}`, 1));
  }
  for (const entry of readdirSync(rig.folder, { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) seen.push(readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  }

  const keyLine = readFileSync(kafka.file(locked.key), 'utf8').split('\n')[1];
  for (const secret of [PASSWORD, PASSPHRASE, token, keyLine]) expect(JSON.stringify(seen)).not.toContain(secret);
});

describe('a broker that goes away is waited for', () => {
  test.for([
    ['SCRAM', () => password('scram-sha-256'), 5],
    ['OAUTHBEARER', () => bearer(tokenFor('admin')), 4],
  ])('at each step of a login with %s', async ([, sasl, steps], { rig, onTestFinished }) => {
    // Ends a connection at its first request, the next at its second, and so on up to the first after the login.
    let cutAt = 1;
    const relay = createServer((client) => {
      const broker = connect(endpointOf(kafka.addresses.brief));
      let requests = 0;
      client.on('data', (bytes) => {
        if (++requests !== cutAt || cutAt > steps || bytes.includes('NONE')) return broker.write(bytes);
        cutAt++;
        return cutAt % 2 ? client.end() : client.resetAndDestroy();
      });
      client.on('error', () => {}).on('close', () => broker.destroy());
      broker.on('error', () => client.destroy()).pipe(client);
    });
    onTestFinished(() => void relay.close());
    await once(relay.listen(0, '127.0.0.1'), 'listening');

    const name = kafka.name();
    const file = pipelineFile(name, { port: relay.address().port, sasl: sasl() });
    const child = rig.sidestream(['run', file, '--no-dashboard']);
    await expectRouted(name);
    expect(cutAt).toBe(steps + 1);
    expect(child.stderr).toContain('closed the connection');
  });

  test('when it is killed and started again', async ({ rig }) => {
    const name = kafka.name();
    const instance = await rig.start([
      'run',
      pipelineFile(name, { port: 'login', tls: trusting, sasl: password('scram-sha-512') }),
    ]);
    await expectRouted(name);
    await kafka.node.stop('SIGKILL');
    await instance.waitFor(({ state }) => state === 'retrying');
    await kafka.node.start();
    await waitFor(() => kafka.judge.send(SOURCE, ['a,6,50']));
    await expectRouted(name, [...HIGH, 'a,6,50']);
  });
});
