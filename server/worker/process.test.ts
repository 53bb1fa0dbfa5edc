import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../base/folder.rig.ts';
import { emitted } from './outputs.rig.ts';

const ROOT = join(import.meta.dirname, '../..');
const outputs = { main: { main: true }, side: {}, copy: { takes: 'all' } };

function processed(module, messages, { file = 'f.ts', ...settings } = {}) {
  return emitted({ process: file, outputs, ...settings }, messages, folderWith({ [file]: module })());
}

const withSide = (body) => `import { outputTag } from 'sidestream';
  const side = outputTag('side');
  export default (reading, context) => { ${body} };`;

test.each([
  ['f.ts', withSide('const n: number = reading.value; context.output(side, n);')],
  ['f.js', withSide('context.output(side, reading.value);')],
  ['f.mjs', withSide('context.output(side, reading.value);')],
  [
    'f.cjs',
    `const side = require('sidestream').outputTag('side'); module.exports = (r, c) => c.output(side, r.value);`,
  ],
])('%s finds the package from outside any project', async (file, module) => {
  expect((await processed(module, ['a,1,5'], { file })).lines).toEqual(['side> 5', 'copy> a,1,5']);
});

test('it emits nothing, one or many values, each written as its type asks', async () => {
  const module = withSide(`
    if (reading.key === 'none') return;
    const { emit } = context;
    for (const value of ['text', Buffer.from('bytes'), reading, { ...reading }, [1n], null]) emit(value);
    context.output(outputTag('side', (list) => list.join('|')), [reading.timeText, reading.text, reading.field(4)]);`);
  expect((await processed(module, ['none,1,1', 'a, 1547718199,5,x'])).lines).toEqual([
    'copy> none,1,1',
    'main> text',
    'main> bytes',
    'main> a, 1547718199,5,x',
    'main> {"key":"a","time":1547718199000,"value":5}',
    'main> ["1"]',
    'main> null',
    'side> 1547718199|a, 1547718199,5,x|x',
    'copy> a, 1547718199,5,x',
  ]);
});

test('many texts stay whole and in order among other scripts, bytes and discarded ones', async () => {
  const module = withSide(`
    context.emit(reading.key.repeat(reading.value % 7));
    context.emit(reading.value % 2 ? reading : Buffer.from('bytes'));
    if (reading.value % 50 === 3) throw new Error('discarded');`);
  const keyOf = (row) => (row === 1500 ? 'Küche 温度' : `key${row}`);
  const rows = Array.from({ length: 3000 }, (_, row) => row);
  const messages = rows.map((row) => `${keyOf(row)},1,${row}`);
  const { texts } = await processed(module, messages, { outputs: { main: { main: true } } });
  const kept = rows.filter((row) => row % 50 !== 3);
  expect(texts).toEqual(kept.flatMap((row) => [keyOf(row).repeat(row % 7), row % 2 ? messages[row] : 'bytes']));
});

test("it sees the band and the thresholds of the reading's key", async () => {
  const module = withSide('context.emit([context.band, context.threshold, context.thresholds]);');
  const settings = { rule: { threshold: [0, 30], keys: { b: [1, 2] } }, outputs: { main: { main: true } } };
  expect((await processed(module, ['a,1,-5', 'a,1,5', 'b,1,5'], settings)).texts).toEqual([
    '["low",0,[0,30]]',
    '["middle",0,[0,30]]',
    '["high",2,[1,2]]',
  ]);
});

test('a throw discards what that reading emitted and rejects it; rejected rows are never passed', async () => {
  const module = withSide(`context.emit(reading.key); if (reading.value > 30) throw new Error('too hot');`);
  const outputs = { main: { main: true }, high: { takes: 'high' }, bad: { takes: 'rejected' } };
  const { lines, batch } = await processed(module, ['a,1,1', 'b,1,31', 'c,1,x', 'd,1,2'], { outputs });
  expect(lines).toEqual(['main> a', 'bad> b,1,31', 'bad> c,1,x', 'main> d']);
  expect([batch.reasonOf(1), batch.details.get(1)]).toEqual(['process_failed', 'too hot, at f.ts:3']);
});

test.each([
  ['(reading) => reading', ['process_returned']],
  ['({ value }) => value * 2', ['process_returned']],
  ['(reading, { emit }) => reading.value > 1 && emit(reading)', []],
  ['(reading, { emit }) => { emit(reading); return reading; }', []],
])('a function that returns instead of emitting is warned of once: %s', async (text, expected) => {
  expect((await processed(`export default ${text};`, ['a,1,1', 'b,1,2'])).warnings).toEqual(expected);
});

test.each([
  ['export default class P { process() {} }', 'exports a class'],
  ['export default async () => {};', 'exports an async'],
  ['export const process = () => {};', 'no function as its default export'],
  ['export default (', 'cannot be loaded'],
  [withSide(`return Promise.reject(new Error('late'));`), 'returned a promise'],
  [withSide(`try { context.output(outputTag('sdie'), 1); } catch {}`), 'emitted to sdie, which is not among'],
  [withSide(`context.output('side', 1);`), 'no tag'],
  [withSide(`reading.field('site');`), 'asks for the column site'],
])('a fault of the program stops the pipeline, and rejects nothing: %s', async (module, message) => {
  await expect(processed(module, ['a,1,1'])).rejects.toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(message),
  });
});

test('the examples compile, and a wrong type for a tag does not', () => {
  const examples = join(ROOT, 'docs/examples');
  const compilerOptions = { typeRoots: [join(ROOT, 'node_modules/@types')], rootDir: '/' };
  const at = folderWith({
    'tsconfig.json': JSON.stringify({
      extends: join(examples, 'tsconfig.json'),
      compilerOptions,
      include: ['.', examples, join(ROOT, 'server/**/*.d.ts')],
    }),
    'wrong.mts': `import { outputTag, type ProcessFunction } from 'sidestream';
      const low = outputTag<[string, number]>('low');
      export const right: ProcessFunction<string> = ({ key, value }, { output }) => output(low, [key, value]);
      export const swapped: ProcessFunction = ({ key }, { output }) => output(low, [key, key]);
      export const wider: ProcessFunction = ({ key }, { output }) => output(low, key as unknown);
      export const main: ProcessFunction<string> = ({ value }, { emit }) => emit(value);
      export const late: ProcessFunction = async () => {};`,
  });
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { stdout } = spawnSync(process.execPath, [tsc, '--pretty', 'false'], { cwd: at(), encoding: 'utf8' });
  const places = [...stdout.matchAll(/^(\S+)\((\d+),\d+\): error/gm)].map(([, file, line]) => `${file}:${line}`);
  expect(places, stdout).toEqual(['wrong.mts:4', 'wrong.mts:5', 'wrong.mts:6', 'wrong.mts:7']);
});
