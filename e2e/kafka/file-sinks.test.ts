import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { MAIN } from '../../scripts/set-up.js';
import { Instance } from '../support/instance.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { expectSame, linesIn, pipelineFile, readings, sizeOf, textOf, toFiles } from './files.rig.ts';

const KILLS = 6;

const rejectedIn = (path) => linesIn(path).map((line) => JSON.parse(line).record);

/** Kills the pipeline again and again, at seeded moments after it has written something new to `file`. */
async function killRepeatedly(rig, args, file, seed) {
  for (const delayMs of fc.sample(fc.noBias(fc.nat(300)), { seed, numRuns: KILLS })) {
    const left = sizeOf(file);
    const child = rig.sidestream(args);
    await waitFor(() => sizeOf(file) > left || !child.isRunning);
    await sleep(delayMs);
    expect((await child.kill()).code, child.stderr).toBeNull();
    // A kill seldom tears a line, as a power cut would.
    appendFileSync(file, 'torn');
  }
}

test.for(['append', 'overwrite'])('kill -9 leaves each record once in files in %s mode', async (mode, { rig }) => {
  const { all, high, low, rejected } = readings(60_000);
  rig.file('in.csv', textOf(all));
  const highFile = rig.file('high.csv', '');
  const lowFile = rig.file('low.csv', 'before\n');
  // The readings span a minute of their own time, so at this speed they outlast the kills.
  const args = pipelineFile(rig, { source: { file: 'in.csv', speed: 10 }, outputs: toFiles(mode) });

  await killRepeatedly(rig, args, highFile, mode.length);
  await rig.sidestream(args).output();

  expectSame(linesIn(highFile), high);
  expectSame(linesIn(lowFile), mode === 'append' ? ['before', ...low] : low);
  expectSame(rejectedIn(join(rig.folder, 'job.rejected.jsonl')), rejected);
});

test('kill -9 leaves each record once in files and in a topic, from topic to both', async ({ rig }) => {
  const [name, copy, source] = [rig.name('job'), rig.name('copy'), await rig.topic('in', 3)];
  const outputs = { ...toFiles(), copy: { takes: ['low', 'high'], to: [{ kafka: copy }] } };
  const args = pipelineFile(rig, { name, source: { kafka: source }, outputs });
  const [highFile, lowFile] = ['high.csv', 'low.csv'].map((file) => join(rig.folder, file));

  let sent = 0;
  let isKilling = true;
  const feeding = (async () => {
    for (; isKilling; sent += 60, await sleep(20)) {
      await rig.judge.send(
        source,
        readings(60, sent).all.map((value, n) => ({ value, partition: n % 3 })),
      );
    }
  })();
  await killRepeatedly(rig, args, highFile, 1).finally(() => {
    isKilling = false;
  });
  await feeding;
  const last = await rig.start(args.slice(0, 2).concat('--state', '.sidestream'));
  await last.waitFor(({ totals }) => totals.in === sent);
  expect((await last.stop()).code).toBe(0);

  const { high, low, rejected } = readings(sent);
  const inTopic = async (topic) => (await rig.judge.read(topic)).map(({ value }) => value).sort();
  expectSame(linesIn(highFile).sort(), high.sort());
  expectSame(linesIn(lowFile).sort(), low.sort());
  expectSame(await inTopic(copy), [...high, ...low].sort());
  expectSame(await inTopic(`${name}.rejected`), rejected.sort());
});

test.for([
  ['files', false],
  ['files and a topic', true],
])('a full disk stops a pipeline that writes %s, and it resumes with nothing lost', async ([, hasTopic], { rig }) => {
  const { all, high, low } = readings(30_000);
  const source = rig.file('in.csv', textOf(all.slice(0, 1000)));
  const topic = hasTopic && rig.name('high');
  const outputs = { ...toFiles(), ...(topic && { copy: { takes: 'high', to: [{ kafka: topic }] } }) };
  const args = pipelineFile(rig, { name: rig.name('job'), source: { file: 'in.csv', follow: true }, outputs });
  const served = [...args.slice(0, 2), '--state', '.sidestream'];
  const highFile = join(rig.folder, 'high.csv');

  // To the process, a limit on the size of its files is a disk that fills in the middle of a write.
  const limited = rig.spawn('bash', ['-c', 'ulimit -f 200 && exec "$@"', '-', process.execPath, MAIN, ...args]);
  await waitFor(() => sizeOf(highFile) > 0);
  appendFileSync(source, textOf(all.slice(1000)));
  const { code, stderr } = await limited.ended;
  expect(stderr).toMatch(/Cannot write .*\.csv: .* Make room, then start again/);
  expect(code).toBe(1);

  const resumed = await rig.start(served);
  await resumed.waitFor(({ totals }) => totals.in === all.length);
  await resumed.stop();
  expectSame(linesIn(highFile), high);
  expectSame(linesIn(join(rig.folder, 'low.csv')), low);
  if (topic)
    expectSame(
      (await rig.judge.read(topic)).map(({ value }) => value),
      high,
    );
});

test('a file that grew after a clean stop halts the pipeline, and is left as it is', async ({ rig }) => {
  const { all, high } = readings(100);
  rig.file('in.csv', textOf(all));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: toFiles() });
  await rig.sidestream(args).output();
  const highFile = join(rig.folder, 'high.csv');
  appendFileSync(highFile, 'mine\n');

  expect(await rig.run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('high.csv grew') });
  expect(readFileSync(highFile, 'utf8')).toBe(textOf([...high, 'mine']));
});

test('a console that is read slowly gets every line, and one that is closed ends the run', async ({ rig }) => {
  const { all } = readings(400_000);
  rig.file('in.csv', textOf(all));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: { all: { takes: 'all', to: ['console'] } } });
  const piped = (reader) =>
    rig.spawn('bash', ['-c', `set -o pipefail; "$@" | ${reader}`, '-', process.execPath, MAIN, ...args]);

  expect(await piped('head -1').ended).toMatchObject({
    code: 1,
    stdout: `all> ${all[0]}\n`,
    stderr: expect.stringContaining('Standard output was closed'),
  });
  await piped('(sleep 2; cat > printed)').output();
  expectSame(
    linesIn(join(rig.folder, 'printed')),
    all.map((row) => `all> ${row}`),
  );
});

test("with a console that nobody reads, SIGTERM ends it within a container's grace", async ({ rig }) => {
  rig.file('in.csv', textOf(readings(100_000).all));
  const args = pipelineFile(rig, { source: { file: 'in.csv' }, outputs: { all: { takes: 'all', to: ['console'] } } });
  // As a container's runtime does, `timeout` passes SIGTERM on and follows it with SIGKILL.
  const script = 'mkfifo unread && exec 3<>unread && exec timeout --foreground --kill-after 8 120 "$@" >unread';
  const launch = (port) =>
    rig.spawn('bash', ['-c', script, '-', process.execPath, MAIN, ...args.slice(0, 2), '--port', port]);
  const app = await new Instance(launch).restart();
  await app.waitFor(({ problem }) => problem?.code === 'stuck');
  expect((await app.stop()).code).toBe(0);
});
