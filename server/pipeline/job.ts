import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isEndlessGenerator, isFileSink, isKafkaSink, sinksOf } from '../../shared/pipeline-parts.ts';
import { DEFAULT_WINDOW_READINGS } from '../../shared/window.ts';
import { noProgress, type Progress } from '../core/checkpoint.ts';
import { SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { shares } from '../core/shares.ts';
import type { Extent } from '../core/source.ts';
import type { Job, RuleEntry } from '../state/rule-log.ts';
import { commitPointOf } from '../state/store.ts';
import {
  type CommitPoint,
  openFileCommitPoint,
  openWatchersCommitPoint,
  ruleFileIn,
  watchersRuleFile,
} from './commit-point.ts';
import { checkFingerprint, differences, fingerprintOf } from './fingerprint.ts';
import type { RunOptions } from './handle.ts';
import { opensOnRecentPast, RECENT_READINGS } from './recent-past.ts';

/** Where each partition's share of the newest readings begins. */
function newestOf(extents: Extent[], readings: number): Job['start'] {
  const lengths = extents.map(({ first, end }) => end - first);
  const taken = shares(readings, lengths);
  return Object.fromEntries(
    extents.map(({ partition, end, mark }, at) => [partition, { position: end - taken[at]!, mark }]),
  );
}

function startOf(config: PipelineConfig, extents: Extent[]): Job['start'] {
  const { source, from } = config;
  if (opensOnRecentPast(config)) return newestOf(extents, RECENT_READINGS);
  // An endless generator's past is there to be previewed, not to be delivered.
  if (from === 'latest' || (isEndlessGenerator(source) && !from)) return newestOf(extents, 0);
  const isWatchedTopic = !from && 'kafka' in source && commitPointOf(config) === 'none';
  return newestOf(extents, isWatchedTopic ? DEFAULT_WINDOW_READINGS : Number.POSITIVE_INFINITY);
}

const isFinished = ({ checkpoints }: Progress) => checkpoints[0]?.finished === true;

const wouldDeliverTwice = (config: PipelineConfig) =>
  'file' in config.source &&
  sinksOf(config).some((sink) => isKafkaSink(sink) || (isFileSink(sink) && sink.mode === 'append'));

interface Predecessor {
  job?: Job;
  progress?: Progress;
  entries: RuleEntry[];
}

/** What the name stood for in the state folder, before it had this commit point. */
async function predecessorOf(config: PipelineConfig, folder: string, resume: boolean): Promise<Predecessor> {
  const hadFiles = commitPointOf(config) === 'kafka' && existsSync(ruleFileIn(folder));
  if (!hadFiles && !(resume && existsSync(watchersRuleFile(config, folder)))) return { entries: [] };
  const { ruleLog, progress } = await (hadFiles
    ? openFileCommitPoint(folder)
    : openWatchersCommitPoint(config, folder));
  await ruleLog.close();
  const { job, entries } = ruleLog;
  return { job, entries, progress: job && (await progress(job)) };
}

/** Decides whether a pipeline resumes, starts afresh or is refused, and saves the outcome under its name. */
export async function settleJob(
  config: PipelineConfig,
  { resume = false, reset = false, folder }: RunOptions & { folder: string },
  { ruleLog, progress }: CommitPoint,
  extents: Extent[],
  log: Log,
): Promise<{ job: Job; progress: Progress }> {
  const fingerprint = fingerprintOf(config);
  const fresh: Job = { fingerprint, run: randomBytes(6).toString('hex'), start: startOf(config, extents) };
  if (commitPointOf(config) === 'none') {
    if (reset) await ruleLog.proposeJob(fresh, false);
    return { job: fresh, progress: noProgress() };
  }

  const predecessor = ruleLog.job || reset ? undefined : await predecessorOf(config, folder, resume);
  const saved = reset ? undefined : (ruleLog.job ?? predecessor?.job);
  if (saved) checkFingerprint(config.name, saved.fingerprint, fingerprint, resume);

  let outcome = { job: fresh, progress: noProgress() };
  if (saved && saved.fingerprint.source === fingerprint.source) {
    const committed = predecessor?.progress ?? (await progress(saved));
    const job = { ...saved, fingerprint, inherited: predecessor?.progress ?? saved.inherited };
    if (!isFinished(committed) || wouldDeliverTwice(config)) outcome = { job, progress: committed };
    if (isFinished(outcome.progress))
      log.info('This file has been delivered, so only what was added is read. --reset delivers all of it again.');
  }

  const isSaved =
    ruleLog.job?.run === outcome.job.run && differences(ruleLog.job.fingerprint, fingerprint).length === 0;
  if (!isSaved && !(await ruleLog.proposeJob(outcome.job, !reset))) {
    throw new SidestreamError('transient', 'starting_together', 'Another instance is starting under the same name.');
  }
  for (const [basedOn, entry] of predecessor?.entries.entries() ?? []) await ruleLog.proposeRule(basedOn, entry);
  return outcome;
}
