import { hostname } from 'node:os';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Problem } from '../../../shared/status.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import type { Markers } from '../../connectors/file/markers.ts';
import { openSource } from '../../connectors/index.ts';
import { detectSource } from '../../detect/detect.ts';
import { Detector, withSavedDecoding } from '../../detect/detector.ts';
import { PendingReader } from '../../detect/pending-reader.ts';
import { checkOrder, checkWatch } from '../../detect/time-order.ts';
import type { Plan } from '../../model/plan.ts';
import { type CommitPoint, filesIn, watcherFiles } from '../../state/commit-point.ts';
import { type Instance, saveLastRun } from '../../state/instance.ts';
import { openCommitPoint } from '../../state/open.ts';
import type { RuleLog } from '../../state/rule-log.ts';
import { checkSample } from '../sample/check.ts';
import { FirstFields } from '../sample/first-fields.ts';
import { sampledFormulas } from '../sample/source.ts';
import type { StartContext } from './decision.ts';
import { differences, digestOf, fingerprintOf } from './fingerprint.ts';
import { applyGivenRule, isFormerRule } from './given-rule.ts';
import { agreeOnJob, otherInstances, watchersJob } from './job.ts';

/** What a pipeline holds from its start to its end. `signal` aborts when it is stopped. */
export interface Run extends Pick<StartContext, 'plan' | 'options' | 'signal'> {
  instance: Instance;
  markers: Markers;
  log: Log;
}

/** All that must be agreed before a worker can start. */
export type Prepared = Awaited<ReturnType<typeof prepare>>;

const FORMER_RULE =
  'This instance joins with a rule that a later deploy replaced, and so changes nothing. To roll back, change the rule in the page or through the API.';

function noReadings({ shown: { source } }: Plan): SidestreamError {
  const finding = `The ${source.label.toLowerCase()} holds no readings`;
  if (source.wholeFile) return new SidestreamError('usage', 'no_readings', `${finding}. Check its path, and --format.`);
  const message = `${finding} yet. They will be read as soon as they are written.`;
  return new SidestreamError('transient', 'no_readings', message);
}

async function takeJob(context: StartContext & Run) {
  const { plan, options, commitPoint, instance, markers, log } = context;
  if (plan.commitsTo === 'memory') return watchersJob(context);
  const { job, progress, note, warnings } = await agreeOnJob(context, instance.name);
  // A retry of a later step must not reset or ask again.
  options.reset = options.mustBeNew = false;
  await markers.sign({ pipeline: plan.name, run: job.run, place: `${options.folder} on ${hostname()}` });
  await saveLastRun(options.folder, { digest: digestOf(plan), topics: await commitPoint.outputIds() });
  if (note) log.info(note);
  for (const warning of warnings) log.warn(warning);
  return { job, progress };
}

/** Warns if the source does not suit a watch: now, or when a revision adds the first. */
async function checkFirstWatch(
  { plan, log }: Pick<Run, 'plan' | 'log'>,
  read: ReadSettings,
  ruleLog: RuleLog,
): Promise<void> {
  const warn = (note: string) => log.warn(note);
  if (ruleLog.current?.watch) await checkWatch(plan, read, warn).catch((error) => warn(messageOf(error)));
  else ruleLog.once('revision', () => checkFirstWatch({ plan, log }, read, ruleLog));
}

export async function prepare(run: Run) {
  const { plan, options, instance, log, signal } = run;
  const isWatcher = plan.commitsTo === 'memory';
  const keepsPosition = options.keepsPosition && plan.traits.isReplay && plan.traits.isFinite;
  const files = isWatcher ? watcherFiles(instance.slot, keepsPosition) : filesIn(options.folder);
  const detector = new Detector(plan, log);
  let orderChecked: Promise<void> | undefined;
  const detect = async () => {
    const detection = await detector.detect();
    if (!detection && !plan.traits.detectsLate) throw noReadings(plan);
    orderChecked ??= detection && checkOrder(plan, detection.read, (note) => log.warn(note));
    await orderChecked;
  };
  // The source is opened before detection, which its extents do not need.
  const { source } = await openSource(plan, plan.read, new PendingReader());
  let commitPoint: CommitPoint | undefined;
  try {
    const extents = await source.extents();
    const partitions = extents.length;
    if (plan.shown.source.wholeFile && extents[0]!.end === 0) throw noReadings(plan);
    // A first start would otherwise sit idle while its topics are created.
    if (plan.commitsTo === 'kafka' && !instance.given) detector.prefetch();
    commitPoint = await openCommitPoint(plan, { files, partitions, isReadOnly: false, log, signal });
    const { ruleLog } = commitPoint;
    // A name is saved only for a pipeline that can be read, so that adding the missing --value is no mismatch.
    const isNew = !ruleLog.job || options.reset;
    const readPlan = options.reset ? plan : withSavedDecoding(plan, ruleLog);
    detector.usePlan(readPlan);
    if (isNew) await detect();
    const sampled = { isDone: false, warnings: [] as Problem[] };
    if (
      sampledFormulas(plan).uses.length > 0 &&
      (isNew || differences(ruleLog.job!.fingerprint, fingerprintOf(plan)).length > 0)
    ) {
      const { read } = detector.detection ?? (await detectSource(readPlan)) ?? {};
      if (read) await checkSample(plan, read, { warn: (note) => log.warn(note), isStrict: true }, signal);
      sampled.isDone = read !== undefined;
    }
    const context = { ...run, files, commitPoint, source, extents };
    const { job, progress } = await takeJob(context);
    // The job may have brought its rule from another commit point.
    detector.usePlan(withSavedDecoding(readPlan, ruleLog));
    if (!isWatcher) detector.ruleLog = ruleLog;
    detector.ruleInForce = () => ruleLog.current;
    const firstFields = new FirstFields(plan, signal);
    if (plan.traits.detectsLate) detector.holdBack = (read) => firstFields.doubt(read);
    detector.delivered = progress.checkpoints[0];
    const wasDetected = ruleLog.detected !== undefined;
    await detect();
    // A rule that was taken over may depend on what the given one does not.
    if (wasDetected || (isNew && ruleLog.current)) await detector.testGuess();
    const isOutdated =
      !instance.given &&
      isFormerRule(ruleLog, plan.rule) &&
      (await otherInstances(context, instance.name)).running.length > 0;
    if (isOutdated) log.warn(FORMER_RULE);
    else await applyGivenRule(ruleLog, plan.rule, instance.given);
    await instance.rememberGiven();
    if (detector.detection) await checkFirstWatch(run, detector.detection.read, ruleLog);
    return { ...run, job, progress, ruleLog, detector, files, commitPoint, partitions, sampled };
  } catch (error) {
    await commitPoint?.close();
    throw error;
  } finally {
    await source.close();
  }
}
