import { hostname } from 'node:os';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isWholeFile } from '../../shared/pipeline-parts.ts';
import type { Progress } from '../core/checkpoint.ts';
import { SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Markers } from '../sinks/file-marker.ts';
import { openSource } from '../sources/open.ts';
import type { Instance } from '../state/instance.ts';
import { saveLastRun } from '../state/last-run.ts';
import type { Job, RuleLog } from '../state/rule-log.ts';
import { commitPointOf } from '../state/store.ts';
import { type CommitPoint, openCommitPoint, openWatchersCommitPoint } from './commit-point.ts';
import { DetectingReader } from './detecting-reader.ts';
import { digestOf } from './fingerprint.ts';
import { adoptGivenRule, isFormerRule } from './given-rule.ts';
import type { RunOptions } from './handle.ts';
import { otherInstances, settleJob, settleWatchersJob } from './job.ts';
import { ReadSettler } from './read-settler.ts';
import type { StartContext } from './start-plan.ts';

/** All that must be agreed before a worker can start. */
export interface Prepared {
  ruleLog: RuleLog;
  settler: ReadSettler;
  job: Job;
  progress: Progress;
  /** Where commits go, unless that is Kafka or memory. */
  checkpointFile?: string;
  /** What has been committed by now. */
  readProgress(): Promise<Progress>;
  partitions: number;
  close(): Promise<void>;
}

/** What a pipeline holds from its start to its end. */
export interface Locks {
  instance: Instance;
  markers: Markers;
}

const noReadingsYet = () =>
  new SidestreamError(
    'transient',
    'no_readings',
    'The file holds no readings yet. They will be read as soon as they are written.',
  );

const FORMER_RULE =
  'This instance joins with the rule that the last deploy replaced, and so changes nothing. To roll back, change the rule in the page or through the API.';

async function openSettledSource(config: PipelineConfig, settler: ReadSettler) {
  // A topic's partitions are known without reading it, and it may still be empty.
  const detection = 'kafka' in config.source ? { read: config.read } : await settler.detect();
  if (!detection && isWholeFile(config.source))
    throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path, and --format.');
  const unused = 'kafka' in config.source ? new DetectingReader(() => settler.detect()) : undefined;
  return (await openSource(config, detection?.read ?? config.read, unused)).source;
}

async function settle(context: StartContext, { instance, markers }: Locks, log: Log, signal: AbortSignal) {
  const { config, options, commitPoint } = context;
  if (commitPointOf(config) === 'none') return settleWatchersJob(context);
  const { job, progress, note, warnings } = await settleJob(context, instance.name, signal);
  // They are done with, also if a later step has to be tried again.
  options.reset = options.mustBeNew = false;
  await markers.sign({ pipeline: config.name, run: job.run, place: `${options.folder} on ${hostname()}` });
  await saveLastRun(options.folder, { digest: digestOf(config), topics: await commitPoint.outputIds() });
  if (note) log.info(note);
  for (const warning of warnings) log.warn(warning);
  return { job, progress, checkpointFile: commitPoint.checkpointFile };
}

export async function prepare(
  config: PipelineConfig,
  options: RunOptions & { folder: string },
  locks: Locks,
  log: Log,
  signal: AbortSignal,
): Promise<Prepared> {
  const { instance } = locks;
  const isWatcher = commitPointOf(config) === 'none';
  const settler = new ReadSettler(config, log);
  const source = await openSettledSource(config, settler);
  let commitPoint: CommitPoint | undefined;
  try {
    const extents = await source.extents();
    const partitions = extents.length;
    commitPoint = await (isWatcher
      ? openWatchersCommitPoint(instance.slot, false)
      : openCommitPoint(config, { folder: options.folder, partitions, isReadOnly: false, log, signal }));
    const { ruleLog, progress, close } = commitPoint;
    // A file that was just rotated is empty, and the old one is read on by the saved settings.
    const isEmptyFile = 'file' in config.source && !settler.detection;
    if (isEmptyFile && (!ruleLog.detected || options.reset)) throw noReadingsYet();
    // A name is saved only for a pipeline that can be read, so that adding the missing --value is no mismatch.
    if (!ruleLog.job || options.reset) await settler.detect();
    const settled = await settle({ config, options, commitPoint, source, extents }, locks, log, signal);
    if (!isWatcher) settler.ruleLog = ruleLog;
    if (!(await settler.detect()) && isEmptyFile) throw noReadingsYet();
    const isStraggler =
      !instance.given &&
      isFormerRule(ruleLog, config.rule) &&
      (await otherInstances(commitPoint, instance.name, signal)).running.length > 0;
    if (isStraggler) log.warn(FORMER_RULE);
    else await adoptGivenRule(ruleLog, config.rule, instance.given);
    await instance.rememberGiven();
    return { ...settled, ruleLog, settler, readProgress: () => progress(settled.job), close, partitions };
  } catch (error) {
    await commitPoint?.close();
    throw error;
  } finally {
    await source.close();
  }
}
