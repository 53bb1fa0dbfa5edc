// What each release really stored, in files and in topics, opens whole.
import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll } from 'vitest';
import { startReceiver } from '../../server/notify/receiver.rig.ts';
import { CommittedProgress } from '../../server/runtime/committed-progress.ts';
import { SummaryFeed } from '../../server/state/summary-feed.ts';
import { Instance } from '../support/instance.ts';
import { buildRelease, hasCommit, RELEASES } from '../support/released.ts';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { describe, expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { linesIn, pipelineFile, textOf } from './files.rig.ts';

const row = (key, second, value) => `${key},${1_700_000_000 + second},${value}`;
const BEFORE = [row('pump', 0, 20), row('pump', 1, 50), row('fan', 2, 35)];
const AFTER = [row('fan', 3, 35), row('pump', 4, 10), row('oven', 5, 35), row('oven', 6, 45)];
const RULE = { threshold: 30, keys: { oven: 100 }, watch: { band: 'high' } };
const TUNED = { threshold: 40, keys: { fan: 25 }, note: 'summer', author: 'ops' };

describe.each(Object.values(RELEASES).filter(hasCommit))('after release %s', (commit) => {
  let released: string;
  beforeAll(() => {
    released = buildRelease(commit);
  }, 600_000);

  const startReleased = (rig, args) =>
    new Instance((port) => rig.spawn(process.execPath, [released, ...args, '--port', port])).restart();

  const COMMIT_POINTS = {
    async kafka(rig) {
      const { topic, high } = await routing(rig);
      return {
        source: { kafka: topic },
        to: { kafka: high },
        send: (rows) => rig.judge.send(topic, rows),
        delivered: async () => valuesOf(await rig.judge.read(high)),
      };
    },
    async files(rig) {
      const input = rig.file('in.csv', '');
      return {
        source: { file: 'in.csv', follow: true },
        to: { file: 'high.csv' },
        send: async (rows) => appendFileSync(input, textOf(rows)),
        delivered: async () => linesIn(join(rig.folder, 'high.csv')),
      };
    },
  };

  test.for(Object.keys(COMMIT_POINTS))('%s: rule, positions, episodes and outbox go on', async (kind, { rig }) => {
    const { source, to, send, delivered } = await COMMIT_POINTS[kind](rig);
    const receiver = await startReceiver();
    receiver.answer = 503;
    const outputs = { high: { takes: 'high', to: [to] }, chat: { takes: 'episodes', to: [{ webhook: receiver.url }] } };
    const [, file] = pipelineFile(rig, { name: rig.name('job'), source, read: {}, rule: RULE, outputs });
    const args = ['run', file, '--state', 'state'];
    await send(BEFORE);
    const old = await startReleased(rig, args);
    await old.waitFor(counted(3));
    await old.putRule(TUNED);
    const before = await old.waitFor(({ inForce }) => inForce === 2);
    const revisions = await old.revisions();
    await old.kill();

    expect((await rig.run(['check', file, '--state', 'state'])).stdout).toContain('goes on from its saved state');
    // The first commit replaces the old outbox, and must not lose it.
    const first = await rig.start(args);
    await first.waitFor(({ webhooks }) => webhooks[0]?.failure && webhooks[0].waiting === 2);
    await first.kill();
    receiver.answer = 200;
    const app = await rig.start(args);
    const { rule, totals, episodes } = before;
    expect(await app.waitFor(({ state }) => state === 'running')).toMatchObject({ rule, totals, episodes, gaps: [] });
    expect(await app.revisions()).toMatchObject(revisions);

    await app.putRule({ keyChanges: { oven: 44 } });
    await app.waitFor(({ inForce }) => inForce === 3);
    await send(AFTER);
    await (await app.restart()).waitFor(counted(7));
    expect(await delivered()).toEqual([BEFORE[1], BEFORE[2], AFTER[0], AFTER[3]]);
    const told = () =>
      new Set(receiver.bodies.flatMap((body) => body.events ?? body).map((it) => `${it.key} ${it.event}`));
    await waitFor(told, ({ size }) => size >= 4);
    expect(told()).toEqual(new Set(['pump opened', 'fan opened', 'pump closed', 'oven opened']));
    expect(receiver.bodies[0]).toMatchObject({ key: 'pump', text: expect.stringMatching(/`pump`: .* is 50, in high/) });
  });

  test('its last summaries are shown, and leave the open episodes as they were saved', async ({ rig }) => {
    const { source, to, send } = await COMMIT_POINTS.kafka(rig);
    const [name, outputs] = [rig.name('job'), { high: { takes: 'high', to: [to] } }];
    const [, file] = pipelineFile(rig, { name, source, read: {}, rule: RULE, outputs });
    await send(BEFORE);
    const old = await startReleased(rig, ['run', file]);
    const { episodes } = await old.waitFor(counted(3));
    await old.stop();

    // What an instance shows until its own first commit.
    const topic = `sidestream.${name}.summaries`;
    const { run } = JSON.parse((await rig.judge.readAtLeast(topic, 1))[0].value);
    const summaries = [];
    const listener = { summary: (summary) => summaries.push(summary), skipped() {} };
    const feed = new SummaryFeed({ brokers: rig.brokers.split(',') }, topic, run, listener);
    await feed.catchUp().finally(() => feed.close());
    const committed = new CommittedProgress(['low', 'high'], 1, true);
    for (const summary of summaries) committed.accept(summary);
    expect(summaries.flatMap(({ newest }) => newest.bands.flat())).toHaveLength(3);
    expect(committed.openEpisodes().forgotten).toBe(0);

    const app = await rig.start(['run', file]);
    expect(await app.waitFor(({ state }) => state === 'running')).toMatchObject({ episodes });
    expect(app.stderr).not.toMatch(/NaN|"level":"error"/);
  });

  test('the rules of a watcher and of a pipeline that was made in the page stay tuned', async ({ rig }) => {
    rig.file('own.csv', textOf(BEFORE));
    const args = ['run', '--file', 'own.csv', '--threshold', 30, '--state', 'state'];
    const old = await startReleased(rig, args);
    const upload = await fetch(new URL('/api/setup/uploads?name=mine.csv', old.url), {
      method: 'POST',
      body: textOf(AFTER),
    });
    await old.request('POST', '/api/setup/pipelines', { name: 'mine', threshold: 30, source: await upload.json() });
    for (const name of ['own', 'mine']) await old.putRule(TUNED, name);
    await old.stop();

    const app = await rig.start(args);
    for (const name of ['own', 'mine'])
      expect((await app.waitFor(({ state }) => state === 'finished', name)).rule).toMatchObject({
        revision: 2,
        ...TUNED,
      });
  });

  test('a batch job keeps a key that would now be a question, while its file has that field', async ({ rig }) => {
    const days = Array.from(
      { length: 20 },
      (_, day) => `2012-01-${10 + day},${day ? 10 : 30},${day % 2 ? 'rain' : 'sun'}`,
    );
    rig.file('w.csv', textOf(['date,temp_max,weather', ...days]));
    const outputs = { a: { takes: 'high', shape: '{key}|{value}', to: [{ file: 'o', mode: 'overwrite' }] } };
    const run = pipelineFile(rig, { source: { file: 'w.csv' }, read: {}, rule: { threshold: 25 }, outputs });
    const check = ['check', run[1]];
    expect((await rig.spawn(process.execPath, [released, ...run]).ended).code).toBe(0);
    for (let again = 0; again < 2; again++) {
      expect(await rig.run(check)).toMatchObject({ code: 0, stdout: expect.stringContaining('key weather') });
      expect((await rig.run(run)).code).toBe(0);
      expect(linesIn(join(rig.folder, 'o'))).toEqual(['sun|30.0']);
    }

    rig.file('w.csv', textOf(['date,temp_max,sky', ...days]));
    for (const args of [check, run])
      expect(await rig.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('--key one of: sky') });
    expect(linesIn(join(rig.folder, 'o'))).toEqual(['sun|30.0']);
  });

  test('files that it wrote are not written again without their state', async ({ rig }) => {
    rig.file('in.csv', textOf(BEFORE));
    const outputs = { high: { takes: 'high', to: [{ file: 'high.csv' }] } };
    const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs });
    await rig.spawn(process.execPath, [released, ...args]).output();
    for (const call of [args, ['check', args[1]]]) {
      const { code, stderr } = await rig.run([...call, '--state', 'elsewhere']);
      expect([code, stderr]).toEqual([1, expect.stringContaining('has run before')]);
    }
    await rig.sidestream(args).output();
    expect(linesIn(join(rig.folder, 'high.csv'))).toEqual([BEFORE[1], BEFORE[2]]);
  });

  test.for(Object.keys(COMMIT_POINTS))('%s: a column that is inserted later is noticed', async (kind, { rig }) => {
    const { source, to, send, delivered } = await COMMIT_POINTS[kind](rig);
    const outputs = { high: { takes: 'high', to: [to] } };
    const [, file] = pipelineFile(rig, { name: rig.name('job'), source, outputs });
    const args = ['run', file, '--state', 'state'];
    await send(BEFORE);
    const old = await startReleased(rig, args);
    await old.waitFor(counted(3));
    await old.stop();

    await send([row('fan', 3, '5,35'), row('fan', 4, 36)]);
    expect((await (await rig.start(args)).waitFor(counted(5))).reasons).toEqual({ wrong_width: 1 });
    expect(await delivered()).toEqual([BEFORE[1], BEFORE[2], row('fan', 4, 36)]);
  });

  test('the width of a file is that of the rows that were delivered last, even if rotated since', async ({ rig }) => {
    const wide = Array.from({ length: 30 }, (_, second) => row('fan', second, '20,99'));
    const input = rig.file('in.csv', textOf([...BEFORE, ...wide]));
    const outputs = { high: { takes: 'high', to: [{ file: 'high.csv' }] } };
    const [, file] = pipelineFile(rig, { source: { file: 'in.csv', follow: true }, outputs });
    const args = ['run', file, '--state', 'state'];
    const old = await startReleased(rig, args);
    await old.waitFor(counted(33));
    await old.stop();

    renameSync(input, `${input}.1`);
    const inserted = [40, 41, 42].map((second) => row('fan', second, '5,20,99'));
    rig.file('in.csv', textOf([...inserted, row('fan', 43, '36,99')]));
    expect((await (await rig.start(args)).waitFor(counted(37))).reasons).toEqual({ wrong_width: 3 });
    expect(linesIn(join(rig.folder, 'high.csv'))).toEqual([BEFORE[1], BEFORE[2], row('fan', 43, '36,99')]);
  });

  test('a file whose encoding it guessed stops until that is given, and then goes on', async ({ rig }) => {
    const rows = [0, 1, 2, 3].map((second) => row('Größe in Zürich', second, 35));
    const input = rig.file('in.csv', Buffer.from(textOf(rows.slice(0, 3)), 'latin1'));
    const outputs = { high: { takes: 'high', to: [{ file: 'high.csv' }] } };
    const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs });
    await rig.spawn(process.execPath, [released, ...args]).output();
    appendFileSync(input, textOf(rows.slice(3)), 'latin1');
    for (const flags of [[], ['--encoding', 'cp932']])
      expect(await rig.run([...args, ...flags])).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/--encoding .* as windows-1252/),
      });
    await rig.sidestream([...args, '--encoding', 'windows-1252']).output();
    expect(linesIn(join(rig.folder, 'high.csv'))).toEqual(rows);
  });

  test('state that it has lost is noticed, and offsets that were reset are honoured', async ({ rig }) => {
    const { topic, high, route } = await routing(rig);
    await rig.judge.send(topic, BEFORE);
    const old = await startReleased(rig, route);
    await old.waitFor(counted(3));
    await old.stop();
    await rig.judge.resetOffset(`sidestream.${topic}`, topic, 0, 2);
    const app = await rig.start(route);
    await app.waitFor(counted(4));
    await app.stop();
    expect(valuesOf(await rig.judge.read(high))).toEqual([BEFORE[1], BEFORE[2], BEFORE[2]]);

    const other = [...route, '--name', rig.name('other')];
    const lost = await startReleased(rig, other);
    await lost.waitFor(counted(3));
    await lost.stop();
    await rig.judge.deleteTopic(`sidestream.${rig.name('other')}.state`);
    expect(await rig.run([...other, '--no-dashboard'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has run before'),
    });
  });
});
