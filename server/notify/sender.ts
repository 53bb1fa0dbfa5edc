import { EventEmitter, once } from 'node:events';
import { formatCountOf } from '../../shared/format.ts';
import { Backoff, pause } from '../base/backoff.ts';
import type { Log } from '../base/log.ts';
import { type Item, isUnknown, type Pending, type Row } from './pending.ts';
import { type Answer, describeFailure, post, TIMEOUT_MS } from './post.ts';
import type { Receiver } from './receiver.ts';
import type { Labels } from './wording.ts';

/** More events than this, waiting at once, are sent as one digest. */
const MAX_SINGLE_ALARMS = 5;
/** These statuses blame the message. Any other 4xx may be mended at the receiver, and is tried for ever. */
const BAD_MESSAGE = [400, 413, 422];
const MAX_TRIES_OF_A_BAD_MESSAGE = 3;
/** At the end of a finite source, how often and how long a `Retry-After` is waited for. */
const [LAST_WAITS, LONGEST_LAST_WAIT_MS] = [3, 60_000];

export const PACE = {
  timeoutMs: TIMEOUT_MS,
  /** Null leaves it to the receiver. */
  afterMessageMs: null as number | null,
  afterDigestMs: 10_000,
  firstRetryMs: 500,
  longestRetryMs: 30_000,
  /** A backlog has ended when none of its events has come for this long. */
  quietMs: 2000,
  /** Alertmanager forgets its alerts when it restarts. */
  repeatMs: 60_000,
  /** How often the clock is looked at, for retries and for the ends of mutes and backlogs. */
  tickMs: 250,
};

/** `finish` sends what waits without the pause after a digest, and `stop` without any. */
export type Hurry = 'finish' | 'stop';

interface SenderHost {
  log: Log;
  pace: typeof PACE;
  labels(): Labels;
  /** Whether more of a backlog is to come. */
  isHolding(): boolean;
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
  /** How often it was blamed: after the first it goes alone. */
  blamed: number;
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
  private hurry: Hurry | undefined;
  private last = { at: Number.NEGATIVE_INFINITY, wasDigest: false };
  /** After a failure that was not the message's. */
  private retry: { at: number; wasAskedFor: boolean } | undefined;
  private repeating = { at: 0, rows: [] as Row[] };
  private napping = new AbortController();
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
    [this.hurry, this.hasEnded] = [undefined, false];
    ending.addEventListener('abort', () => this.wake());
    while (!ending.aborted) {
      const waitMs = this.nextRequestAt() - Date.now();
      if (waitMs <= 0 && (await this.repeat(cutOff))) continue;
      const message = this.next();
      if (!message || this.isBlocked) this.events.emit('idle');
      if (message && waitMs <= 0) await this.deliver(message, ending, cutOff);
      else await this.nap(Math.min(waitMs > 0 ? waitMs : Number.POSITIVE_INFINITY, this.host.pace.tickMs));
    }
    this.hasEnded = true;
    this.events.emit('idle');
  }

  wake(): void {
    this.napping.abort();
  }

  /** Resolves when all that waits has been sent, or at the first failure. */
  async drain(hurry: Hurry): Promise<void> {
    if (this.hasEnded) return;
    this.hurry = hurry;
    const idle = once(this.events, 'idle');
    this.wake();
    await idle;
  }

  private get isBlocked(): boolean {
    const { retry, hurry, backoff } = this;
    if (!retry) return false;
    const isWorthIt = backoff.failures <= LAST_WAITS && retry.at - Date.now() <= LONGEST_LAST_WAIT_MS;
    return !(hurry === 'finish' && retry.wasAskedFor && isWorthIt);
  }

  private newBackoff(): Backoff {
    return new Backoff(this.host.pace.firstRetryMs, this.host.pace.longestRetryMs);
  }

  private nap(ms: number): Promise<void> {
    this.napping = new AbortController();
    return pause(ms, this.napping.signal);
  }

  private nextRequestAt(): number {
    const { hurry, last, host } = this;
    if (this.retry) return this.retry.at;
    if (hurry === 'stop') return 0;
    const afterMessageMs = host.pace.afterMessageMs ?? this.receiver.pauseMs;
    return last.at + (last.wasDigest && !hurry ? host.pace.afterDigestMs : afterMessageMs);
  }

  private next(): Message | undefined {
    const { pending, receiver, refusals, host } = this;
    if (host.hasMutes()) pending.applyMutes();
    const ready = pending.items.filter(({ row }) => !row.isHeld);
    const fresh = ready.filter(({ row }) => !refusals.has(row));
    const due = fresh.length > 0 ? fresh : ready.filter(({ row }) => refusals.get(row)!.retryAt <= Date.now());
    const together = due.filter(({ row }) => !refusals.get(row)?.blamed);
    const unlisted = host.isHolding() ? 0 : pending.unlisted;

    if (receiver.digest && together.length > 0 && (together.length > MAX_SINGLE_ALARMS || unlisted > 0))
      return { items: together, unlisted };
    const past = due.length > MAX_SINGLE_ALARMS ? due.filter(({ row }) => row.isPast && isUnknown(row)) : [];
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
      if (answer && isRefusal(answer)) this.setAside(items, isDigest, answer);
    }
  }

  private setAside(items: Item[], isDigest: boolean, answer: Answer): void {
    const isBlamed = BAD_MESSAGE.includes(answer.status!);
    const retryMs = new Map<number, number>();
    for (const row of new Set(items.map(({ row }) => row))) {
      const refusal = this.refusals.get(row) ?? { backoff: this.newBackoff(), retryAt: 0, blamed: 0 };
      const [failures, ownMs] = [refusal.backoff.failures, refusal.backoff.nextMs()];
      // What was refused together is tried together.
      if (!retryMs.has(failures)) retryMs.set(failures, ownMs);
      refusal.retryAt = isBlamed && (isDigest || items.length > 1) ? 0 : Date.now() + retryMs.get(failures)!;
      refusal.blamed += Number(isBlamed);
      this.refusals.set(row, refusal);
    }
    if (!isBlamed) this.events.emit('idle');
    const [item] = items as [Item];
    if (this.refusals.get(item.row)!.blamed < MAX_TRIES_OF_A_BAD_MESSAGE) return;
    this.refusals.delete(item.row);
    this.pending.settle(item, 'refused');
    this.host.log.error(
      `${this.name}: gave up on the event ${item.event.event} of ${item.event.id}, which is refused.`,
    );
  }

  /** Sends the next part of the open alarms if they are due, and says whether it did. */
  private async repeat(cutOff: AbortSignal): Promise<boolean> {
    const { receiver, pending, host } = this;
    if (!receiver.repeat || this.hurry === 'stop') return false;
    const isOpen = ({ opening, isOver }: Row) => opening === 'told' && !isOver;
    if (this.repeating.rows.length === 0 && Date.now() >= this.repeating.at)
      this.repeating = { at: Date.now() + host.pace.repeatMs, rows: [...pending.rows.values()].filter(isOpen) };
    if (this.repeating.rows.length === 0) return false;
    const rows = this.repeating.rows.splice(0, receiver.batchSize).filter(isOpen);
    if (rows.length > 0) await this.request(receiver.repeat(rows, host.labels()), cutOff);
    if (this.retry) this.repeating.rows.unshift(...rows);
    if (this.isBlocked) this.events.emit('idle');
    return true;
  }

  private async request(body: string, cutOff: AbortSignal): Promise<Answer> {
    const { host, name } = this;
    const answer = await post(this.receiver.target, body, cutOff, host.pace.timeoutMs);
    const { failure, retryAfterMs } = answer;
    if (failure !== null && cutOff.aborted) return { ...answer, isInDoubt: true };
    this.last = { at: Date.now(), wasDigest: false };
    if (failure === null || (isRefusal(answer) && retryAfterMs === undefined)) {
      [this.retry, this.backoff.failures] = [undefined, 0];
    } else {
      const waitMs = Math.max(this.backoff.nextMs(), retryAfterMs ?? 0);
      this.retry = { at: Date.now() + waitMs, wasAskedFor: retryAfterMs !== undefined };
      // It may have restarted, and lost its alerts.
      this.repeating.at = 0;
    }
    const isNews = failure !== this.failure;
    if (isRefusal(answer)) host.log.error(`${name}: ${describeFailure(answer)}`);
    else if (isNews && failure) host.log.warn(`${name}: ${describeFailure(answer)}`);
    else if (isNews) host.log.info(`${name}: working again.`);
    this.failure = failure;
    // Other instances learn of it with the next commit.
    if (isNews) void host.save();
    return answer;
  }
}
