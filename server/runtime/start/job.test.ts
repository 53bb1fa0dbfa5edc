import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { noProgress } from '../../model/checkpoint.ts';
import { signedOffset } from '../../state/group-offsets.ts';
import { RuleLog } from '../../state/rule-log.ts';
import { firstCheckpoint } from '../../worker/checkpoints.ts';
import { memorySource, ownClock, topicPlan } from '../../worker/memory.rig.ts';
import { agreeOnJob, OWNER_TIMEOUT_MS } from './job.ts';

const OTHER_OUTPUTS = { outputs: { high: { takes: 'high', to: [{ kafka: 'elsewhere' }] } } };

/** A pipeline with ten readings, of which its first run has committed four. */
async function afterFirstRun() {
  const [clock, source, folder] = [ownClock(), memorySource(), folderWith()('p')];
  source.feed(...new Array(10).fill(1));
  const ruleLog = await RuleLog.open('memory', ({ line }) => ({ append: async (text) => line(text), catchUp() {} }));
  const cluster = { progress: noProgress(), offsets: new Map(), members: [] };
  const commitPoint = {
    ruleLog,
    places: { ruleLog: 'the rule log', checkpoints: 'the checkpoints' },
    progress: async () => cluster.progress,
    traces: async () => ({ offsets: cluster.offsets, signs: [] }),
    members: async () => cluster.members,
    openOutputs() {},
  };
  const extents = await source.extents();
  const { signal } = new AbortController();
  const begin = (settings, flags) =>
    agreeOnJob(
      { plan: topicPlan(settings), options: { folder, ...flags }, commitPoint, source, extents, signal },
      'own',
    );
  const start = (settings, flags) => clock.finish(begin(settings, flags));

  const { job } = await start();
  cluster.progress.checkpoints[0] = firstCheckpoint(0, { position: 4, mark: '' }, 2);
  cluster.offsets.set(0, signedOffset(job.run, 4));
  return { clock, cluster, ruleLog, job, begin, start };
}

const choicesOf = (starting) => starting.catch(({ problem }) => [problem.code, ...Object.keys(problem.choices ?? {})]);

test('an unchanged pipeline goes on from its checkpoint, and a reset one from the start', async () => {
  const { job, start } = await afterFirstRun();
  expect(await start()).toMatchObject({ job: { run: job.run }, positions: new Map([[0, 4]]) });
  const fresh = await start({}, { reset: true });
  expect([fresh.job.run === job.run, fresh.positions.get(0)]).toEqual([false, 0]);
});

test('a changed pipeline asks, and keeps its position when it is resumed', async () => {
  const { job, ruleLog, start } = await afterFirstRun();
  expect(await choicesOf(start(OTHER_OUTPUTS))).toEqual(['pipeline_changed', 'name', 'resume', 'reset']);
  expect(ruleLog.job.fingerprint).toEqual(job.fingerprint);
  expect((await start(OTHER_OUTPUTS, { resume: true })).positions.get(0)).toBe(4);
  expect(ruleLog.job.fingerprint['outputs.high.to']).toContain('elsewhere');
});

test("lost checkpoints stop it, and it is resumed from the group's offsets", async () => {
  const { cluster, start } = await afterFirstRun();
  cluster.progress = noProgress();
  expect(await choicesOf(start())).toEqual(['state_missing', 'name', 'resume', 'reset']);
  expect((await start({}, { resume: true })).job.start[0].position).toBe(4);
});

test('a reset is refused while another instance stays, and waits for one that was killed', async () => {
  const { clock, cluster, job, ruleLog, begin, start } = await afterFirstRun();
  cluster.members = [{ name: 'other.1', host: '127.0.0.1' }];
  await expect(start({}, { reset: true })).rejects.toThrow('other at 127.0.0.1');

  const resetting = begin({}, { reset: true });
  await clock.pass(OWNER_TIMEOUT_MS / 2);
  expect(ruleLog.job.run).toBe(job.run);
  cluster.members = [];
  expect((await clock.finish(resetting)).job.run).not.toBe(job.run);
});
