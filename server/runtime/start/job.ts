// Saves the job that a start has decided on, unless that would take the pipeline from an instance that runs it.
import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { pause } from '../../base/backoff.ts';
import { problemOf, SidestreamError } from '../../base/errors.ts';
import { noProgress } from '../../model/checkpoint.ts';
import { alreadyRunning } from '../../state/instance.ts';
import { decideStart, isFinished, newJob, type StartContext, type StartDecision } from './decision.ts';
import { differences } from './fingerprint.ts';

/** A little over the session time-out, after which the workers of an instance that was killed are gone. */
export const OWNER_TIMEOUT_MS = 7500;
const OWNER_POLL_MS = 250;
const RECHECK_DELAY_MS = 1500;

const startingTogether = () =>
  new SidestreamError('transient', 'starting_together', 'Another instance is starting under the same name.');

/** The instances other than `own` that stay in the group, and whether any had to be waited for. */
export async function otherInstances({ commitPoint, signal }: StartContext, own: string | undefined) {
  const { job } = commitPoint.ruleLog;
  const deadline = performance.now() + OWNER_TIMEOUT_MS;
  for (let hasWaited = false; ; hasWaited = true) {
    const others = (await commitPoint.members())
      .map(({ name, host }) => ({ instance: name.replace(/\.\d+$/, ''), host }))
      .filter(({ instance }) => instance !== own)
      .map(({ instance, host }) => `${instance} at ${host}`);
    if (others.length === 0 || commitPoint.ruleLog.job !== job)
      return { running: [], hasWaited: hasWaited || others.length > 0 };
    if (performance.now() > deadline) return { running: [...new Set(others)], hasWaited };
    await pause(OWNER_POLL_MS, signal);
    signal.throwIfAborted();
  }
}

/** Fails if an instance other than `own` stays in the group. Resolves to whether it had to wait for one to go. */
async function awaitNoOwner(context: StartContext, own?: string, finding?: string): Promise<boolean> {
  const { running, hasWaited } = await otherInstances(context, own);
  if (running.length > 0) throw alreadyRunning(context.plan.name, running.join(', '), finding);
  return hasWaited;
}

/** As `decideStart`, but it offers no choice that would take over a running pipeline. */
export async function decideOrAsk(context: StartContext, own?: string): Promise<StartDecision> {
  return decideStart(context).catch(async (error) => {
    const { code, message: finding, choices } = problemOf(error);
    if (code === 'state_missing' && context.plan.commitsTo === 'kafka') {
      // A broker that has just come back may serve an old rule log for a moment.
      await pause(RECHECK_DELAY_MS, context.signal);
      return decideStart(context);
    }
    if (choices && code !== 'state_missing') await awaitNoOwner(context, own, finding);
    throw error;
  });
}

export async function agreeOnJob(context: StartContext, instance: string): Promise<StartDecision> {
  const { plan, options, files, commitPoint } = context;
  const { ruleLog } = commitPoint;
  const saved = ruleLog.job;
  const decision = await decideOrAsk(context, instance);
  const { job, predecessor, positions } = decision;
  const isSaved = saved?.run === job.run && differences(saved.fingerprint, job.fingerprint).length === 0;
  // A worker under our own name was left by a crash or runs on a cloned machine. Only the same job may replace it.
  const hasWaited = (!isSaved || !plan.isShared) && (await awaitNoOwner(context, isSaved ? instance : undefined));
  if (ruleLog.job !== saved) throw startingTogether();
  // The instances that were waited for may have committed more.
  if (hasWaited) return agreeOnJob(context, instance);

  await commitPoint.openOutputs(positions);
  if (isSaved) return decision;
  // The revisions are copied before the job is saved, as its checkpoints may name them.
  for (const [basedOn, entry] of predecessor?.entries.entries() ?? []) await ruleLog.proposeRule(basedOn, entry);
  await ruleLog.annotate(predecessor?.annotations.all() ?? []);
  if (ruleLog.job !== saved || !(await ruleLog.proposeJob(job, !options.reset))) throw startingTogether();
  if (options.reset && plan.commitsTo === 'file') await rm(files.checkpoints!, { force: true });
  return decision;
}

/** A watcher starts afresh each time, unless it is a replay that is to keep its position. */
export async function watchersJob({ plan, options, files, commitPoint, extents }: StartContext) {
  const { ruleLog } = commitPoint;
  const job = newJob(plan, extents);
  if (options.reset) await ruleLog.proposeJob(job, false);
  const afresh = async () => {
    // Generated readings are made anew, at other times, so what was said of the last run's no longer fits.
    if (plan.shown.source.isSynthetic) await ruleLog.annotate(ruleLog.annotations.withdrawals());
    return { job, progress: noProgress() };
  };
  if (!files.checkpoints) return afresh();

  job.run = createHash('sha256').update(JSON.stringify(job.fingerprint)).digest('hex').slice(0, 12);
  const progress = await commitPoint.progress(job).catch(noProgress);
  const revision = progress.checkpoints[0]?.revision;
  const goesOn =
    !options.reset && !isFinished(progress) && revision !== undefined && revision <= ruleLog.entries.length;
  if (!goesOn) await rm(files.checkpoints, { force: true });
  return goesOn ? { job, progress } : afresh();
}
