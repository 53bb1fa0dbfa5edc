import { resolve } from 'node:path';
import { formatCountOf } from '../../shared/format.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Problem } from '../../shared/status.ts';
import { watchesOf } from '../../shared/watch.ts';
import { type Failure, failureOf, messageOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { openSource } from '../connectors/index.ts';
import { detectSource, refuseOpen } from '../detect/detect.ts';
import { detectAsBefore, savedDetection, withSavedDecoding } from '../detect/detector.ts';
import { testGuess } from '../detect/guess.ts';
import { hourQuestionsOf } from '../detect/hour-guard.ts';
import { PendingReader } from '../detect/pending-reader.ts';
import { type Detection, describeRead } from '../detect/propose.ts';
import { checkOrder, checkWatch } from '../detect/time-order.ts';
import { Cluster } from '../kafka/cluster.ts';
import { testCreate, testGroup, testRead, testTransactions, testWrite } from '../kafka/rights.ts';
import { connectionOf, type Plan, sendsEvents, sinkTopicsOf } from '../model/plan.ts';
import { type CommitPoint, filesIn } from '../state/commit-point.ts';
import { readCommitPoint } from '../state/open.ts';
import type { RuleLog } from '../state/rule-log.ts';
import { groupOf, ownTopicsOf } from '../state/topics.ts';
import { loadProcessFunction } from '../worker/process-module.ts';
import { inspectRule } from './inspect-rule.ts';
import { checkSample } from './sample/check.ts';
import { describeSample, notesOf } from './sample/describe.ts';
import { sampleSource } from './sample/source.ts';
import { runsAgain, type StartContext } from './start/decision.ts';
import { differences, fingerprintOf } from './start/fingerprint.ts';
import { ruleAfterStart } from './start/given-rule.ts';
import { decideOrAsk } from './start/job.ts';

/** After any other failure, such as a login that is refused, every further test would only say the same. */
const CODES_TO_GO_ON_AFTER = ['not_authorized', 'topic_missing'];

const NEVER_ABORTED = new AbortController().signal;
const TESTS = { Read: testRead, Write: testWrite };

/** Tries what a pipeline needs from outside, without changing anything. */
class Inspection {
  readonly failures: Failure[] = [];
  private readonly cluster: Cluster;

  constructor(
    private readonly plan: Plan,
    private readonly report: (inOrder: string) => void = () => {},
  ) {
    this.cluster = new Cluster(connectionOf(plan));
  }

  async ofCluster(): Promise<void> {
    const { plan, cluster } = this;
    const { topic } = plan.traits;
    if (topic && (await this.rightsOn(topic, ['Read']))) {
      await this.attempt(async () => describeTopic(topic, 'Read', (await cluster.topic(topic)).leaders.length));
    }
    if (plan.commitsTo === 'kafka') {
      const group = groupOf(plan);
      for (const name of sinkTopicsOf(plan)) await this.ofWrittenTopic(name, ['Write']);
      for (const { name } of Object.values(ownTopicsOf(plan))) await this.ofWrittenTopic(name, ['Read', 'Write']);
      await this.attempt(() => testGroup(cluster, group).then(() => `group ${group}: Read`));
      await this.attempt(() =>
        testTransactions(cluster, `${group}.`).then(() => `transactional ids ${group}.*: Write`),
      );
    }
    cluster.close();
  }

  /** Resolves to whether the test passed. */
  async attempt(test: () => Promise<unknown>): Promise<boolean> {
    if (this.failures.some(({ code }) => !CODES_TO_GO_ON_AFTER.includes(code))) return false;
    try {
      const finding = await test();
      if (typeof finding === 'string') this.report(finding);
      return true;
    } catch (error) {
      this.failures.push(failureOf(error));
      return false;
    }
  }

  private async rightsOn(topic: string, needs: (keyof typeof TESTS)[]): Promise<boolean> {
    const before = this.failures.length;
    for (const operation of needs) await this.attempt(() => TESTS[operation](this.cluster, topic));
    return this.failures.length === before;
  }

  private async ofWrittenTopic(topic: string, needs: (keyof typeof TESTS)[]): Promise<void> {
    // Without a right on it, a user is not even told whether a topic exists.
    if (!(await this.rightsOn(topic, needs))) return;
    await this.attempt(async () => describeTopic(topic, needs.join(', '), await testCreate(this.cluster, topic)));
  }
}

const describeTopic = (name: string, rights: string, partitions: number | undefined) =>
  partitions === undefined
    ? `topic ${name} (will be created): ${rights}, Create`
    : `topic ${name} (${formatCountOf(partitions, 'partition')}): ${rights}`;

/** Decides as a start would, and tries the source where it would go on. */
async function inspectState(context: Omit<StartContext, 'source' | 'extents'>, read: ReadSettings, warn: Log['warn']) {
  const { plan, commitPoint } = context;
  const { source } = await openSource(plan, read, new PendingReader());
  try {
    const extents = await source.extents();
    const { progress, positions, warnings, predecessor, note } = await decideOrAsk({ ...context, source, extents });
    await commitPoint.openOutputs(positions);
    for (const warning of warnings) warn(warning);
    for (const { partition, position } of Object.values(progress.checkpoints)) {
      const reset = positions.get(partition) ?? position;
      if (reset !== position)
        warn(`The group's offsets were reset: partition ${partition} will go on at ${reset} instead of ${position}.`);
    }
    const cursor = progress.checkpoints[0];
    if (cursor && plan.traits.isEditable && plan.keepsRecords) {
      const options = { signal: NEVER_ABORTED, delivery: { resume: false } };
      for await (const _first of source.read(new Map([[0, cursor]]), options)) break;
    }
    const goesOn = Object.keys(progress.checkpoints).length > 0;
    const finding = goesOn ? 'it goes on from its saved state' : `it starts afresh${note ? `. ${note}` : ''}`;
    return { finding, ruleLog: predecessor ?? commitPoint.ruleLog };
  } finally {
    await source.close();
  }
}

/** Shows the first readings as they would be understood, and what detection has left open. */
async function inspectReadings(plan: Plan, detection: Detection, warn: Log['warn']): Promise<string> {
  for (const note of notesOf(detection)) warn(note);
  await checkOrder(plan, detection.read, warn);
  if (plan.rule.watch) await checkWatch(plan, detection.read, warn);
  const sample = await sampleSource(plan, detection.read);
  const questions = hourQuestionsOf(sample);
  refuseOpen(plan, questions);
  for (const note of notesOf({ questions })) warn(note);
  return describeSample(sample.summary, detection.read.zone).join('\n').replace(/^In/, 'in');
}

function refuse({ code, message }: Problem): never {
  throw new SidestreamError('usage', code, message);
}

/** Reports each thing that is in order, and resolves to those that are not. */
export async function inspect(
  plan: Plan,
  report: (inOrder: string) => void,
  { state, warn }: { state: string; warn: Log['warn'] },
): Promise<Failure[]> {
  const inspection = new Inspection(plan, report);
  const { process } = plan;
  if (process) await inspection.attempt(() => loadProcessFunction(process).then(() => 'the process function loads'));
  await inspection.ofCluster();
  if (inspection.failures.length > 0) return inspection.failures;
  const folder = resolve(state, plan.name);
  let commitPoint: CommitPoint | undefined;
  let ruleLog: RuleLog | undefined;
  let detection: Detection | undefined;
  let read = plan.traits.detectsLate ? plan.read : undefined;
  await inspection.attempt(async () => {
    if (plan.commitsTo !== 'memory') commitPoint = await readCommitPoint(plan, folder, { warn });
    ruleLog = commitPoint?.ruleLog;
    const { job, detected, guessedFrom } = ruleLog ?? {};
    const isUnchanged = job && differences(job.fingerprint, fingerprintOf(plan)).length === 0;
    const isNewRun = isUnchanged && plan.traits.isFinite && runsAgain(plan, await commitPoint!.progress(job));
    const saved = isUnchanged && !isNewRun && detected ? savedDetection(plan, detected) : undefined;
    if (saved && guessedFrom !== undefined)
      saved.questions = (await testGuess(plan, saved.read, guessedFrom)).questions;
    const readPlan = withSavedDecoding(plan, ruleLog);
    const found = saved ?? (await detectAsBefore(readPlan, ruleLog)) ?? (await detectSource(readPlan, refuse));
    refuseOpen(plan, found?.questions, isUnchanged);
    detection = found;
    read = detection?.read ?? read;
    if (detection?.doubt) return detection.doubt.message;
    return detection ? `reading ${describeRead(detection.read)}` : 'the source holds no readings yet';
  });
  const context = { plan, options: { state, folder }, files: filesIn(folder), signal: NEVER_ABORTED };
  await inspection.attempt(async () => {
    if (!commitPoint || !read) return undefined;
    const start = await inspectState({ ...context, commitPoint }, read, warn);
    ruleLog = start.ruleLog;
    const rule = ruleLog.current ? ruleAfterStart(ruleLog, plan.rule, undefined) : plan.rule;
    refuseOpen({ ...plan, rule }, detection?.questions, ruleLog.job !== undefined);
    if (sendsEvents(plan) && watchesOf(rule).length === 0)
      warn('The rule has no watch, so outputs that take episodes get nothing until one is added.');
    return start.finding;
  });
  await commitPoint?.close();
  await inspection.attempt(
    async () => detection && !detection.doubt && checkSample(plan, detection.read, { warn, isStrict: true }),
  );
  // A source that says itself how it is read cannot be misread.
  await inspection.attempt(
    async () => detection && !detection.doubt && !plan.traits.read && inspectReadings(plan, detection, warn),
  );
  if (plan.read.registry && plan.traits.topic && inspection.failures.length === 0) {
    const { inspectSchemas, inspectSubjects } = await import('./inspect-registry.ts');
    await inspection.attempt(async () => detection && inspectSchemas(plan, detection.read, warn));
    // The pipeline itself needs no right on these subjects.
    await inspectSubjects(plan, warn).catch((error) =>
      warn(`The outputs' subjects were not checked. ${messageOf(error)}`),
    );
  }
  const known = { plan, folder, read: detection?.doubt ? undefined : detection?.read, saved: ruleLog };
  await inspection.attempt(() => inspectRule(known, { report, warn }));
  return inspection.failures;
}

/** A pipeline stops at the first right that it lacks. This names them all, so that one grant is enough. */
export async function withAllMissingRights(plan: Plan, refusal: SidestreamError): Promise<SidestreamError> {
  const inspection = new Inspection(plan);
  await inspection.ofCluster();
  const missing = inspection.failures.filter(({ code }) => code === refusal.code).map(({ message }) => message);
  return missing.length > 0 ? new SidestreamError(refusal.kind, refusal.code, missing.join('\n')) : refusal;
}
