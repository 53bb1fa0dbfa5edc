// Decides whether a pipeline goes on, starts afresh or must ask. It writes nothing, so `check` decides the same.

import { randomBytes } from 'node:crypto';
import { shares } from '../../base/arithmetic.ts';
import { CHOICES, InvalidSettings, SidestreamError } from '../../base/errors.ts';
import {
  filesWithLines,
  signOfLaterCommits,
  signOfUnknownRun,
  signOfUnmarkedRun,
  verifyFiles,
} from '../../connectors/file/written-files.ts';
import { noProgress, type Progress } from '../../model/checkpoint.ts';
import { fileSinksOf, type Plan } from '../../model/plan.ts';
import { ruleMistakes } from '../../model/rule-mistakes.ts';
import type { Extent, Source } from '../../model/source.ts';
import { type CommitPoint, filesIn, type StateFiles, type Traces } from '../../state/commit-point.ts';
import { partitionsWithoutState, runOf } from '../../state/group-offsets.ts';
import { alreadyRunning, type LastRun, lastRunIn, localOwnerOf, otherLastRuns } from '../../state/instance.ts';
import { openLocalCommitPoint } from '../../state/local.ts';
import type { Job, RuleLog } from '../../state/rule-log.ts';
import type { Demo } from '../demo.ts';
import { findWatchedWork } from './earlier-work.ts';
import { canResume, describeDifferences, differences, digestOf, fingerprintOf } from './fingerprint.ts';
import { ruleAfterStart } from './given-rule.ts';

export interface RunOptions {
  /** The folder for rule logs and checkpoints. */
  state: string;
  /** The most bytes that a pipeline's cache of the past takes on disk. */
  historyCache?: number;
  /** How many pipelines the process runs, this one included. They share the default workers. */
  pipelineCount?: number;
  /** See `Plan.pageUrl`. Workers wait for it, since a port is known only once it is listened on. */
  pageUrl?: string | Promise<string | undefined>;
  /** Given where the user has chosen to run it under another name, as a pipeline of its own. */
  name?: string;
  /** Keep positions and rule although the pipeline has changed. */
  resume?: boolean;
  /** Forget positions and rule. */
  reset?: boolean;
  /** Ask, with `name_saved`, before going on from anything that is saved under the name. */
  mustBeNew?: boolean;
  /** A replay that is only watched goes on where it was stopped, instead of beginning again. */
  keepsPosition?: boolean;
  /** It is listed as starting, and does nothing, until this resolves. */
  startsAfter?: Promise<unknown>;
  /** Only a pipeline that has these controls can be made to crash. */
  demo?: Demo;
}

export interface StartDecision {
  job: Job;
  progress: Progress;
  /** An earlier rule log in the state folder, whose revisions and annotations are taken over. */
  predecessor?: RuleLog;
  /** By partition: where reading goes on. */
  positions: Map<number, number>;
  /** What the log should say of it. */
  note?: string;
  warnings: string[];
}

export interface StartContext {
  plan: Plan;
  options: RunOptions & { folder: string };
  files: StateFiles;
  commitPoint: CommitPoint;
  source: Source;
  extents: Extent[];
  signal: AbortSignal;
}

/** Where each partition's share of the newest readings begins. */
function newestOf(extents: Extent[], readings: number): Job['start'] {
  const lengths = extents.map(({ first, end }) => end - first);
  const taken = shares(readings, lengths);
  return Object.fromEntries(
    extents.map(({ partition, end, mark }, at) => [partition, { position: end - taken[at]!, mark }]),
  );
}

export const newJob = (plan: Plan, extents: Extent[]): Job => ({
  fingerprint: fingerprintOf(plan),
  run: randomBytes(6).toString('hex'),
  start: newestOf(extents, plan.backlog),
});

export const isFinished = ({ checkpoints }: Progress): boolean => checkpoints[0]?.finished === true;

const wouldDeliverTwice = (plan: Plan) =>
  plan.traits.isEditable && (plan.commitsTo === 'kafka' || fileSinksOf(plan).some(({ mode }) => mode === 'append'));

/** Whether the next start is a new run over the whole source, which is then detected anew. */
export const runsAgain = (plan: Plan, progress: Progress): boolean => isFinished(progress) && !wouldDeliverTwice(plan);

const WAS_RESET = 'Starting afresh: the saved positions and rule are discarded. Leave out --reset at the next start.';

/** Reads what lies in the state folder, and keeps nothing open. */
async function readLocalState(files: StateFiles): Promise<CommitPoint> {
  const commitPoint = await openLocalCommitPoint(files, true);
  await commitPoint.close();
  return commitPoint;
}

class Decider {
  /** The commit point that holds the saved job. Just after the first Kafka sink is added, that is the state folder. */
  private savedIn: CommitPoint;
  private predecessor: RuleLog | undefined;

  constructor(
    private readonly context: StartContext,
    private readonly traces: Traces,
    private readonly lastRun: LastRun | undefined,
  ) {
    this.savedIn = context.commitPoint;
  }

  /** Finds the saved job. Without one it starts afresh, unless there is a sign that the pipeline has run before. */
  async decide(): Promise<StartDecision> {
    const { plan, options, commitPoint } = this.context;
    if (options.reset) return this.afresh({ warning: commitPoint.ruleLog.job && WAS_RESET });
    this.refuseLeavingKafka();
    if (!commitPoint.ruleLog.job) {
      const topic = await this.topicWrittenIn(this.lastRun);
      const signs = [...this.traces.signs, ...(topic ? [`it wrote topic ${topic}`] : [])];
      if (signs.length > 0) return this.withoutState('ruleLog', ...signs);
      await this.findPredecessor();
    }

    const { job, runs } = this.savedIn.ruleLog;
    const sign = (await signOfUnknownRun(plan, runs)) ?? (job ? undefined : await signOfUnmarkedRun(plan));
    if (sign) return this.withoutState('checkpoints', sign);
    if (job) return this.decideOn(job);
    await this.refuseRenaming();
    return this.firstStart();
  }

  /** Takes over what was set up while the pipeline had no sinks. It has delivered nothing, so no position comes along. */
  private async firstStart(): Promise<StartDecision> {
    const { plan, options } = this.context;
    if ((options.mustBeNew || options.demo) && !options.resume) return this.afresh();
    const { ruleLog, notes } = await findWatchedWork(plan, options.folder);
    if (!ruleLog) return { ...this.afresh(), warnings: notes };
    const mistakes = ruleMistakes(plan.read, ruleAfterStart(ruleLog, plan.rule, undefined));
    if (mistakes.length > 0) {
      const message = [
        `The rule that ${plan.name} had without sinks needs read settings that it lacks now:`,
        new InvalidSettings(mistakes).message.replace(/^/gm, '  '),
        'Add them to take that rule over.',
      ].join('\n');
      const choices = { reset: 'begin with the rule that is given, and leave that one behind' };
      throw new SidestreamError('usage', 'pipeline_changed', message, { choices });
    }
    const note =
      `It takes over the rule (revision ${ruleLog.entries.length}), mutes, acknowledgements and incidents ` +
      'that it had without sinks.';
    return { ...this.afresh(), predecessor: ruleLog, note };
  }

  /** Goes on with a saved job, if it is the same pipeline and none of its state is missing. */
  private async decideOn(saved: Job): Promise<StartDecision> {
    const { plan } = this.context;
    let progress = await this.savedIn.progress(saved);
    const isSameSource = await this.isSameSource(saved, progress);
    this.checkFingerprint(saved, isSameSource);
    if (!isSameSource) return this.afresh({ fromOffsets: true });

    // A commit may be hidden behind another worker's open transaction.
    if (await this.signOfLostCommits(saved, progress)) progress = await this.savedIn.progress(saved, 'written');
    const sign = await this.signOfLostCommits(saved, progress);
    if (sign) return this.withoutState('checkpoints', sign);
    const lostRevision = await this.lostRevisionIn(progress);
    if (lostRevision) return this.withoutState('ruleLog', `it has used revision ${lostRevision}`);

    if (runsAgain(plan, progress)) return this.afresh();
    const warnings = await verifyFiles(plan, this.savedIn.ruleLog.runs, progress);
    return this.goingOn(saved, progress, [...warnings, ...(await this.replacedTopics())]);
  }

  private afresh({ fromOffsets, warning }: { fromOffsets?: boolean; warning?: string } = {}): StartDecision {
    const { plan, extents } = this.context;
    const job = newJob(plan, extents);
    job.statePartitions = this.traces.statePartitions;
    job.offsetsBefore = {};
    for (const [partition, { offset }] of this.traces.offsets) {
      job.offsetsBefore[partition] = offset;
      if (fromOffsets) job.start[partition] = { position: offset, mark: extents[partition]!.mark };
    }
    const positions = new Map(Object.entries(job.start).map(([partition, { position }]) => [+partition, position]));
    return {
      job,
      progress: noProgress(),
      predecessor: this.predecessor,
      positions,
      warnings: warning ? [warning] : [],
    };
  }

  private goingOn(saved: Job, progress: Progress, warnings: string[]): StartDecision {
    const { plan, commitPoint, extents } = this.context;
    const inherited = this.savedIn === commitPoint ? saved.inherited : progress;
    const positionOf = (partition: number) => {
      const [checkpoint, committed] = [progress.checkpoints[partition], this.traces.offsets.get(partition)];
      // An offset that no run has signed was reset by someone, and is followed.
      if (checkpoint && committed && !runOf(committed)) return committed.offset;
      return (checkpoint ?? saved.start[partition])?.position ?? 0;
    };
    const positions = new Map(extents.map(({ partition }) => [partition, positionOf(partition)]));
    const note = isFinished(progress)
      ? 'This file has been delivered, so only what was added is read. --reset delivers all of it again.'
      : undefined;
    const job = { ...saved, fingerprint: fingerprintOf(plan), inherited };
    if (differences(saved.fingerprint, job.fingerprint).some((setting) => setting.startsWith('read.')))
      job.readChanges = (saved.readChanges ?? 0) + 1;
    return { job, progress, predecessor: this.predecessor, positions, note, warnings };
  }

  /** The group's offsets are committed with the outputs, so going on from them repeats and loses nothing in a topic. */
  private withoutState(part: keyof CommitPoint['places'], ...signs: string[]): StartDecision {
    const { plan, options } = this.context;
    const hasOffsets = this.traces.offsets.size > 0 && fileSinksOf(plan).length === 0;
    const lost = `totals and open episodes begin anew${this.savedIn.ruleLog.job ? '' : ', and so does the rule'}`;
    if (hasOffsets && options.resume) {
      return this.afresh({ fromOffsets: true, warning: `Going on from the group's offsets; ${lost}.` });
    }
    const message =
      `The pipeline ${plan.name} has run before: ${signs.join(', and ')}. ` +
      `But its state is missing from ${this.savedIn.places[part]}. To go on exactly where it was, bring that state back.`;
    const resume = `go on from the group's offsets, so that nothing is repeated or lost; ${lost}`;
    const choices = { name: CHOICES.name, ...(hasOffsets && { resume }), reset: CHOICES.reset };
    throw new SidestreamError('fatal', 'state_missing', message, { choices });
  }

  /** Takes over the folder's job when the first Kafka sink is added. */
  private async findPredecessor(): Promise<void> {
    const { plan, options } = this.context;
    const local = plan.commitsTo === 'kafka' ? await readLocalState(filesIn(options.folder)) : undefined;
    if (local?.ruleLog.job) {
      const owner = await localOwnerOf(options.folder);
      if (owner) throw alreadyRunning(plan.name, owner);
      [this.savedIn, this.predecessor] = [local, local.ruleLog];
    }
  }

  /** A file that was moved, as with its whole folder, is known by its contents. */
  private async isSameSource({ fingerprint }: Job, { checkpoints }: Progress): Promise<boolean> {
    const { plan, source, extents } = this.context;
    const checkpoint = checkpoints[0];
    if (fingerprint.source === plan.traits.identity) return true;
    return Boolean(checkpoint?.position && (await source.holds?.(checkpoint, extents[0]!)));
  }

  private checkFingerprint({ fingerprint: saved }: Job, isSameSource: boolean): void {
    const { plan, options } = this.context;
    const given = fingerprintOf(plan);
    const differing = describeDifferences(saved, given);
    const isResumable = canResume(saved, given);
    if ((differing.length === 0 && !options.mustBeNew) || (options.resume && isResumable)) return;
    const resume =
      isSameSource || this.traces.offsets.size > 0
        ? 'go on from the saved positions, with the saved rule; a new output gets only what follows'
        : 'keep the saved rule, and deliver all of the new source';
    const choices = { name: CHOICES.name, ...(isResumable && { resume }), reset: CHOICES.reset };
    const finding =
      differing.length > 0
        ? [`The name ${plan.name} is saved for a different pipeline:`, ...differing].join('\n')
        : `A pipeline called ${plan.name} has run before, and its positions and rule are saved.`;
    throw new SidestreamError('usage', options.mustBeNew ? 'name_saved' : 'pipeline_changed', finding, { choices });
  }

  private async signOfLostCommits(job: Job, progress: Progress): Promise<string | undefined> {
    const ahead = await signOfLaterCommits(this.context.plan, job.run, progress);
    if (ahead) return ahead;
    const lost = partitionsWithoutState(job, progress, this.traces.offsets);
    if (lost.length > 0) return `its group has offsets in partition ${lost.join(', ')}`;
    const isEmpty = Object.keys(progress.checkpoints).length === 0;
    return isEmpty && this.savedIn.ruleLog.committedRuns.has(job.run) ? 'its rule log tells of commits' : undefined;
  }

  private async lostRevisionIn({ checkpoints }: Progress): Promise<number | undefined> {
    const { ruleLog } = this.savedIn;
    const used = Math.max(0, ...Object.values(checkpoints).map(({ revision }) => revision));
    if (used > ruleLog.entries.length) await this.context.commitPoint.ruleLog.catchUp();
    return used > ruleLog.entries.length ? used : undefined;
  }

  /** The checkpoints on the cluster are not brought back into the folder, where older ones may lie. */
  private refuseLeavingKafka(): void {
    const { plan } = this.context;
    if (plan.commitsTo === 'kafka' || Object.keys(this.lastRun?.topics ?? {}).length === 0) return;
    const message =
      `The pipeline ${plan.name} keeps its positions and rule on the cluster, which it can do only while it writes to ` +
      'a topic. To go on from them, keep one output to a topic, such as that for rejected records.';
    throw new SidestreamError('usage', 'pipeline_changed', message, { choices: CHOICES });
  }

  /** A pipeline whose file or `name` was changed would deliver everything again. */
  private async refuseRenaming(): Promise<void> {
    const { plan, options } = this.context;
    if (options.name) return;
    for (const other of await otherLastRuns(options.folder)) {
      if (other.digest !== digestOf(plan)) continue;
      if (filesWithLines(plan).length === 0 && !(await this.topicWrittenIn(other))) continue;
      const message =
        `The same source has been delivered to the same outputs under the name ${other.name}. ` +
        `To go on from there, give this pipeline that name.`;
      throw new SidestreamError('usage', 'pipeline_changed', message, { choices: { reset: CHOICES.reset } });
    }
  }

  /** An output topic that is still the very one that an earlier run wrote. */
  private async topicWrittenIn(run: LastRun | undefined): Promise<string | undefined> {
    const ids = run ? await this.context.commitPoint.outputIds() : {};
    return Object.keys(ids).find((name) => ids[name] === run?.topics[name]);
  }

  private async replacedTopics(): Promise<string[]> {
    const { plan, commitPoint } = this.context;
    if (this.lastRun?.digest !== digestOf(plan)) return [];
    const ids = await commitPoint.outputIds();
    return Object.entries(this.lastRun.topics)
      .filter(([name, id]) => ids[name] !== id)
      .map(([name]) => `Topic ${name} was deleted since the last start. What it held is not delivered again.`);
  }
}

export async function decideStart(context: StartContext): Promise<StartDecision> {
  const { ruleLog, traces } = context.commitPoint;
  // In this order, so that whatever another instance has done meanwhile is found in the log too.
  const found = await traces();
  await ruleLog.catchUp();
  return new Decider(context, found, await lastRunIn(context.options.folder)).decide();
}
