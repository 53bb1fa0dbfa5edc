import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { Episode, WebhookStatus } from '../../shared/status.ts';
import { pause, retryTransient, untilAborted } from '../base/backoff.ts';
import type { Log } from '../base/log.ts';
import { type Progress, partKey, type StateParts } from '../model/checkpoint.ts';
import { noOutbox, type Outbox, unpackJson } from '../model/outbox.ts';
import type { Plan } from '../model/plan.ts';
import type { Summary } from '../model/summary.ts';
import { Backlog } from './backlog.ts';
import { type Commit, Intake, openingOf } from './intake.ts';
import { type OutputReceiver, receiversOf } from './receivers.ts';
import { SavedState } from './saved-state.ts';
import { type DrainMode, Sender, TIMING } from './sender.ts';
import type { Labels } from './wording.ts';

/** How long a rebalance, and a stop, wait for the receivers. */
const [HAND_OVER_MS, STOP_MS] = [1000, 4000];
/** After a read or a save of the state, the next waits this many times as long as that took. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 10_000;

interface NotifierHost {
  plan: Plan;
  partitions: number;
  log: Log;
  labels(): Labels;
  isMuted(event: EpisodeEvent): boolean;
  hasMutes(): boolean;
  /** All that has been committed before the call, and the alarms that are open in it, by partition. */
  read(): Promise<{ progress: Progress; alarms: Record<number, { longest: Episode[] }> }>;
  /** The open alarms with recent values. */
  openAlarms(): Promise<Episode[]>;
  failed(error: unknown): void;
}

/** One assignment of the notifier's partition to a worker of this instance. */
interface Lead {
  term: string;
  saved: StateParts;
  /** Resolves when the parts are committed. */
  save(parts: StateParts): Promise<unknown>;
}

interface Term extends Lead {
  state: SavedState;
  senders: Map<string, Sender>;
  intake: Intake;
  backlog: Backlog;
  inbox: Commit[];
  /** Whether summaries may have been missed. */
  mustRead: boolean;
  readAfter: number;
  /** Steps of the intake, and saves, each happen one after another. */
  steps: Promise<void>;
  saves: Promise<void>;
  nextSave?: Promise<void>;
  /** Aborted in a hand-over: no further save is made, since `handOver` returns the last changes. */
  closing: AbortController;
  /** Aborted when no further request may begin. */
  ending: AbortController;
  /** Aborted to give up the requests under way. */
  cutOff: AbortController;
  sending?: Promise<unknown>;
}

/**
 * Sends a pipeline's committed events to its receivers. Each instance has one, which works only while the instance has
 * the notifier's partition.
 */
export class Notifier {
  private readonly receivers: Map<string, OutputReceiver>;
  private term: Term | undefined;
  private last: Pick<Term, 'state' | 'senders'> | undefined;
  private reported: WebhookStatus[];
  private newest = { at: 0, alarms: new Map<string, Episode>() };

  constructor(
    private readonly host: NotifierHost,
    private readonly timing = TIMING,
  ) {
    this.receivers = receiversOf(host.plan, (event) => {
      const alarm = this.newest.alarms.get(event.id);
      return alarm ? openingOf(alarm, host.plan, { offset: event.offset, revision: event.revision }) : event;
    });
    this.reported = this.ownStatuses();
  }

  get isLeading(): boolean {
    return this.term !== undefined;
  }

  /** The receivers' statuses, from whichever instance sends. */
  statuses(): WebhookStatus[] {
    return this.term ? this.ownStatuses() : this.reported;
  }

  /** Takes the summaries of all workers and instances. */
  accept({ checkpoints, outboxes = {}, receivers }: Pick<Summary, 'checkpoints' | 'outboxes' | 'receivers'>): void {
    const { term } = this;
    this.reported = receivers ?? this.reported;
    if (!term) return;
    for (const checkpoint of Object.values(checkpoints)) {
      const outbox = outboxes[checkpoint.partition];
      if (outbox) term.inbox.push({ checkpoint, outbox });
    }
  }

  /** Makes up for summaries that were missed. */
  reread(): void {
    if (this.term) this.term.mustRead = true;
  }

  lead(lead: Lead): void {
    const { plan, partitions, isMuted } = this.host;
    // The worker that had the partition before may not have noticed its loss yet.
    const before = this.term;
    for (const each of before ? [before.closing, before.ending, before.cutOff] : []) each.abort();
    const isOwn = !before && this.last?.state.wrote(lead.saved);
    const state = isOwn ? this.last!.state : new SavedState(this.receivers, isMuted, lead.saved);
    const senders = isOwn ? this.last!.senders : this.sendersOf(state);
    state.markAllUnsaved();
    const backlog = new Backlog(plan.traits.isReplay ? 0 : partitions, this.timing.quietMs);
    if ([...state.pending.values()].some(({ items }) => items.some(({ row }) => row.isHeld))) backlog.begin();
    const [closing, ending, cutOff] = [new AbortController(), new AbortController(), new AbortController()];
    const [steps, saves] = [Promise.resolve(), Promise.resolve()];
    const intake = new Intake(plan, this.receivers, state, backlog);
    this.last = { state, senders };
    this.term = {
      ...lead,
      ...this.last,
      intake,
      backlog,
      inbox: [],
      mustRead: true,
      readAfter: 0,
      steps,
      saves,
      closing,
      ending,
      cutOff,
    };
    void this.run(this.term);
  }

  /** Sends what waits at the end of a finite source, up to each receiver's first failure. */
  async finish(): Promise<void> {
    if (this.term) await this.drain(this.term, 'finish');
  }

  /** Ends a term, and gives what its last commit should save. */
  async handOver(id: string, isStopping: boolean): Promise<StateParts> {
    const { term } = this;
    if (term?.term !== id) return [];
    const { closing, ending, cutOff } = term;
    const timer = setTimeout(() => cutOff.abort(), isStopping ? STOP_MS : HAND_OVER_MS);
    if (!isStopping) ending.abort();
    closing.abort();
    if (isStopping) await untilAborted(this.drain(term, 'stop'), cutOff.signal).catch(() => {});
    ending.abort();
    await term.sending;
    clearTimeout(timer);
    if (this.term !== term) return [];
    this.reported = this.ownStatuses();
    this.term = undefined;
    // A save that the worker never committed has already cleared its changes, so all parts are saved.
    term.state.markAllUnsaved();
    return term.state.takeChanges();
  }

  private ownStatuses(): WebhookStatus[] {
    return Array.from(this.receivers, ([key, { output, receiver }]) => {
      const pending = this.last?.state.pending.get(key);
      const waiting = pending ? pending.items.length + pending.unlisted : 0;
      return { output, kind: receiver.kind, waiting, failure: this.last?.senders.get(key)?.failure ?? null };
    });
  }

  private sendersOf(state: SavedState): Map<string, Sender> {
    const host = {
      ...this.host,
      timing: this.timing,
      isInBacklog: () => !!this.term?.backlog.isWaiting,
      save: async () => (this.term?.state === state ? this.save(this.term) : undefined),
    };
    const senderOf = (key: string, { output, receiver }: OutputReceiver) => {
      const name = `The ${receiver.kind} of ${output} at ${receiver.target.url.host}`;
      return new Sender(name, receiver, state.pending.get(key)!, host);
    };
    return new Map(Array.from(this.receivers, ([key, each]) => [key, senderOf(key, each)]));
  }

  private async run(term: Term): Promise<void> {
    const { signal } = term.ending;
    for (; !signal.aborted; await pause(this.timing.tickMs, signal)) {
      await this.step(term);
      if (term.state.hasChanges) void this.save(term);
      this.refreshValues();
    }
  }

  private step(term: Term, drainMode?: DrainMode): Promise<void> {
    const { signal } = term.ending;
    term.steps = term.steps
      .then(() => this.takeCommits(term, drainMode))
      .catch((error) => void (signal.aborted || this.host.failed(error)));
    return term.steps;
  }

  private async takeCommits(term: Term, drainMode?: DrainMode): Promise<void> {
    const { intake, backlog, state, senders, ending, cutOff } = term;
    const all = [...state.pending.values()];
    /** Takes the summaries, unless they leave a gap that needs the commit point. Returns whether it took them. */
    const takeInbox = () => {
      const follows = !term.mustRead && !intake.hasGap(term.inbox);
      if (follows) for (const commit of term.inbox.splice(0)) intake.take(commit);
      return follows;
    };
    ending.signal.throwIfAborted();
    const endsBacklog = () => backlog.isWaiting && (drainMode !== undefined || backlog.isOver);
    // When a backlog or a mute ends, the alarms that are still open are sent with their present values.
    const needsRead = !takeInbox() || endsBacklog() || all.some((pending) => pending.hasUnmuted);
    if (needsRead && (drainMode || performance.now() >= term.readAfter)) {
      term.mustRead = false;
      const saved = await this.readCommits(term);
      ending.signal.throwIfAborted();
      term.inbox = intake.takeSaved(saved, term.inbox);
      takeInbox();
      if (endsBacklog()) {
        backlog.end();
        for (const pending of all) pending.release();
      }
    }
    for (const pending of all) pending.trim();
    term.sending ??= Promise.all(
      Array.from(senders.values(), (sender) => sender.run(ending.signal, cutOff.signal)),
    ).catch(this.host.failed);
    for (const sender of senders.values()) sender.wake();
  }

  private async readCommits(term: Term): Promise<Commit[]> {
    const { signal } = term.ending;
    const began = performance.now();
    const { progress, alarms } = await untilAborted(retryTransient(this.host.read, signal), signal);
    const tookMs = performance.now() - began;
    term.readAfter = performance.now() + Math.min(Math.max(tookMs, this.timing.tickMs) * REST_FACTOR, LONGEST_REST_MS);
    return Object.values(progress.checkpoints).map((checkpoint) => {
      const part = progress.outbox[partKey(checkpoint.partition, 0)];
      const outbox = part ? unpackJson<Outbox>(Buffer.from(part, 'base64')) : noOutbox();
      return { checkpoint, outbox, alarms: alarms[checkpoint.partition]?.longest ?? [] };
    });
  }

  private async drain(term: Term, drainMode: DrainMode): Promise<void> {
    await this.step(term, drainMode);
    if (term.sending) await Promise.all(Array.from(term.senders.values(), (sender) => sender.drain(drainMode)));
  }

  /** Resolves when all changes before the call are committed, or can no longer be. */
  private save(term: Term): Promise<void> {
    const { signal } = term.closing;
    if (term.nextSave) return term.nextSave;
    let restMs = 0;
    term.nextSave = term.saves.then(async () => {
      term.nextSave = undefined;
      if (signal.aborted) return;
      const began = performance.now();
      const parts = term.state.takeChanges();
      restMs = (performance.now() - began) * REST_FACTOR;
      await untilAborted(term.save(parts), signal).catch(() => {});
    });
    term.saves = term.nextSave.then(() => pause(restMs, signal));
    return term.nextSave;
  }

  /** Fetches present values for the alarms that are repeated. After a failure they keep their old ones. */
  private refreshValues(): void {
    const isNeeded = [...this.receivers.values()].some(({ receiver }) => receiver.repeat);
    if (!isNeeded || Date.now() < this.newest.at + this.timing.repeatMs / 2) return;
    this.newest.at = Date.now();
    const keep = (alarms: Episode[]) => {
      this.newest.alarms = new Map(alarms.map((alarm) => [alarm.id, alarm]));
    };
    this.host.openAlarms().then(keep, () => {});
  }
}
