import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { describe, expect, test } from '../support/vitest.ts';
import { linesIn, pipelineFile, readings, textOf, toFiles } from './files.rig.ts';

const DAY_MS = 86_400_000;
const [first, second] = [readings(100), readings(100, 100)];

/** A pipeline from a topic to a topic, with calls for its file. */
async function topicPipeline(rig, sourceSettings = {}) {
  const { topic, high } = await routing(rig, 1, sourceSettings);
  const outputs = { high: { takes: 'high', to: [{ kafka: high }] } };
  const [, file] = pipelineFile(rig, { name: topic, source: { kafka: topic }, outputs });
  return {
    topic,
    high,
    own: (suffix) => `sidestream.${topic}.${suffix}`,
    start: (...flags) => rig.start(['run', file, ...flags]),
    delivered: async () => valuesOf(await rig.judge.read(high)),
    /** `check` and `run` must say the same. */
    async refusal() {
      const [checked, run] = [await rig.run(['check', file]), await rig.run(['run', file, '--no-dashboard'])];
      expect([checked.code, run.code]).toEqual([1, 1]);
      expect(run.stderr).toContain(checked.stderr);
      return checked.stderr;
    },
  };
}

async function deliverFirst(rig, pipeline) {
  await rig.judge.send(pipeline.topic, first.all);
  const app = await pipeline.start();
  await app.waitFor(counted(100));
  return app;
}

test('own topics that would lose state are refused, with the settings that mend them', async ({ rig }) => {
  const pipeline = await topicPipeline(rig);
  const { own } = pipeline;
  for (const suffix of ['rules', 'state', 'summaries']) await rig.judge.createTopic(own(suffix));
  const advice = [...(await pipeline.refusal()).matchAll(/Topic (\S+) would lose .* Set (\S+) on it/g)];
  expect(advice.map(([, topic]) => topic)).toEqual([own('rules'), own('state')]);

  for (const [, topic, settings] of advice)
    await rig.judge.alterTopic(topic, Object.fromEntries(settings.split(',').map((setting) => setting.split('='))));
  await deliverFirst(rig, pipeline);
  expect(await pipeline.delivered()).toEqual(first.high);
});

test('partitions that are added to the state topic move no checkpoint', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 2);
  const state = `sidestream.${topic}.state`;
  await rig.judge.createTopic(state, 1, { 'cleanup.policy': 'compact' });
  const send = (rows) =>
    rig.judge.send(
      topic,
      rows.map((value) => ({ value, partition: 1 })),
    );
  await send(first.all);
  const app = await rig.start([...route, '--workers', 2]);
  await app.waitFor(counted(100));
  await app.stop();
  await rig.judge.addPartitions(state, 2);
  await send(second.all);
  await (await app.restart()).waitFor(counted(200));
  expect((await rig.judge.endOffsets(state))[1]).toBe(0);
  expect(valuesOf(await rig.judge.read(high))).toEqual([...first.high, ...second.high]);
});

const expire = async (rig, topic) => rig.judge.deleteRecords(topic, 0, (await rig.judge.endOffsets(topic))[0]);

const LOSSES = {
  'the rule log has expired': (rig, own) => expire(rig, own('rules')),
  'the rule log was deleted': (rig, own) => rig.judge.deleteTopic(own('rules')),
  'the state topic was deleted': (rig, own) => rig.judge.deleteTopic(own('state')),
  'all own topics were deleted': async (rig, own) => {
    for (const suffix of ['rules', 'state', 'summaries']) await rig.judge.deleteTopic(own(suffix));
  },
};

describe.each(Object.keys(LOSSES))('when %s', (loss) => {
  test('it stops, goes on exactly with --resume, and all over again with --reset', async ({ rig }) => {
    const pipeline = await topicPipeline(rig);
    await (await deliverFirst(rig, pipeline)).stop();
    await LOSSES[loss](rig, pipeline.own);
    await rig.judge.send(pipeline.topic, second.all);
    expect(await pipeline.refusal()).toMatch(/has run before: .*group.* has offsets.*--resume.*--reset/s);
    expect(await pipeline.delivered()).toEqual(first.high);

    const resumed = await pipeline.start('--resume');
    await resumed.waitFor(counted(100));
    await resumed.stop();
    const again = await pipeline.start();
    expect((await again.waitFor(({ state }) => state === 'running')).totals.in).toBe(100);
    await again.stop();
    const all = [...first.high, ...second.high];
    expect(await pipeline.delivered()).toEqual(all);

    await (await pipeline.start('--reset')).waitFor(counted(200));
    expect(await pipeline.delivered()).toEqual([...all, ...all]);
  });
});

test.for(['rules', 'state'])(
  'it stops when .%s is gone, although the group has expired too',
  async (suffix, { rig }) => {
    const pipeline = await topicPipeline(rig);
    await (await deliverFirst(rig, pipeline)).stop();
    await rig.judge.deleteGroup(`sidestream.${pipeline.topic}`);
    await rig.judge.deleteTopic(pipeline.own(suffix));
    const message = await pipeline.refusal();
    expect(message).toContain(`missing from topic ${pipeline.own(suffix)}`);
    expect(message).not.toContain('--resume');
  },
);

test.for(['rules', 'state'])(
  'losing .%s while it runs stops it, with no advice to make the topic',
  async (suffix, { rig }) => {
    const pipeline = await topicPipeline(rig);
    const app = await deliverFirst(rig, pipeline);
    await rig.judge.deleteTopic(pipeline.own(suffix));
    await rig.judge.send(pipeline.topic, second.all);
    const { code, stderr } = await app.ended;
    expect([code, stderr]).toEqual([1, expect.stringContaining('deleted or emptied while in use')]);
    expect(stderr).not.toContain('Create it');

    await (await pipeline.start('--resume')).waitFor(({ state, lag }) => state === 'running' && lag === 0);
    expect(await pipeline.delivered()).toEqual([...first.high, ...second.high]);
  },
);

test("a reset of the group's offsets is honoured once, and logged", async ({ rig }) => {
  const pipeline = await topicPipeline(rig);
  const { topic } = pipeline;
  const app = await deliverFirst(rig, pipeline);
  await app.putRule({ threshold: 0 });
  await app.waitFor(({ inForce }) => inForce === 2);
  await app.stop();
  await rig.judge.resetOffset(`sidestream.${topic}`, topic, 0, 95);
  await (await app.restart()).waitFor(counted(105));
  expect(app.stderr).toMatch(/offsets were reset.* 95/);
  expect((await app.revisions())[1].cutovers).toEqual([{ partition: 0, offset: 95 }]);
  await app.stop();

  await rig.judge.send(topic, second.all);
  await rig.judge.resetOffset(`sidestream.${topic}`, topic, 0, 198);
  await (await app.restart()).waitFor(counted(107));
  expect((await (await app.restart()).waitFor(({ state }) => state === 'running')).totals.in).toBe(107);
  expect(await pipeline.delivered()).toEqual([...first.high, ...first.all.slice(95, 99), second.all[98]]);
});

describe('with 30-day-old records in a topic that is kept for ever', () => {
  async function withOldRecords(rig) {
    const pipeline = await topicPipeline(rig, { 'retention.ms': -1 });
    const timestamp = Date.now() - 30 * DAY_MS;
    await rig.judge.send(
      pipeline.topic,
      first.all.map((value) => ({ value, timestamp })),
    );
    return pipeline;
  }

  test('created outputs are kept for ever too', async ({ rig }) => {
    const { topic, high, start } = await withOldRecords(rig);
    await (await start()).waitFor(counted(100));
    for (const output of [high, `${topic}.rejected`])
      expect(await rig.judge.settings(output)).toMatchObject({ 'retention.ms': '-1', 'retention.bytes': '-1' });
  });

  test('an output that would drop them is refused, but not once they are behind', async ({ rig }) => {
    const pipeline = await withOldRecords(rig);
    await rig.judge.createTopic(pipeline.high);
    expect(await pipeline.refusal()).toMatch(new RegExp(`${pipeline.high} keeps records for 7 d.*retention.ms=-1`));
    expect(await rig.judge.endOffsets(pipeline.high)).toEqual([0]);

    await rig.judge.alterTopic(pipeline.high, { 'retention.ms': -1 });
    const app = await pipeline.start();
    await app.waitFor(counted(100));
    await rig.judge.alterTopic(pipeline.high, { 'retention.ms': DAY_MS });
    await rig.judge.send(pipeline.topic, second.all);
    await (await app.restart()).waitFor(counted(200));
  });
});

describe('a file that has been written', () => {
  async function written(rig) {
    const input = rig.file('in.csv', textOf(first.all));
    const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: toFiles() });
    await rig.sidestream(args).output();
    appendFileSync(input, textOf(second.all));
    const at = (...parts) => join(rig.folder, ...parts);
    return { args, at, highLines: () => linesIn(at('high.csv')) };
  }

  test('is not written again from another working folder', async ({ rig }) => {
    const { args, at, highLines } = await written(rig);
    mkdirSync(at('elsewhere'));
    const elsewhere = { cwd: at('elsewhere') };
    for (const call of [['check', args[1]], args, [...args, '--resume']]) {
      const { code, stderr } = await rig.run(call, elsewhere);
      expect([code, stderr]).toEqual([1, expect.stringContaining(`with its state in ${at('.sidestream', 'job')}`)]);
    }
    expect(highLines()).toEqual(first.high);
    await rig.sidestream([...args, '--state', at('.sidestream')], elsewhere).output();
    expect(highLines()).toEqual([...first.high, ...second.high]);

    await rig.sidestream([...args, '--reset'], elsewhere).output();
    expect(await rig.run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('elsewhere') });
  });

  test.for([
    ['the state folder', (path) => rmSync(path(), { recursive: true })],
    ['the checkpoints', (path) => rmSync(path('checkpoint.json'))],
    ['the rule log', (path) => rmSync(path('rules.jsonl'))],
    ["the checkpoints' end", (path) => writeFileSync(path('checkpoint.json'), '{"version":2,"ru')],
    [
      'a revision',
      (path) => writeFileSync(path('rules.jsonl'), readFileSync(path('rules.jsonl'), 'utf8').replace(/.*"rule".*/, '')),
    ],
  ])('is not written again after losing %s, until --reset', async ([, lose], { rig }) => {
    const { args, at, highLines } = await written(rig);
    lose((...parts) => at('.sidestream', 'job', ...parts));
    for (const call of [['check', args[1]], args, args])
      expect(await rig.run(call)).toMatchObject({ code: 1, stderr: expect.stringContaining('--reset') });
    expect(highLines()).toEqual(first.high);
    await rig.sidestream([...args, '--reset']).output();
    expect(highLines()).toEqual([...first.high, ...first.high, ...second.high]);
  });

  test('goes on with --resume after its whole folder was moved', async ({ rig }) => {
    const { at } = await written(rig);
    mkdirSync(at('moved'));
    for (const name of ['in.csv', 'job.yaml', 'high.csv', '.high.csv.sidestream', '.sidestream'])
      renameSync(at(name), at('moved', name));
    await rig.sidestream(['run', 'job.yaml', '--no-dashboard', '--resume'], { cwd: at('moved') }).output();
    expect(linesIn(at('moved', 'high.csv'))).toEqual([...first.high, ...second.high]);
  });

  test('keeps what another pipeline has appended since a crash', async ({ rig }) => {
    rig.file('in.csv', textOf(first.all));
    const args = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, outputs: toFiles() }).slice(0, 2);
    for (const name of ['one', 'other']) {
      const app = await rig.start([...args, '--name', name, '--state', 'state']);
      await app.waitFor(counted(100));
      await app.kill();
    }
    expect(await rig.run([...args, '--name', 'one', '--state', 'state', '--no-dashboard'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('high.csv grew'),
    });
    expect(linesIn(join(rig.folder, 'high.csv'))).toEqual([...first.high, ...first.high]);
  });
});

describe('a followed file that goes to files', () => {
  async function running(rig) {
    const input = rig.file('a/in.csv', textOf(first.all));
    const settings = { read: { value: 3 }, rule: { threshold: 30 }, source: { file: 'in.csv', follow: true } };
    const write = (high) =>
      rig.file(
        'a/job.yaml',
        JSON.stringify({ ...settings, outputs: { high: { takes: 'high', to: [{ file: high }] } } }),
      );
    write('high.csv');
    const at = (...parts) => join(rig.folder, ...parts);
    const args = (folder = 'a') => ['run', at(folder, 'job.yaml'), '--state', at(folder, 'state')];
    const app = await rig.start(args());
    await app.waitFor(counted(100));
    return { app, args, at, write, more: () => appendFileSync(input, textOf(second.all)) };
  }
  const all = [...first.high, ...second.high];

  test('is not cut back by a copy of the state from while it ran', async ({ rig }) => {
    const { app, args, at, more } = await running(rig);
    cpSync(at('a/state'), at('backup'), { recursive: true });
    await app.restart();
    more();
    await app.waitFor(counted(200));
    await app.kill();
    cpSync(at('backup'), at('a/state'), { recursive: true });
    for (const call of [args().with(0, 'check'), [...args(), '--no-dashboard']])
      expect(await rig.run(call)).toMatchObject({ code: 1, stderr: expect.stringContaining('holds later commits') });
    expect(linesIn(at('a/high.csv'))).toEqual(all);
  });

  test('loses what a crash left in it, although its folder was copied elsewhere', async ({ rig }) => {
    const { app, args, at, more } = await running(rig);
    await app.kill();
    more();
    appendFileSync(at('a/high.csv'), textOf(second.high.slice(0, 5)));
    cpSync(at('a'), at('b'), { recursive: true });
    await (await rig.start([...args('b'), '--resume'])).waitFor(counted(200));
    expect(linesIn(at('b/high.csv'))).toEqual(all);
  });

  test('is not left for another with what a crash left in it', async ({ rig }) => {
    const { app, args, at, write, more } = await running(rig);
    await app.kill();
    more();
    appendFileSync(at('a/high.csv'), textOf(second.high.slice(0, 5)));
    write('next.csv');
    const { stderr } = await rig.run([...args(), '--resume', '--no-dashboard']);
    truncateSync(at('a/high.csv'), Number(/truncate -s (\d+)/.exec(stderr)[1]));
    await (await rig.start([...args(), '--resume'])).waitFor(counted(200));
    expect([...linesIn(at('a/high.csv')), ...linesIn(at('a/next.csv'))]).toEqual(all);
  });

  test('gets no more lines once it has been rotated', async ({ rig }) => {
    const { app, args, at, write, more } = await running(rig);
    renameSync(at('a/high.csv'), at('a/high.csv.1'));
    more();
    expect((await app.ended).code).toBe(1);
    write('next.csv');
    await (await rig.start([...args(), '--resume'])).waitFor(counted(200));
    expect([...linesIn(at('a/high.csv.1')), ...linesIn(at('a/next.csv'))]).toEqual(all);
  });
});

describe('a file that goes to a topic', () => {
  async function delivered(rig) {
    rig.file('in.csv', textOf(first.all));
    const [name, high] = [rig.name('job'), rig.name('high')];
    const outputs = { high: { takes: 'high', to: [{ kafka: high }] } };
    const args = (changes = {}) => pipelineFile(rig, { name, source: { file: 'in.csv' }, outputs, ...changes });
    await rig.sidestream(args()).output();
    return { name, high, args };
  }

  test('is not delivered again when all own topics are lost', async ({ rig }) => {
    const { name, high, args } = await delivered(rig);
    for (const suffix of ['rules', 'state', 'summaries']) await rig.judge.deleteTopic(`sidestream.${name}.${suffix}`);
    expect(await rig.run(args())).toMatchObject({ code: 1, stderr: expect.stringContaining(`it wrote topic ${high}`) });
    await rig.sidestream([...args(), '--reset']).output();
    expect(await rig.run([...args(), '--reset'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('are discarded'),
    });
  });

  test('is not delivered again when its name is edited', async ({ rig }) => {
    const { name, high, args } = await delivered(rig);
    expect(await rig.run(args({ name: rig.name('renamed') }))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`under the name ${name}`),
    });
    expect(valuesOf(await rig.judge.read(high))).toEqual(first.high);
  });

  test('is not delivered again when its last topic is taken away', async ({ rig }) => {
    const { name, args } = await delivered(rig);
    const { code, stderr } = await rig.run([...args({ outputs: toFiles() }), '--resume']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('keep one output to a topic')]);
    appendFileSync(join(rig.folder, 'in.csv'), textOf(second.all));
    const rejected = { takes: 'rejected', to: [{ kafka: `${name}.rejected` }] };
    await rig.sidestream([...args({ outputs: { ...toFiles(), rejected } }), '--resume']).output();
    expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(second.high);
  });

  test('tells of an output that was deleted meanwhile', async ({ rig }) => {
    const { high, args } = await delivered(rig);
    await rig.judge.deleteTopic(high);
    expect((await rig.run(args())).stderr).toContain(`Topic ${high} was deleted`);
  });
});

test('a pipeline file that is renamed does not write its files again', async ({ rig }) => {
  rig.file('in.csv', textOf(first.all));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: toFiles() });
  await rig.sidestream(args).output();
  renameSync(args[1], join(rig.folder, 'plant.yaml'));
  const renamed = args.with(1, 'plant.yaml');
  expect(await rig.run(renamed)).toMatchObject({ code: 2, stderr: expect.stringContaining('under the name job') });
  await rig.sidestream([...renamed, '--name', 'job']).output();
  expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(first.high);
});
