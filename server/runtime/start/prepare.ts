import { hostname } from 'node:os';
import { SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { Markers } from '../../connectors/file/marker.ts';
import { openSource } from '../../connectors/index.ts';
import { DetectingReader } from '../../detect/detecting-reader.ts';
import type { Detection } from '../../detect/propose.ts';
import { ReadSettler } from '../../detect/settler.ts';
import type { Progress } from '../../model/checkpoint.ts';
import type { Plan } from '../../model/plan.ts';
import type { Source } from '../../model/source.ts';
import { type CommitPoint, openCommitPoint } from '../../state/commit-point.ts';
import type { Instance } from '../../state/instance.ts';
import { saveLastRun } from '../../state/last-run.ts';
import { filesIn, type StateFiles, watcherFiles } from '../../state/local.ts';
import type { Job, RuleLog } from '../../state/rule-log.ts';
import type { RunOptions, StartContext } from './decision.ts';
import { digestOf } from './fingerprint.ts';
import { adoptGivenRule, isFormerRule } from './given-rule.ts';
import { otherInstances, settleJob, settleWatchersJob } from './job.ts';

/** All that must be agreed before a worker can start. */
export interface Prepared {
  ruleLog: RuleLog;
  settler: ReadSettler;
  job: Job;
  progress: Progress;
  files: StateFiles;
  commitPoint: CommitPoint;
  partitions: number;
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

/** Opens the source to learn its extents, which takes detection unless it `detectsLate`. */
export async function openForStart(plan: Plan, detect: () => Promise<Detection | undefined>): Promise<Source> {
  if (plan.traits.detectsLate) return (await openSource(plan, plan.read, new DetectingReader(detect))).source;
  const detection = await detect();
  if (!detection && plan.shown.source.wholeFile)
    throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path, and --format.');
  return (await openSource(plan, detection?.read ?? plan.read)).source;
}

async function settle(context: StartContext, { instance, markers }: Locks, log: Log, signal: AbortSignal) {
  const { plan, options, commitPoint } = context;
  if (plan.commitsTo === 'memory') return settleWatchersJob(context);
  const { job, progress, note, warnings } = await settleJob(context, instance.name, signal);
  // A retry of a later step must not reset or ask again.
  options.reset = options.mustBeNew = false;
  await markers.sign({ pipeline: plan.name, run: job.run, place: `${options.folder} on ${hostname()}` });
  await saveLastRun(options.folder, { digest: digestOf(plan), topics: await commitPoint.outputIds() });
  if (note) log.info(note);
  for (const warning of warnings) log.warn(warning);
  return { job, progress };
}

export async function prepare(
  plan: Plan,
  options: RunOptions & { folder: string },
  locks: Locks,
  log: Log,
  signal: AbortSignal,
): Promise<Prepared> {
  const { instance } = locks;
  const isWatcher = plan.commitsTo === 'memory';
  const keepsPosition = options.keepsPosition && plan.traits.isReplay && plan.traits.isFinite;
  const files = isWatcher ? watcherFiles(instance.slot, keepsPosition) : filesIn(options.folder);
  const settler = new ReadSettler(plan, log);
  const source = await openForStart(plan, () => settler.detect());
  let commitPoint: CommitPoint | undefined;
  try {
    const extents = await source.extents();
    const partitions = extents.length;
    commitPoint = await openCommitPoint(plan, { files, partitions, isReadOnly: false, log, signal });
    const { ruleLog } = commitPoint;
    // A file that was just rotated is empty, and the old one is read on by the saved settings.
    const isEmptyFile = !plan.traits.detectsLate && !settler.detection;
    if (isEmptyFile && (!ruleLog.detected || options.reset)) throw noReadingsYet();
    // A name is saved only for a pipeline that can be read, so that adding the missing --value is no mismatch.
    if (!ruleLog.job || options.reset) await settler.detect();
    const settled = await settle({ plan, options, files, commitPoint, source, extents }, locks, log, signal);
    if (!isWatcher) settler.ruleLog = ruleLog;
    if (!(await settler.detect()) && isEmptyFile) throw noReadingsYet();
    const isStraggler =
      !instance.given &&
      isFormerRule(ruleLog, plan.rule) &&
      (await otherInstances(commitPoint, instance.name, signal)).running.length > 0;
    if (isStraggler) log.warn(FORMER_RULE);
    else await adoptGivenRule(ruleLog, plan.rule, instance.given);
    await instance.rememberGiven();
    return { ...settled, ruleLog, settler, files, commitPoint, partitions };
  } catch (error) {
    await commitPoint?.close();
    throw error;
  } finally {
    await source.close();
  }
}
