// biome-ignore-all lint/suspicious/noTemplateCurlyInString: pipeline files refer to variables in this way.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { folderWith } from '../../base/folder.rig.ts';
import { editorSchema } from './json-schema.rig.ts';
import { loadPipelineFile } from './load.ts';

const DOCS = join(import.meta.dirname, '../../../docs');
const SOURCE = 'source: { generator: sensors }';

const load = (lines, overrides?) =>
  loadPipelineFile(folderWith({ 'my job.yaml': lines.join('\n') })('my job.yaml'), overrides);

/** The message, without the folder. */
const refusalOf = (lines, overrides?) =>
  load(lines, overrides).then(
    () => expect.unreachable(),
    ({ kind, message }) => (kind === 'usage' ? message.replace(/^.*my job/gm, 'job') : expect.unreachable(message)),
  );

function stubVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

afterEach(() => vi.unstubAllEnvs());

test('the schema for editors is current (update it with vitest -u)', async () => {
  await expect(`${JSON.stringify(editorSchema(), null, 2)}\n`).toMatchFileSnapshot(join(DOCS, 'pipeline.schema.json'));
});

test('every example loads, and satisfies the schema for editors', async () => {
  const examples = readdirSync(join(DOCS, 'examples'), { recursive: true }).filter((name) => name.endsWith('.yaml'));
  expect(examples.length).toBeGreaterThanOrEqual(5);
  const editor = z.fromJSONSchema(editorSchema());
  for (const path of examples.map((example) => join(DOCS, 'examples', example))) {
    await loadPipelineFile(path);
    editor.parse(parse(readFileSync(path, 'utf8')));
  }
  expect(editor.safeParse({ source: { kafka: 'a' }, workers: '${WORKERS}' }).success).toBe(true);
  expect(editor.safeParse({ source: { kafka: 'a' }, workers: 'many' }).success).toBe(false);
});

test('the name and the paths come from where the file is', async () => {
  const at = folderWith({ 'jobs/my job.yaml': 'source: { file: ../in.csv }' });
  expect(await loadPipelineFile(at('jobs/my job.yaml'))).toMatchObject({
    name: 'my-job',
    source: { file: at('in.csv') },
  });
});

test('each mistake has its line', async () => {
  const lines = [
    SOURCE,
    'rule:',
    '  treshold: 30',
    'outputs:',
    '  a:',
    '    takes: all',
    '    to:',
    '      - console',
    '      - fil: x',
  ];
  expect((await refusalOf(lines)).split('\n')).toEqual([
    'job.yaml:3: rule.treshold: Unknown setting. Did you mean threshold?',
    'job.yaml:2: rule.threshold: Give a number, or a list of rising numbers. Only a rule that has just watches, none on a band, needs none.',
    'job.yaml:9: outputs.a.to[1].fil: Unknown setting. Did you mean file?',
  ]);
});

test.each([
  [[''], 'job.yaml:1: This is no pipeline.'],
  [['- a'], 'job.yaml:1: This is no pipeline.'],
  [[SOURCE, 'name: a', 'name: b'], 'job.yaml:3: This is not valid YAML (duplicate key).'],
  [[SOURCE, '---', SOURCE], 'job.yaml:2: This is not valid YAML (multiple docs).'],
  [[SOURCE, 'name: *a'], 'An alias (*name) has no anchor'],
  [[SOURCE, 'read: &a { key: *a }'], 'repeats without end'],
  [
    [SOURCE, 'outputs:', '  a: { takes: all, shape: { id: {key} } }'],
    'job.yaml:3: outputs.a.shape.id: YAML reads a bare',
  ],
])('refuses %j', async (lines, message) => {
  expect(await refusalOf(lines)).toContain(message);
});

test('a file that is missing is a wrong call', async () => {
  await expect(loadPipelineFile(folderWith()('none.yaml'))).rejects.toMatchObject({ kind: 'usage' });
});

test('keys that look like numbers stay as they are written', async () => {
  const { rule } = await load([SOURCE, 'rule: { threshold: 1, keys: { 007: 2, 1.50: 3, null: 4 } }']);
  expect(rule.keys).toEqual({ '007': 2, '1.50': 3, null: 4 });
});

test('overrides replace settings, and go into read and rule field by field', async () => {
  const lines = [
    SOURCE,
    'workers: ${UNSET_VARIABLE}',
    'read: { key: 1, value: 3 }',
    'rule: { threshold: 1, equal: high }',
  ];
  const overrides = { name: undefined, workers: 2, read: { value: 2, key: undefined }, rule: { threshold: 5 } };
  expect(await load(lines, overrides)).toMatchObject({
    name: 'my-job',
    workers: 2,
    read: { key: 1, value: 2 },
    rule: { threshold: 5, equal: 'high' },
  });
  expect((await load([SOURCE], { rule: { threshold: undefined } })).rule.bands).toEqual(['readings']);
  expect(await refusalOf([SOURCE], { workers: 0 })).toBe(
    'job.yaml, as overridden: workers: Give a number of at least 1.',
  );
});

test('an override of one computed field hides no mistake in another', async () => {
  const overrides = { read: { compute: { half: 'price / 2' } } };
  const withTotal = (total) => [SOURCE, 'read:', '  compute:', '    half: ${UNSET_VARIABLE}', `    total: ${total}`];
  expect(await refusalOf(withTotal('price${UNSET_VARIABLE}'), overrides)).toMatch(
    /^job.yaml:5: read.compute.total: The environment variable UNSET_VARIABLE is not set\.[^\n]*$/,
  );
  expect(await refusalOf(withTotal('price *'), overrides)).toMatch(/^job.yaml:5: read.compute.total: /);
});

test('a variable takes the type of its setting, and needs no quotes', async () => {
  stubVariables({ BROKERS: 'a:1, b:2', LIMITS: '-1.5,30', DIGITS: '007', ON: 'true', EMPTY: '' });
  const config = await load([
    'brokers: [${BROKERS}, c:3] # ${IN_A_COMMENT}',
    'source: { kafka: t-${DIGITS} }',
    'tls: ${ON}',
    'sasl: { mechanism: plain, username: ${ON}, password: ${DIGITS} }',
    'rule: { threshold: ${LIMITS} }',
    'workers: ${EMPTY:-3}',
    'outputs: { a: { takes: all, shape: "$${price}" } }',
  ]);
  expect(config).toMatchObject({
    brokers: ['a:1', 'b:2', 'c:3'],
    source: { kafka: 't-007' },
    tls: true,
    sasl: { username: 'true', password: '007' },
    rule: { threshold: [-1.5, 30] },
    workers: 3,
    outputs: { a: { shape: '${price}' } },
  });
  expect((await load([SOURCE, 'brokers: ${BROKERS}'])).brokers).toEqual(['a:1', 'b:2']);
});

test('what a variable holds cannot change the structure', async () => {
  const password = '" }\nworkers: 9 # ${HOME} $& \uE0000\uE001';
  stubVariables({ PASSWORD: password });
  const config = await load([SOURCE, 'sasl: { mechanism: plain, username: u, password: "${PASSWORD}" }']);
  expect(config.sasl.password).toBe(password);
  expect(config.workers).toBeUndefined();
});

test('an unset variable is named, with its line', async () => {
  expect(await refusalOf([SOURCE, 'name: ${UNSET_VARIABLE}'])).toMatch(
    /^job.yaml:2: name: The environment variable UNSET_VARIABLE is not set\./,
  );
});

test.each([
  'workers: ${SECRET}',
  'brokers: ${SECRET}',
  'process: ${SECRET}',
  'outputs: { a: { takes: ${SECRET} } }',
  'outputs: { a: { takes: episodes, to: [{ webhook: ${SECRET} }] } }',
  'sasl: { mechanism: ${SECRET}, username: u, password: p }',
  'sasl: { mechanism: plain, username: u, password: "hunter2 }',
  'sasl: { mechanism: plain, username: u, password: *hunter2 }',
  'sasl: { mechanism: plain, username: u, password: !hunter2 }',
])('the error for %s holds no secret', async (line) => {
  stubVariables({ SECRET: 'hunter2' });
  expect(await refusalOf([SOURCE, line])).not.toContain('hunter2');
});
