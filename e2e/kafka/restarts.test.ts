import { appendFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { linesIn, pipelineFile, readings, sizeOf, textOf, toFiles } from './files.rig.ts';

const [first, second] = [readings(100), readings(100, 100)];
const source = { file: 'in.csv' };

const highLines = (rig) => linesIn(join(rig.folder, 'high.csv'));
const valuesIn = async (rig, topic) => (await rig.judge.read(topic)).map(({ value }) => value);

/** The same pipeline with each kind of commit point. */
const DESTINATIONS = {
  'an appended file': (rig) => ({ to: [{ file: 'high.csv' }], delivered: async () => highLines(rig) }),
  'a topic': (rig) => ({ to: [{ kafka: rig.name('high') }], delivered: () => valuesIn(rig, rig.name('high')) }),
};

describe.each(Object.keys(DESTINATIONS))('with %s', (kind) => {
  function setUp(rig) {
    const { to, delivered } = DESTINATIONS[kind](rig);
    const input = rig.file('in.csv', textOf(first.all));
    const run = (shape, ...flags) => {
      const outputs = { high: { takes: 'high', shape, to } };
      return rig.run([...pipelineFile(rig, { name: rig.name('job'), source, outputs }), ...flags]);
    };
    return { input, run, delivered };
  }

  test('a finished file is not delivered twice without --reset', async ({ rig }) => {
    const { run, delivered } = setUp(rig);
    expect((await run()).code).toBe(0);
    expect(await run()).toMatchObject({ code: 0, stderr: expect.stringContaining('--reset') });
    expect(await delivered()).toEqual(first.high);
    expect((await run(undefined, '--reset')).code).toBe(0);
    expect(await delivered()).toEqual([...first.high, ...first.high]);
  });

  test('a changed pipeline under an old name is refused, and each of the three remedies works', async ({ rig }) => {
    const { input, run, delivered } = setUp(rig);
    const shape = 'new {key},{time},{3}';
    const shaped = (...sides) => sides.flatMap(({ high }) => high.map((row) => `new ${row}`));
    await run();
    appendFileSync(input, textOf(second.all));

    const { code, stderr } = await run(shape);
    expect(code).toBe(2);
    for (const part of ['outputs.high.shape', shape, '--name', '--resume', '--reset']) expect(stderr).toContain(part);
    const expected = [...first.high];
    expect(await delivered()).toEqual(expected);

    for (const [flags, added] of [
      [['--resume'], shaped(second)],
      [[], []],
      [['--reset'], shaped(first, second)],
      [['--name', rig.name('other')], shaped(first, second)],
    ]) {
      expect((await run(shape, ...flags)).code).toBe(0);
      expected.push(...added);
      expect(await delivered()).toEqual(expected);
    }
  });
});

test('--resume keeps positions and files when the first Kafka sink is added', async ({ rig }) => {
  const [name, topic] = [rig.name('job'), rig.name('copy')];
  const input = rig.file('in.csv', textOf(first.all));
  await rig.sidestream(pipelineFile(rig, { name, source, outputs: toFiles() })).output();
  appendFileSync(input, textOf(second.all));

  const outputs = { ...toFiles(), copy: { takes: 'high', to: [{ kafka: topic }] } };
  const args = pipelineFile(rig, { name, source, outputs });
  expect((await rig.run(args)).code).toBe(2);
  await rig.sidestream([...args, '--resume']).output();
  expect(highLines(rig)).toEqual([...first.high, ...second.high]);
  expect(await valuesIn(rig, topic)).toEqual(second.high);
});

test('a finished run into overwritten files starts afresh', async ({ rig }) => {
  const args = pipelineFile(rig, { source, outputs: toFiles('overwrite') });
  for (const { all, high, rejected } of [first, first, second]) {
    rig.file('in.csv', textOf(all));
    await rig.sidestream(args).output();
    expect(highLines(rig)).toEqual(high);
    expect(linesIn(join(rig.folder, 'job.rejected.jsonl'))).toHaveLength(rejected.length);
  }
});

test('an interrupted finite run resumes, and does not overwrite what it wrote', async ({ rig }) => {
  const outputs = { all: { takes: 'all', shape: '{key}', to: [{ file: 'out', mode: 'overwrite' }, 'console'] } };
  const args = pipelineFile(rig, { source: { generator: 'stocks', count: 100, rate: 25 }, read: {}, outputs });
  const interrupted = rig.sidestream(args);
  await waitFor(() => interrupted.stdout);
  const before = (await interrupted.stop()).stdout;
  const after = await rig.sidestream(args).output();

  const stocks = Array.from({ length: 100 }, (_, n) => `stock-${n}`);
  expect(before).not.toContain('stock-99');
  expect(before + after).toBe(textOf(stocks.map((stock) => `all> ${stock}`)));
  expect(linesIn(join(rig.folder, 'out'))).toEqual(stocks);
});

test('a second instance on the same files is refused, and the first goes on unharmed', async ({ rig }) => {
  const input = rig.file('in.csv', textOf(first.all));
  const args = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, outputs: toFiles('overwrite') });
  const running = rig.sidestream(args);
  await waitFor(() => sizeOf(join(rig.folder, 'high.csv')));

  symlinkSync(rig.folder, join(rig.folder, 'link'));
  const throughLink = ['run', 'link/job.yaml', '--no-dashboard', '--name', 'linked'];
  for (const call of [
    args,
    [...args, '--reset'],
    [...args, '--state', 'other'],
    [...args, '--name', 'b'],
    throughLink,
  ]) {
    expect(await rig.run(call)).toMatchObject({ code: 2, stderr: expect.stringContaining('Another instance') });
  }

  appendFileSync(input, textOf(second.all));
  await expect.poll(() => highLines(rig)).toEqual([...first.high, ...second.high]);
  expect((await running.stop()).code).toBe(0);
});

test('a mistake in a pipeline file ends the run with its line, before anything is written', async ({ rig }) => {
  const lines = [
    'source: { file: in.csv }',
    'outputs:',
    '  all: { takes: all, to: [{ file: in.csv, mode: overwrite }] }',
  ];
  const input = rig.file('in.csv', textOf(first.all));
  rig.file('job.yaml', textOf(lines));
  expect(await rig.run(['run', 'job.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^job.yaml:3: outputs.all.to\[0\]: This file is the source/),
  });
  expect(linesIn(input)).toEqual(first.all);
});

test.for(["'lookup failed'", '42', 'null'])(
  'a worker that keeps throwing %s is given up by name',
  async (thrown, { rig }) => {
    rig.file('in.csv', textOf(first.all));
    rig.file('late.js', `queueMicrotask(() => { throw ${thrown}; }); export default () => {};`);
    const { code, stderr } = await rig.run(pipelineFile(rig, { source, process: 'late.js', outputs: toFiles() }));
    expect(code).toBe(1);
    expect(stderr).toContain(`A worker keeps crashing. Check any process function: ${thrown.replaceAll("'", '')}`);
  },
);
