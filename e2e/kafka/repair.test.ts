import { readFileSync, writeFileSync } from 'node:fs';
import { withCluster } from '../../server/kafka/cluster.ts';
import { RecordWriter } from '../../server/kafka/records.ts';
import { takeOverCorrection } from '../../server/state/correction-progress.ts';
import { COMPACTED, EAGER_CLEANER } from '../support/compaction.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const pipelineOf = (rig, source, more = '') =>
  rig.file(
    `${rig.name('repair')}.yaml`,
    `source: ${source}
read: { format: csv, key: 1, time: 2, value: 3 }
rule: { threshold: 30 }
workers: 1
outputs:
  high: { takes: high, to: [{ kafka: ${rig.name('high')} }] }
  low: { takes: low, to: [{ kafka: ${rig.name('low')} }] }
${more}`,
  );

const START = 1_700_000_000_000;
/** Values run from 0 to 99, and every 500th record has none. */
const recordsOf = (from, count, partitions = 4) =>
  Array.from({ length: count }, (_, at) => {
    const number = from + at;
    const key = `s${number % 37}`;
    const value = `${key},${START + number * 1000},${number % 500 === 499 ? 'n/a' : (number * 7919) % 100}`;
    return { key, value, partition: (number % 37) % partitions, headers: [['trace', `t${number}`]] };
  });
const numberIn = ({ value }) => Number(value.split(',')[2]);

async function apply(app, threshold) {
  const { revision } = await app.putRule({ threshold });
  await app.waitFor(({ inForce }) => inForce === revision);
}

const ended = (app, id) =>
  waitFor(
    () => app.call('GET', `corrections/${id}`),
    ({ state }) => state !== 'running',
  );

/** What the topic of corrections must hold for a record of the source. */
const correctionOf = ({ offset, headers, ...record }, was, band) => ({
  ...record,
  headers: [
    ...headers,
    ['sidestream.was', was],
    ['sidestream.band', band],
    ['sidestream.partition', String(record.partition)],
    ['sidestream.offset', String(offset)],
  ],
});
const withoutOffset = ({ offset: _offset, ...record }) => record;

test('after a wrong revision and kill -9, the corrections are the misrouted records, once each', async ({ rig }) => {
  const [source, topic] = [await rig.topic('in', 4), rig.name('fixes')];
  const app = await rig.start(['run', pipelineOf(rig, `{ kafka: ${source} }`)]);
  let sent = 0;
  const feed = async (count) => {
    await rig.judge.send(source, recordsOf(sent, count), 'lz4');
    sent += count;
    await app.waitFor(({ totals }) => totals.in === sent);
  };
  await feed(2000);
  await apply(app, 80);
  await feed(120_000);
  await apply(app, 30);
  await feed(2000);

  // What went astray is told from the live output, and not from the cut-overs.
  const low = await rig.judge.read(rig.name('low'));
  const astray = new Set(low.filter((record) => numberIn(record) > 30).map(({ value }) => value));
  const expected = (await rig.judge.read(source))
    .filter(({ value }) => astray.has(value))
    .map((record) => correctionOf(record, 'low', 'high'));
  expect(expected).toHaveLength(60_000);
  const totals = (await app.revisions()).map(({ totals }) => totals);
  expect(totals.map((each) => [each.in, each.rejected])).toEqual([
    [2000, 4],
    [120_000, 240],
    [2000, 4],
  ]);
  expect(totals[1].bands.low).toBe(low.length - totals[0].bands.low - totals[2].bands.low);
  expect(await app.call('POST', 'preview', { revision: 2 })).toMatchObject({
    in: 120_000,
    changed: expected.length,
    current: { bands: totals[1].bands },
  });
  const liveEnds = () => Promise.all(['high', 'low'].map((name) => rig.judge.endOffsets(rig.name(name))));
  const before = await liveEnds();

  const { id } = await app.call('POST', 'corrections', { revision: 2, topic });
  // Not `waitFor`, whose pauses might let it finish.
  while ((await app.call('GET', `corrections/${id}`)).written === 0);
  await app.kill();
  const committed = (await rig.judge.read(topic)).length;
  expect(committed).toBeLessThan(expected.length);

  // It goes on unasked, and by the rule that it was asked with.
  await app.restart();
  await apply(app, 55);
  expect(await ended(app, id)).toMatchObject({
    state: 'finished',
    read: 120_000,
    readings: 120_000,
    written: expected.length,
  });
  expect(await app.call('POST', 'corrections', { topic, revision: 2 })).toMatchObject({ id, state: 'finished' });
  expect((await rig.judge.read(topic)).map(withoutOffset)).toEqual(expected);
  expect(await liveEnds()).toEqual(before);
  expect((await app.revisions()).slice(0, 3).map(({ totals }) => totals)).toEqual(totals);
}, 180_000);

test('two instances that get one request write it once, and either takes over from the other', async ({ rig }) => {
  const [source, topic] = [await rig.topic('in', 4), rig.name('fixes')];
  await rig.judge.send(source, recordsOf(0, 4000));
  const file = pipelineOf(rig, `{ kafka: ${source} }`);
  const apps = [await rig.start(['run', file])];
  await apps[0].waitFor(({ totals }) => totals.in === 4000);
  apps.push(await rig.start(['run', file]));
  for (const app of apps) await app.waitFor(({ totals, workers }) => totals.in === 4000 && workers.length === 2);
  const records = await rig.judge.read(source);

  const request = { from: START + 1_000_000, to: START + 2_999_000, threshold: 10, topic };
  const [one, other] = await Promise.all(apps.map((app) => app.call('POST', 'corrections', request)));
  expect(other.id).toBe(one.id);
  const isMoved = (record) => numberIn(record) > 10 && numberIn(record) <= 30;
  const timeIn = ({ value }) => Number(value.split(',')[1]);
  const inRange = records.filter((record) => timeIn(record) >= request.from && timeIn(record) <= request.to);
  const expected = inRange.filter(isMoved).map((record) => correctionOf(record, 'low', 'high'));
  for (const app of apps) expect(await ended(app, one.id)).toMatchObject({ state: 'finished', written: 400 });
  expect((await rig.judge.read(topic)).map(withoutOffset)).toEqual(expected);

  // The instance that writes is frozen, loses its partitions, and comes back believing that it still has them.
  const writes = apps.findIndex(({ stderr }) => stderr.includes('Wrote 400 corrections'));
  const [frozen, awake] = [apps[writes], apps[1 - writes]];
  const second = rig.name('more-fixes');
  const { id } = await frozen.call('POST', 'corrections', { all: true, threshold: 10, topic: second });
  process.kill(frozen.child.pid, 'SIGSTOP');
  expect(await ended(awake, id)).toMatchObject({ state: 'finished', read: 4000, written: 800 });
  process.kill(frozen.child.pid, 'SIGCONT');
  await ended(frozen, id);
  await frozen.stop();
  expect((await rig.judge.read(second)).map(withoutOffset)).toEqual(
    records.filter(isMoved).map((record) => correctionOf(record, 'low', 'high')),
  );
}, 120_000);

test('of two people who repair one revision at once, from different previews, one is refused', async ({ rig }) => {
  const [source, topic] = [await rig.topic('in', 4), rig.name('fixes')];
  await rig.judge.send(source, recordsOf(0, 400));
  const app = await rig.start(['run', pipelineOf(rig, `{ kafka: ${source} }`)]);
  await app.waitFor(({ totals }) => totals.in === 400);
  await apply(app, 50);
  const send = (more) => app.call('POST', 'corrections', { revision: 1, topic, ...more });
  const { pin } = (await app.call('POST', 'preview', { revision: 1 })).covered;
  const replies = await Promise.allSettled([send({ pin }), send({ basedOn: 2 })]);
  expect(replies.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringMatching(/409.*already_corrected/),
  ]);
  const { corrections } = await app.call('GET', 'corrections');
  expect(corrections).toHaveLength(1);
  await ended(app, corrections[0].id);
  expect(await rig.judge.read(topic)).toHaveLength(80);
  expect(await ended(app, (await send({ topic: rig.name('more-fixes') })).id)).toMatchObject({ written: 80 });
});

test('a writer that takes a correction over goes on from the last commit, and the one before can add nothing', async ({
  rig,
}) => {
  const plan = { name: rig.name('repair') };
  await rig.judge.createTopic(`sidestream.${plan.name}.state`);
  const name = await rig.topic('fixes');
  await withCluster({ brokers: rig.brokers.split(',') }, async (cluster) => {
    const topic = await cluster.topic(name);
    const batchesOf = (value) => {
      const batches = [];
      const writer = new RecordWriter(1000, (bytes) => batches.push({ topic, partition: 0, bytes }));
      writer.appendText(null, value);
      writer.seal();
      return batches;
    };
    const after = (count) => ({ positions: { 0: count }, read: count, written: count });
    const takeOver = () =>
      takeOverCorrection(cluster, plan, { id: 'one', run: 'run', stateOffset: 0 }, new AbortController().signal);
    const first = await takeOver();
    await first.commit(batchesOf('a'), after(1));
    const second = await takeOver();
    expect(second.saved).toMatchObject(after(1));
    await expect(first.commit(batchesOf('b'), after(2))).rejects.toThrow('error 47');
    await second.commit(batchesOf('b'), after(2));
    await second.finish();
  });
  expect((await rig.judge.read(name)).map(({ value }) => value)).toEqual(['a', 'b']);
});

test('topics in use and lost ranges are refused, and a correction that has failed goes on', async ({ rig }) => {
  const [source, topic] = [await rig.topic('in'), rig.name('fixes')];
  await rig.judge.send(source, recordsOf(0, 400, 1));
  const app = await rig.start(['run', pipelineOf(rig, `{ kafka: ${source} }`), '--view-token', 'only-to-look-at-it']);
  await app.waitFor(({ totals }) => totals.in === 400);
  await apply(app, 50);
  const name = rig.name('repair');
  const refusalOf = async (request) => {
    const { status, body } = await app.request('POST', `/api/pipelines/${name}/corrections`, request);
    return `${status} ${body.error?.code}: ${body.error?.message}`;
  };

  for (const used of [source, rig.name('high'), `${name}.rejected`, `sidestream.${name}.rules`])
    expect(await refusalOf({ revision: 1, topic: used })).toContain('400 topic_in_use');
  const compacted = await rig.topic('compacted', 1, { 'cleanup.policy': 'compact' });
  expect(await refusalOf({ revision: 1, topic: compacted })).toContain('400 invalid_topic');
  expect(await refusalOf({ revision: 3, topic })).toContain('400 revision_missing');
  expect(await refusalOf({ revision: 1, threshold: [1, 2], topic })).toContain('400 bands_fixed');
  expect((await app.request('GET', `/api/pipelines/${name}/corrections/none`)).status).toBe(404);
  const { token } = app;
  app.token = 'only-to-look-at-it';
  expect(await refusalOf({ revision: 1, topic })).toMatch(/^403/);
  app.token = token;

  await rig.judge.deleteRecords(source, 0, 100);
  expect(await refusalOf({ revision: 1, topic })).toContain(
    `409 range_lost: The source has lost readings of this range. It still has 300 readings, from ${new Date(START + 100_000).toJSON()}`,
  );
  expect(await rig.judge.topics()).not.toContain(topic);
  expect((await app.revisions())[0].totals.in).toBe(400);

  await rig.judge.createTopic(topic, 2, { 'max.message.bytes': 100 });
  const request = { revision: 1, topic, acceptLoss: true };
  const { id } = await app.call('POST', 'corrections', request);
  expect(await ended(app, id)).toMatchObject({ state: 'failed', written: 0, problem: { code: 'record_too_large' } });
  await rig.judge.alterTopic(topic, { 'max.message.bytes': 100_000 });
  expect(await app.call('POST', `corrections/${id}/resume`)).toMatchObject({ state: 'running' });
  const again = async () => ended(app, (await app.call('POST', 'corrections', request)).id);
  expect(await waitFor(again, ({ state }) => state === 'finished')).toMatchObject({ id, read: 300, written: 60 });
  const values = (records) => records.map(({ value }) => value).sort();
  expect(values(await rig.judge.read(topic))).toEqual(
    values(recordsOf(100, 300).filter((record) => numberIn(record) > 30 && numberIn(record) <= 50)),
  );
});

test('what compaction has removed is refused as lost, and the rest can be corrected', async ({ rig }) => {
  await rig.ownKafka({ properties: EAGER_CLEANER });
  const [source, topic] = [await rig.topic('in', 1, COMPACTED), rig.name('fixes')];
  const reading = (key, value) => ({ key, value: `${key},${START},${value}` });
  await rig.judge.send(source, [reading('a', 40), reading('b', 41), reading('c', 42), reading('d', 90)]);
  const app = await rig.start(['run', pipelineOf(rig, `{ kafka: ${source} }`)]);
  await app.waitFor(({ totals }) => totals.in === 4);
  await apply(app, 50);
  await waitFor(async () => {
    await rig.judge.send(source, [reading('b', 1)]);
    return (await rig.judge.read(source)).every((record) => numberIn(record) !== 41);
  });

  const request = { revision: 1, topic };
  await expect(app.call('POST', 'corrections', request)).rejects.toThrow(/range_lost.*still has 3 readings/);
  const { id } = await app.call('POST', 'corrections', { ...request, acceptLoss: true });
  expect(await ended(app, id)).toMatchObject({ state: 'finished', read: 3, written: 2 });
  const left = (await rig.judge.read(source)).slice(0, 2);
  expect(left.map(({ offset }) => Number(offset))).toEqual([0, 2]);
  expect((await rig.judge.read(topic)).map(withoutOffset)).toEqual(
    left.map((each) => correctionOf(each, 'high', 'low')),
  );
}, 120_000);

test('the rows of a file are corrected too, and a locked rule stays as its file has it', async ({ rig }) => {
  const lines = recordsOf(0, 400).map(({ value }) => value);
  rig.file('in.csv', `${lines.join('\n')}\n`);
  const app = await rig.start(['run', pipelineOf(rig, '{ file: in.csv }', 'locked: true')]);
  expect(await app.waitFor(({ state }) => state === 'finished')).toMatchObject({ locked: true });
  await expect(app.putRule({ threshold: 90 })).rejects.toThrow(/403.*rule_locked/);
  expect(await app.call('GET', 'rule.yaml')).toBe('rule:\n  threshold: 30\n');
  expect(await app.call('GET', 'rule/differences')).toEqual({ differences: [], total: 0 });

  const topic = rig.name('fixes');
  const { id } = await app.call('POST', 'corrections', { last: 200, only: ['s1', 's2'], threshold: 90, topic });
  expect(await ended(app, id)).toMatchObject({ state: 'finished' });
  const isMoved = (value) => /^s[12],/.test(value) && numberIn({ value }) > 30 && numberIn({ value }) <= 90;
  const expected = lines.slice(200).filter(isMoved);
  expect(expected.length).toBeGreaterThan(0);
  expect((await rig.judge.read(topic)).map(({ value }) => value)).toEqual(expected);
});

test('check shows what was tuned, and what deploying the file would change', async ({ rig }) => {
  const source = await rig.topic('in', 4);
  await rig.judge.send(source, recordsOf(0, 400));
  const file = pipelineOf(rig, `{ kafka: ${source} }`);
  const app = await rig.start(['run', file, '--state', 'state']);
  await app.waitFor(({ totals }) => totals.in === 400);
  const check = async () => (await rig.run(['check', file, '--state', 'state'])).stdout;
  await app.putRule({ threshold: 50, author: 'Ada' });
  expect(await check()).toContain(`?   The rule in force, revision 2, by Ada, differs from the file's:
    threshold: 50 in force, 30 in the file
ok  deploying the file changes nothing`);

  const text = readFileSync(file, 'utf8');
  writeFileSync(file, text.replace('threshold: 30', 'threshold: 60'));
  expect(await check()).toContain(`?   Deploying the file changes the rule:
    threshold: 50 → 60
    Of the newest 400 readings, 40 would go to another band: low 204 → 244; high 196 → 156`);

  writeFileSync(file, text.replace('rule: { threshold: 30 }\n', await app.call('GET', 'rule.yaml')));
  expect(await check()).toContain("ok  the rule in force, revision 2, by Ada, is the file's");
  expect((await app.revisions()).length).toBe(2);
});
