import { EventEmitter, once } from 'node:events';
import { formatCountOf } from '../../shared/format.ts';
import { Backoff, pause } from '../base/backoff.ts';
import type { Log } from '../base/log.ts';
import { type Item, isUnknown, type Pending, type Row } from './pending.ts';
import { type Answer, describeFailure, post, TIMEOUT_MS } from './post.ts';
import type { Receiver } from './receiver.ts';
import type { Labels } from './wording.ts';

/** More events than this, waiting at once, are sent as one digest. */
const MAX_SINGLE_EVENTS = 5;
/** These statuses say that the message itself is wrong. Any other 4xx may be mended at the receiver, and is tried for ever. */
const BAD_MESSAGE = [400, 413, 422];
const MAX_TRIES_OF_A_BAD_MESSAGE = 3;
/** At the end of a finite source, how often and how long a `Retry-After` is waited for. */
const [LAST_WAITS, LONGEST_LAST_WAIT_MS] = [3, 60_000];

export const TIMING = {
  timeoutMs: TIMEOUT_MS,
  /** Null for the receiver's own `pauseMs`. */
  afterMessageMs: null as number | null,
  afterDigestMs: 10_000,
  firstRetryMs: 500,
  longestRetryMs: 30_000,
  /** A backlog has ended when none of its events has come for this long. */
  quietMs: 2000,
  /** Alertmanager forgets its alerts when it restarts. */
  repeatMs: 60_000,
  /** How often retries and the ends of mutes and backlogs are checked for. */
  tickMs: 250,
};

/** `finish` sends what waits without the pause after a digest, and `stop` without any. */
export type DrainMode = 'finish' | 'stop';

interface SenderHost {
  log: Log;
  timing: typeof TIMING;
  labels(): Labels;
  /** Whether more of a backlog is to come. */
  isInBacklog(): boolean;
  hasMutes(): boolean;
  /** Resolves when the state is committed, or cannot be any more. */
  save(): Promise<void>;
}

interface Message {
  items: Item[];
  /** Only for a digest. */
  unlisted?: number;
}

/** A row that was refused waits behind the others. */
interface Refusal {
  backoff: Backoff;
  retryAt: number;
  /** How many answers were in `BAD_MESSAGE`. After the first, it is sent alone. */
  badTries: number;
}

const isRefusal = ({ status }: Answer) =>
  status !== null && status >= 400 && status < 500 && ![408, 429].includes(status);

/** Sends what waits for one receiver, one request at a time. */
export class Sender {
  /** Why the last attempt failed. */
  failure: string | null = null;
  private readonly backoff: Backoff;
  private readonly refusals = new WeakMap<Row, Refusal>();
  private readonly events = new EventEmitter();
  private drainMode: DrainMode | undefined;
  private last = { at: Number.NEGATIVE_INFINITY, wasDigest: false };
  /** Set after a failure that holds up all messages. `wasAskedFor` is true if it came with `Retry-After`. */
  private retry: { at: number; wasAskedFor: boolean } | undefined;
  private repeating = { at: 0, rows: [] as Row[] };
  private sleeping = new AbortController();
  private hasEnded = false;

  constructor(
    private readonly name: string,
    private readonly receiver: Receiver,
    private readonly pending: Pending,
    private readonly host: SenderHost,
  ) {
    this.backoff = this.newBackoff();
  }

  /** Begins no request after `ending`, and gives up the one under way at `cutOff`. */
  async run(ending: AbortSignal, cutOff: AbortSignal): Promise<void> {
    [this.drainMode, this.hasEnded] = [undefined, false];
    ending.addEventListener('abort', () => this.wake());
    while (!ending.aborted) {
      const waitMs = this.nextRequestAt() - Date.now();
      if (waitMs <= 0 && (await this.repeat(cutOff))) continue;
      const message = this.next();
      if (!message || this.isBlocked) this.events.emit('idle');
      if (message && waitMs <= 0) await this.deliver(message, ending, cutOff);
      else await this.sleep(Math.min(waitMs > 0 ? waitMs : Number.POSITIVE_INFINITY, this.host.timing.tickMs));
    }
    this.hasEnded = true;
    this.events.emit('idle');
  }

  wake(): void {
    this.sleeping.abort();
  }

  /** Resolves when all that waits has been sent, or at the first failure. */
  async drain(drainMode: DrainMode): Promise<void> {
    if (this.hasEnded) return;
    this.drainMode = drainMode;
    const idle = once(this.events, 'idle');
    this.wake();
    await idle;
  }

  /** Whether a drain should end now, and not wait for the retry. */
  private get isBlocked(): boolean {
    const { retry, drainMode, backoff } = this;
    if (!retry) return false;
    const isShortWait = backoff.failures <= LAST_WAITS && retry.at - Date.now() <= LONGEST_LAST_WAIT_MS;
    return !(drainMode === 'finish' && retry.wasAskedFor && isShortWait);
  }

  private newBackoff(): Backoff {
    return new Backoff(this.host.timing.firstRetryMs, this.host.timing.longestRetryMs);
  }

  private sleep(ms: number): Promise<void> {
    this.sleeping = new AbortController();
    return pause(ms, this.sleeping.signal);
  }

  private nextRequestAt(): number {
    const { drainMode, last, host } = this;
    if (this.retry) return this.retry.at;
    if (drainMode === 'stop') return 0;
    const afterMessageMs = host.timing.afterMessageMs ?? this.receiver.pauseMs;
    return last.at + (last.wasDigest && !drainMode ? host.timing.afterDigestMs : afterMessageMs);
  }

  private next(): Message | undefined {
    const { pending, receiver, refusals, host } = this;
    if (host.hasMutes()) pending.applyMutes();
    const ready = pending.items.filter(({ row }) => !row.isHeld);
    const fresh = ready.filter(({ row }) => !refusals.has(row));
    const due = fresh.length > 0 ? fresh : ready.filter(({ row }) => refusals.get(row)!.retryAt <= Date.now());
    const together = due.filter(({ row }) => !refusals.get(row)?.badTries);
    const unlisted = host.isInBacklog() ? 0 : pending.unlisted;

    if (receiver.digest && together.length > 0 && (together.length > MAX_SINGLE_EVENTS || unlisted > 0))
      return { items: together, unlisted };
    const past = due.length > MAX_SINGLE_EVENTS ? due.filter(({ row }) => row.isPast && isUnknown(row)) : [];
    for (const row of new Set(past.map(({ row }) => row))) pending.drop(row);
    if (past.length > 0) return this.next();
    if (unlisted > 0) {
      host.log.info(`${this.name}: left out ${formatCountOf(unlisted, 'event')} of alarms that had already closed.`);
      pending.countUnlisted(-unlisted);
    }
    const items = together.length > 0 ? together.slice(0, receiver.batchSize) : due.slice(0, 1);
    return items.length > 0 ? { items } : undefined;
  }

  private async deliver({ items, unlisted }: Message, ending: AbortSignal, cutOff: AbortSignal): Promise<void> {
    const { pending, receiver, host } = this;
    const isDigest = unlisted !== undefined;
    const body = isDigest ? receiver.digest!(items, unlisted, host.labels()) : receiver.message(items, host.labels());
    // Committed first, so that whoever goes on after a crash knows that the receiver may need the close.
    const opened = items.filter(({ row, order }) => row.opening === 'waiting' && order === row.order);
    for (const { row } of opened) pending.update(row, { opening: 'sending' });
    if (opened.length > 0) await host.save();

    const answer = ending.aborted ? undefined : await this.request(body, cutOff);
    if (answer?.failure === null) {
      this.last.wasDigest = isDigest;
      for (const item of items) {
        pending.settle(item, 'told');
        this.refusals.delete(item.row);
      }
      pending.countUnlisted(-(unlisted ?? 0));
    } else {
      const kept = opened.filter(({ row, event }) => pending.rows.get(event.id) === row);
      if (!answer?.isInDoubt) for (const { row } of kept) pending.update(row, { opening: 'waiting' });
      if (answer && isRefusal(answer)) this.noteRefusal(items, isDigest, answer);
    }
  }

  private noteRefusal(items: Item[], isDigest: boolean, answer: Answer): void {
    const isBadMessage = BAD_MESSAGE.includes(answer.status!);
    const retryMs = new Map<number, number>();
    for (const row of new Set(items.map(({ row }) => row))) {
      const refusal = this.refusals.get(row) ?? { backoff: this.newBackoff(), retryAt: 0, badTries: 0 };
      const [failures, ownMs] = [refusal.backoff.failures, refusal.backoff.nextMs()];
      // One delay for all rows of a request, so that they are retried together.
      if (!retryMs.has(failures)) retryMs.set(failures, ownMs);
      refusal.retryAt = isBadMessage && (isDigest || items.length > 1) ? 0 : Date.now() + retryMs.get(failures)!;
      refusal.badTries += Number(isBadMessage);
      this.refusals.set(row, refusal);
    }
    if (!isBadMessage) this.events.emit('idle');
    const [item] = items as [Item];
    if (this.refusals.get(item.row)!.badTries < MAX_TRIES_OF_A_BAD_MESSAGE) return;
    this.refusals.delete(item.row);
    this.pending.settle(item, 'refused');
    this.host.log.error(
      `${this.name}: gave up on the event ${item.event.event} of ${item.event.id}, which is refused.`,
    );
  }

  /** Sends the next part of the open alarms if they are due, and says whether it did. */
  private async repeat(cutOff: AbortSignal): Promise<boolean> {
    const { receiver, pending, host } = this;
    if (!receiver.repeat || this.drainMode === 'stop') return false;
    const isOpen = ({ opening, isOver }: Row) => opening === 'told' && !isOver;
    if (this.repeating.rows.length === 0 && Date.now() >= this.repeating.at)
      this.repeating = { at: Date.now() + host.timing.repeatMs, rows: [...pending.rows.values()].filter(isOpen) };
    if (this.repeating.rows.length === 0) return false;
    const rows = this.repeating.rows.splice(0, receiver.batchSize).filter(isOpen);
    if (rows.length > 0) await this.request(receiver.repeat(rows, host.labels()), cutOff);
    if (this.retry) this.repeating.rows.unshift(...rows);
    if (this.isBlocked) this.events.emit('idle');
    return true;
  }

  private async request(body: string, cutOff: AbortSignal): Promise<Answer> {
    const { host, name } = this;
    const answer = await post(this.receiver.target, body, cutOff, host.timing.timeoutMs);
    const { failure, retryAfterMs } = answer;
    if (failure !== null && cutOff.aborted) return { ...answer, isInDoubt: true };
    this.last = { at: Date.now(), wasDigest: false };
    if (failure === null || (isRefusal(answer) && retryAfterMs === undefined)) {
      [this.retry, this.backoff.failures] = [undefined, 0];
    } else {
      const waitMs = Math.max(this.backoff.nextMs(), retryAfterMs ?? 0);
      this.retry = { at: Date.now() + waitMs, wasAskedFor: retryAfterMs !== undefined };
      // The receiver may have restarted and lost its alerts, so they are repeated at once.
      this.repeating.at = 0;
    }
    const hasChanged = failure !== this.failure;
    if (isRefusal(answer)) host.log.error(`${name}: ${describeFailure(answer)}`);
    else if (hasChanged && failure) host.log.warn(`${name}: ${describeFailure(answer)}`);
    else if (hasChanged) host.log.info(`${name}: working again.`);
    this.failure = failure;
    // Other instances learn of the status only with a commit.
    if (hasChanged) void host.save();
    return answer;
  }
}
