import { linkSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { checkPipeline, checkTogether } from './check.ts';
import { planOf } from './resolve.ts';

const base = { name: 'p', source: { file: 'in.csv' }, rule: { threshold: 30 } };
const alarms = (sink, shape) => ({ outputs: { a: { takes: 'episodes', shape, to: [sink] } } });
const low = (...to) => ({ outputs: { low: { takes: 'low', to } } });
const brokers = ['broker:9092'];

let at: ReturnType<typeof folderWith>;
const check = (settings) => checkPipeline({ ...base, ...settings }, at());

beforeEach(() => {
  vi.stubEnv('KAFKA_BROKERS', undefined);
  at = folderWith({ 'in.csv': '', 'out/old.txt': '', 'f.ts': '', 'ca.pem': '', token: '' });
});
afterEach(() => vi.unstubAllEnvs());

test.each([
  [{ sorce: {} }, 'sorce: Unknown setting. Did you mean source?'],
  [{ rule: { threshold: 1, groups: { a: 2 } } }, 'rule.groups: Thresholds of groups need the field'],
  [{ read: { group: 'g' }, rule: { threshold: 1, groups: { a: [2, 3] } } }, 'rule.groups.a: Give this group as many'],
  [{ read: { compute: { a: 'b *' } } }, 'read.compute.a: At character 4'],
  [{ read: { compute: { 'a b': 'c' } } }, 'read.compute.a b: Use up to 60 letters'],
  [{ read: { compute: { a: 'b'.repeat(2001) } } }, 'at most 2000 characters'],
  [{ read: { late: 5 } }, 'read.late: Write a number and a unit'],
  [{ outputs: { o: { takes: 'low', where: 'a = 1' } } }, 'outputs.o.where: At character 2: Write =='],
  [{ outputs: { rejected: { takes: 'rejected', where: 'a' } } }, 'outputs.rejected.where: This output keeps all'],
  [{ source: undefined }, 'source: Write one of { kafka: TOPIC }, { file: PATH }'],
  [{ source: 'sensor' }, 'source: Write one of { kafka: TOPIC }, { file: PATH }'],
  [{ source: { kafka: 'a', file: 'b' } }, 'source: Write one of'],
  [{ source: { kafak: 'a' } }, 'source.kafak: Unknown setting. Did you mean kafka?'],
  [{ source: { kafka: 'a', follow: true } }, 'source.follow: Unknown setting. It does not go with'],
  [{ source: { kafka: 'a b' } }, 'source.kafka: Use letters'],
  [{ source: { generator: 'stock' } }, 'source.generator: Choose from sensors, stocks, plant.'],
  [{ source: { generator: 'stocks', count: 0 } }, 'source.count: Give a number above 0.'],
  [{ source: { file: 'in.csv', follow: true, speed: 2 } }, 'either followed or replayed'],
  [{ source: { file: 'out' } }, 'source.file: This is a folder.'],
  [{ source: { kafka: 'a' } }, 'brokers: A topic is named, but no Kafka broker.'],
  [{ rule: { threshold: 'hot' } }, 'rule.threshold: Give a number, or a list'],
  [{ rule: { threshold: [2, 1] } }, 'rule.threshold: Thresholds must rise'],
  [{ rule: { threshold: 1, eqal: 'low' } }, 'rule.eqal: Unknown setting. Did you mean equal?'],
  [{ sasl: { mechanism: 'plain', username: 'u' } }, 'sasl.password: This is missing.'],
  [{ sasl: 'plain' }, 'sasl: Give one of { mechanism, username, password } or { mechanism, tokenFile }.'],
  [{ tls: { cert: 'ca.pem' } }, 'needs both cert and key'],
  [{ tls: { ca: 'none.pem' } }, 'tls.ca: There is no such file.'],
  [{ process: 'none.ts' }, 'process: There is no such file.'],
  [low({ kafka: 'a' }), 'no Kafka broker'],
  [low('consol'), 'outputs.low.to[0]: Write one of console,'],
  [low({ file: 'a', mode: 'replace' }), 'outputs.low.to[0].mode: Choose from append, overwrite.'],
  [low({ file: 'a', mod: 'append' }), 'Did you mean mode?'],
  [low({ file: 'out' }), 'outputs.low.to[0]: This is a folder.'],
  [low({ file: 'new/' }), 'outputs.low.to[0].file: This is a folder.'],
  [low({ file: 'in.csv/a' }), 'cannot be reached (ENOTDIR)'],
  [low({ file: '/dev/null' }), 'a device or a pipe'],
  [low({ file: './out/../in.csv' }), 'This file is the source'],
  [{ ...low({ file: 'f.ts' }), process: 'f.ts' }, 'which the pipeline reads'],
  [low({ file: 'a' }, { file: './a' }), 'has this sink already'],
  [low({ webhook: 'http://localhost/' }), 'A webhook receives only episodes.'],
  [low({ alertmanager: 'http://localhost/' }), 'Alertmanager receives only episodes.'],
  [alarms({ webhook: 'http://localhost/', headers: { a: 'b\r\nc: d' } }), 'headers.a: A header holds one line'],
  [alarms({ webhook: 'http://localhost/', headers: { 'a: b': 'c' } }), 'This is no name of a header'],
  [alarms({ webhook: 'http://localhost/', headers: { Host: 'c' } }), 'Sidestream sets this header itself'],
  [alarms({ webhook: 'http://localhost/' }, '{kye}'), 'An event has no field kye. Did you mean key?'],
  [alarms({ alertmanager: 'http://localhost/' }, '{key}'), 'Alertmanager takes alarms in its own shape'],
  [alarms('console', '{text}'), 'Only the messages of webhooks have {text}'],
  [{ ...low({ kafka: 'a' }), source: { kafka: 'a' }, brokers }, 'This topic is the source'],
  [{ ...low({ kafka: 'a' }), source: { kafka: 'p.rejected' }, brokers }, 'This topic is the source'],
  [{ outputs: { 'a b': { takes: 'low' } } }, 'outputs.a b: Use letters'],
  [{ outputs: { a: {} } }, 'outputs.a: Say what this output takes'],
  [{ outputs: { a: { takes: 'hihg' } } }, 'outputs.a.takes: The rule has no such band. Did you mean high?'],
  [{ outputs: { a: { takes: ['low', 'critical'] } } }, 'takes[1]: The rule has no such band. Choose from low, high,'],
  [{ outputs: { a: { takes: ['low', 'episodes'] } } }, 'an output of their own'],
  [{ outputs: { rejected: { takes: 'low' } } }, 'kept for rejected records'],
  [{ outputs: { a: { takes: 'low', main: true }, b: { takes: 'high', main: true } } }, 'b.main: Only one output'],
  [{ outputs: { a: { takes: 'low', shape: '{"id":"{key}"}' } } }, 'a.shape: A brace stands alone.'],
  [{ outputs: { a: { takes: 'low', shape: { id: ['{0}'] } } } }, 'shape.id[0]: A placeholder names no field.'],
  [{ outputs: { a: { takes: 'low', shape: { id: { key: null } } } } }, 'shape.id: YAML reads a bare placeholder'],
  [{ outputs: { a: { takes: 'rejected', shape: '{key}' } } }, 'no fields to shape'],
  [
    {
      outputs: {
        a: { takes: 'low', to: [{ file: 'x' }] },
        b: { takes: 'high', to: [{ file: 'x', mode: 'overwrite' }] },
      },
    },
    'Give it one mode',
  ],
])('refuses %j', (settings, message) => {
  expect(() => check(settings)).toThrow(
    expect.objectContaining({ kind: 'usage', message: expect.stringContaining(message) }),
  );
});

const outputsOf = (config) => planOf(config).shown.outputs;

test('knows the source through links of every kind, even before it exists', () => {
  symlinkSync(at('in.csv'), at('soft'));
  linkSync(at('in.csv'), at('hard'));
  symlinkSync(at(), at('here'));
  symlinkSync('later.csv', at('dangling'));
  for (const file of ['soft', 'hard', 'here/in.csv']) expect(() => check(low({ file }))).toThrow('is the source');
  for (const file of ['dangling', 'here/later.csv']) {
    expect(() => check({ ...low({ file }), source: { file: 'later.csv', follow: true } })).toThrow('is the source');
  }
});

test('makes every path absolute, leaves the input alone, and changes nothing the second time', () => {
  const settings = {
    ...low({ file: 'out/low' }),
    process: pathToFileURL(at('f.ts')).href,
    tls: { ca: 'ca.pem' },
    sasl: { mechanism: 'oauthbearer', tokenFile: 'token' },
  };
  const before = structuredClone(settings);
  const config = check(settings);
  expect(config).toMatchObject({
    source: { file: at('in.csv') },
    process: at('f.ts'),
    tls: { ca: at('ca.pem') },
    sasl: { tokenFile: at('token') },
    outputs: { low: { to: [{ file: at('out/low'), mode: 'append' }] } },
  });
  expect(settings).toEqual(before);
  expect(checkPipeline(config, '/elsewhere')).toEqual(config);
});

test('KAFKA_BROKERS serves where a topic is named and brokers are not', () => {
  vi.stubEnv('KAFKA_BROKERS', 'a:1, b:2');
  expect(check({ source: { kafka: 't' } }).brokers).toEqual(['a:1', 'b:2']);
  expect(check({ source: { kafka: 't' }, brokers }).brokers).toEqual(brokers);
  expect(check({}).brokers).toBeUndefined();
  vi.stubEnv('KAFKA_BROKERS', 'a');
  expect(() => check({ source: { kafka: 't' } })).toThrow('KAFKA_BROKERS cannot be read');
});

describe('rejected records go by default', () => {
  const sinks = (settings) => check({ brokers, ...settings }).outputs.rejected?.to;

  test('to a topic with any Kafka sink', () => {
    expect(sinks(low({ file: 'a' }, { kafka: 't' }))).toEqual([{ kafka: 'p.rejected' }]);
  });

  test('to a file beside the others, which is kept as long as any of them', () => {
    const file = at('out/p.rejected.jsonl');
    const overwritten = { file: 'out/a', mode: 'overwrite' };
    expect(sinks(low(overwritten))).toEqual([{ file, mode: 'overwrite', reasons: true }]);
    expect(sinks(low(overwritten, { file: 'b' }))).toEqual([{ file, mode: 'append', reasons: true }]);
  });

  test('also when they are only printed, or mixed in with all', () => {
    const outputs = { all: { takes: 'all', to: [{ kafka: 't' }] }, rejected: { takes: 'rejected', to: ['console'] } };
    expect(sinks({ outputs })).toEqual(['console', { kafka: 'p.rejected' }]);
  });

  test('nowhere when they have a place, or nothing is kept', () => {
    expect(sinks({ outputs: { bad: { takes: ['low', 'rejected'], to: [{ file: 'a' }] } } })).toBeUndefined();
    expect(sinks(low('console'))).toBeUndefined();
  });
});

test('pipelines of one process share neither a name nor a file', () => {
  symlinkSync(at('out'), at('link'));
  const first = check(low({ file: 'out/a' }));
  expect(() => checkTogether([first, check({})])).toThrow('Two pipelines are called p');
  expect(() => checkTogether([first, check({ name: 'q', ...low({ file: 'link/a' }) })])).toThrow('p and q both write');
  expect(() => checkTogether([first, check({ name: 'q', ...low({ file: 'link/b' }) })])).not.toThrow();
});

describe('a cycle', () => {
  const step = (name, source, sink, cluster = brokers) => check({ name, brokers: cluster, source, ...low(sink) });
  const [x, y, z] = ['x', 'y', 'z'].map((kafka) => ({ kafka }));

  test('of any length is refused, and only its members are named', () => {
    const steps = [step('into', { kafka: 'w' }, x), step('a', x, y), step('b', y, z), step('c', z, x)];
    expect(() => checkTogether(steps)).toThrow(
      'for ever: a reads x and writes y; b reads y and writes z; c reads z and writes x.',
    );
  });

  test('is found through links to files, rejected records and other spellings of the brokers', () => {
    symlinkSync(at('out'), at('link'));
    for (const steps of [
      [step('a', x, { file: 'out/new' }), step('b', { file: 'link/new', follow: true }, x)],
      [step('a', x, y), step('b', { kafka: 'a.rejected' }, x)],
      [step('a', x, y, ['other:9092', 'LOCALHOST:9092']), step('b', y, x, ['127.0.0.1:9092'])],
    ]) {
      expect(() => checkTogether(steps)).toThrow('go round for ever');
    }
  });

  test('is neither two ways to one topic, nor the same names on another cluster', () => {
    expect(() => checkTogether([step('a', x, y), step('b', x, z), step('c', y, z)])).not.toThrow();
    expect(() => checkTogether([step('a', x, y), step('b', y, x, ['other:9092'])])).not.toThrow();
  });
});

test('the description of outputs holds no folder and no secret', () => {
  const outputs = {
    all: { takes: 'all', main: true, shape: '{key}', to: ['console', { file: 'out/a' }] },
    alerts: { takes: 'episodes', to: [{ webhook: 'https://user:secret@localhost:8443/secret?secret' }] },
  };
  const [all, alerts] = outputsOf(check({ outputs, rule: { threshold: 30, watch: { band: 'high' } } }));
  expect(all).toEqual({
    name: 'all',
    main: true,
    takes: ['low', 'high', 'rejected'],
    shaped: true,
    sinks: [
      { kind: 'console', name: 'console' },
      { kind: 'file', name: 'a' },
    ],
  });
  expect(alerts.sinks).toEqual([{ kind: 'webhook', name: 'localhost:8443' }]);
});

test.for([{ takes: 'episodes' }, { takes: ['episodes'] }])(
  'an output that takes $takes is shown as shaped',
  (alerts) => {
    expect(outputsOf(check({ outputs: { alerts } }))).toMatchObject([{ shaped: true }]);
  },
);

test('an output with a condition does not replace the one for rejected records', () => {
  const late = { takes: 'rejected', where: "reason == 'late'", to: [{ file: 'late.jsonl' }] };
  expect(check({ read: { late: '5m' }, outputs: { late } }).outputs.rejected.to).toMatchObject([
    { file: at('p.rejected.jsonl') },
  ]);
});

test.each([
  ['rejected', "reason == 'late'", 'without read.late'],
  ['all', "value > 1 && reason in ['late', 'process_failed']", 'without a process function'],
  ['high', "'malformed' == reason", 'Only rejected records have a reason'],
  ['high', "band == 'low'", 'not in the band low'],
])('an output that takes %s where %s could get nothing', (takes, where, cause) => {
  expect(() => check({ outputs: { a: { takes, where } } })).toThrow(cause);
});

test.each([
  ['rejected', "reason != 'late'"],
  ['rejected', "reason in ['late', 'malformed']"],
  ['high', "reason == 'late' || value > 1"],
  ['high', "!(band == 'low')"],
  ['all', "band == 'low'"],
])('an output that takes %s where %s may get something', (takes, where) => {
  expect(check({ outputs: { a: { takes, where } } }).outputs.a.where).toBe(where);
});

test('a rule with watches needs no threshold, unless something in it refers to one', () => {
  const watch = { silent: '5m' };
  expect(check({ rule: { watch }, outputs: {} }).rule).toMatchObject({ threshold: [], bands: ['readings'] });
  for (const rule of [{}, { watch: { band: 'high' } }, { watch, keys: { a: 1 } }, { watch, bands: ['a', 'b'] }])
    expect(() => check({ rule })).toThrow('rule.threshold: Give a number');
});
