import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { CorrectionRequest, CorrectionStatus } from '../../shared/corrections.ts';
import { formatCountOf } from '../../shared/format.ts';
import { draftSchema } from '../../shared/rule.ts';
import type { Problem } from '../../shared/status.ts';
import { pause, retryTransient } from '../base/backoff.ts';
import { failureOf, problemOf, SidestreamError } from '../base/errors.ts';
import { openCorrectionsTopic } from '../connectors/kafka/corrections.ts';
import { Cluster } from '../kafka/cluster.ts';
import type { Correction, CorrectionOutcome, CorrectionProgress, Selection } from '../model/correction.ts';
import { connectionOf } from '../model/plan.ts';
import { ProgressReader, stateOffsetOf } from '../state/correction-progress.ts';
import type { LoggedCorrection } from '../state/corrections.ts';
import { parseReply, type Task } from '../window/queries/query.ts';
import type { WindowThread } from '../window/thread.ts';
import type { Prepared } from './start/prepare.ts';
import type { WorkerPool } from './worker-pool.ts';

/** Keeps two instances that both take themselves for the writer from fencing each other in a tight loop. */
const RETAKE_MS = 1000;

const sortKeys = (_name: string, value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)))
    : value;

/** A digest of the request, whatever the order of its fields. */
function idOf({ ticket: _ticket, acceptLoss: _acceptLoss, ...request }: CorrectionRequest): string {
  return createHash('sha256').update(JSON.stringify(request, sortKeys)).digest('hex').slice(0, 20);
}

/**
 * A pipeline's corrections. Any instance takes requests and reports progress. The one that has partition 0 writes them,
 * one after another; should two believe that they have it, the transactional id lets only one commit.
 */
export class Corrections {
  private readonly cluster: Cluster;
  private readonly readers = new Map<string, ProgressReader>();
  /** Why the one that is being written has to be tried again. */
  private retrying: { id: string; problem: Problem } | undefined;

  constructor(
    private readonly prepared: Prepared,
    private readonly pool: WorkerPool,
    private readonly windows: WindowThread,
  ) {
    this.cluster = new Cluster(connectionOf(prepared.plan));
    void this.work().finally(() => this.cluster.close());
  }

  /** A request that is known starts nothing new, but one that has failed goes on. */
  async ask(request: CorrectionRequest, signal: AbortSignal): Promise<CorrectionStatus> {
    const { ruleLog } = this.prepared;
    const id = idOf(request);
    await ruleLog.catchUp();
    if (ruleLog.corrections.has(id)) return this.resume(id, request.acceptLoss);
    const correction = await this.settle(id, request, signal);
    await ruleLog.noteCorrection({ kind: 'asked', correction });
    if (ruleLog.corrections.repeatedBy(correction)) {
      const message = `Topic ${request.topic} has had corrections of revision ${request.revision} already, and would get records twice. To correct them otherwise, choose another topic.`;
      throw new SidestreamError('conflict', 'already_corrected', message);
    }
    return this.status(id);
  }

  /** Does nothing unless it has failed. */
  async resume(id: string, acceptLoss?: boolean): Promise<CorrectionStatus> {
    const status = await this.status(id);
    if (status.state !== 'failed') return status;
    await this.prepared.ruleLog.noteCorrection({ kind: 'resumed', id, acceptLoss });
    return this.status(id);
  }

  async status(id: string): Promise<CorrectionStatus> {
    const { ruleLog } = this.prepared;
    // It may have been asked of another instance a moment ago.
    if (!ruleLog.corrections.has(id)) await ruleLog.catchUp();
    const logged = ruleLog.corrections.get(id);
    if (!logged) throw new SidestreamError('missing', 'correction_missing', 'No correction has this id.');
    return this.statusOf(logged);
  }

  list(): Promise<CorrectionStatus[]> {
    return Promise.all([...this.prepared.ruleLog.corrections.values()].map((logged) => this.statusOf(logged)));
  }

  private async statusOf({ correction, outcome }: LoggedCorrection): Promise<CorrectionStatus> {
    const { id, topic, revision, basedOn, readings } = correction;
    const { read, written } = outcome ?? (await this.progressOf(correction));
    const problem = outcome ? outcome.problem : this.retrying?.id === id ? this.retrying.problem : null;
    const state = !outcome ? 'running' : problem ? 'failed' : 'finished';
    return { id, state, read, readings, written, topic, revision, basedOn, problem };
  }

  private progressOf(correction: Correction): Promise<CorrectionProgress> {
    const { plan, signal } = this.prepared;
    if (!this.readers.has(correction.id)) this.readers.set(correction.id, new ProgressReader(plan, correction));
    return this.readers.get(correction.id)!.read(this.cluster, 'stable', signal);
  }

  private async settle(id: string, request: CorrectionRequest, signal: AbortSignal): Promise<Correction> {
    const { cluster, pool } = this;
    const { plan, job, ruleLog, log } = this.prepared;
    await pool.catchUp();
    const { topic, revision = null, basedOn = ruleLog.entries.length } = request;
    // Some partition might still be routing by it, and the same request could not ask for the rest.
    if (revision !== null && revision < ruleLog.entries.length && pool.committed.inForce <= revision) {
      const message = `Revision ${revision} has not ended in every partition yet. Try again in a moment.`;
      throw new SidestreamError('transient', 'revision_not_ended', message);
    }
    const routed =
      revision === null ? undefined : pool.committed.totalsByRevision(ruleLog.entries.length).get(revision)?.in;
    const selection = await this.run<Selection>({ kind: 'selection', body: { ...request, basedOn, routed } }, signal);
    const { partitions } = pool.committed.figures();
    const { id: topicId } = await openCorrectionsTopic(cluster, plan, topic, { selection, partitions, log });
    const draft = Object.fromEntries(Object.entries(request).filter(([name]) => name in draftSchema.shape));
    const stateOffset = await stateOffsetOf(cluster, plan);
    return { id, run: job.run, topic, topicId, revision, basedOn, draft, stateOffset, ...selection };
  }

  private run<Result>(task: Task, signal: AbortSignal): Promise<Result> {
    return parseReply(this.windows.ask(task, signal));
  }

  private get isWriter(): boolean {
    return (!this.prepared.plan.isShared || this.pool.isOwn(0)) && this.pool.hasStarted;
  }

  private async work(): Promise<void> {
    const { ruleLog, signal } = this.prepared;
    const unfinished = () => [...ruleLog.corrections.values()].find(({ outcome }) => !outcome)?.correction;
    while (!signal.aborted) {
      const next = unfinished();
      if (!next) await once(ruleLog, 'correction', { signal }).catch(() => {});
      else if (!this.isWriter) await once(this.pool, 'commit', { signal }).catch(() => {});
      else {
        await this.write(next).catch(() => {});
        // Another instance has taken it over, or its end could not be noted.
        if (unfinished() === next) await pause(RETAKE_MS, signal);
      }
    }
  }

  private async write(correction: Correction): Promise<void> {
    const { ruleLog, log } = this.prepared;
    const { id, topic } = correction;
    const lost = new AbortController();
    const signal = AbortSignal.any([this.prepared.signal, lost.signal]);
    const stopIfLost = () => this.isWriter || lost.abort();
    this.pool.on('commit', stopIfLost);
    const attempt = () => {
      this.retrying = undefined;
      return this.run<CorrectionProgress>({ kind: 'correction', body: correction }, signal);
    };
    let outcome: CorrectionOutcome;
    try {
      const { read, written } = await retryTransient(attempt, signal, ({ code, message }) => {
        this.retrying = { id, problem: { code, message } };
        log.warn(`The corrections for ${topic} are tried again. ${message}`);
      });
      outcome = { read, written, problem: null };
      log.info(`Wrote ${formatCountOf(written, 'correction')} to ${topic}.`);
    } catch (error) {
      if (signal.aborted || failureOf(error).kind === 'busy') return;
      const { read, written } = await this.progressOf(correction);
      outcome = { read, written, problem: problemOf(error) };
      log.error(`The corrections for ${topic} have failed. ${outcome.problem!.message}`);
    } finally {
      this.pool.off('commit', stopIfLost);
      this.retrying = undefined;
    }
    await ruleLog.noteCorrection({ kind: 'ended', id, outcome });
  }
}
