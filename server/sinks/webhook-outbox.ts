import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { pause } from '../core/backoff.ts';
import { alarmBody, digestBody } from './webhook-body.ts';
import { post } from './webhook-post.ts';

/** The outbox is saved with every commit, so older events are only counted. */
export const MAX_LISTED_EVENTS = 200;
/** More events than this, waiting at once, are sent as one digest. */
const MAX_SINGLE_ALARMS = 5;
/** Events whose readings are this old come from a backlog. */
const OLD_MS = 300_000;

export const PACE = {
  timeoutMs: 5000,
  /** Slack accepts one message a second. */
  afterAlarmMs: 1000,
  afterDigestMs: 10_000,
  firstRetryMs: 500,
  longestRetryMs: 30_000,
  /** Old events wait until no more have come for `settleMs`, but not longer than `longestSettleMs`. */
  settleMs: 2000,
  longestSettleMs: 300_000,
};

export interface Pile {
  /** Oldest first. */
  events: EpisodeEvent[];
  /** How many more came before them. */
  unlisted: number;
}

const EMPTY: Pile = { events: [], unlisted: 0 };

const sizeOf = ({ events, unlisted }: Pile) => events.length + unlisted;

function joined(...piles: Pile[]): Pile {
  const events = piles.flatMap((pile) => pile.events).slice(-MAX_LISTED_EVENTS);
  return { events, unlisted: piles.reduce((sum, pile) => sum + sizeOf(pile), 0) - events.length };
}

const isOld = ({ start, durationMs }: EpisodeEvent) => start !== null && start + durationMs < Date.now() - OLD_MS;

/** The events for one address. They move from written to flushed to due, and are sent in the background once due. */
export class Outbox {
  failure: string | null = null;
  private written = EMPTY;
  private flushed = EMPTY;
  private sending = EMPTY;
  private lastDueAt = 0;
  private delivery: Promise<void> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly url: URL,
    private due: Pile = EMPTY,
    private readonly onChange: () => void,
    private readonly pace = PACE,
  ) {
    this.wake();
  }

  get waiting(): number {
    return sizeOf(this.sending) + sizeOf(this.due);
  }

  add(pile: Pile): void {
    this.written = joined(this.written, pile);
  }

  /** Returns all that the receiver has not accepted. */
  flush(): Pile {
    this.flushed = joined(this.flushed, this.written);
    this.written = EMPTY;
    return joined(this.sending, this.due, this.flushed);
  }

  committed(): void {
    if (sizeOf(this.flushed) === 0) return;
    this.due = joined(this.due, this.flushed);
    this.flushed = EMPTY;
    this.lastDueAt = Date.now();
    this.onChange();
    this.wake();
  }

  /** Sends what is due without any more pauses, and gives up at the first failure. */
  async drain(): Promise<void> {
    this.closing.abort();
    if (this.failure === null) this.wake();
    await this.delivery;
  }

  private wake(): void {
    if (this.waiting > 0) this.delivery ??= this.deliver();
  }

  private async deliver(): Promise<void> {
    const { pace, closing } = this;
    let retryMs = pace.firstRetryMs;
    while (this.waiting > 0) {
      await this.settle();
      const isDigest = this.waiting > MAX_SINGLE_ALARMS;
      await this.send(isDigest);
      if (this.failure === null) {
        retryMs = pace.firstRetryMs;
        await pause(isDigest ? pace.afterDigestMs : pace.afterAlarmMs, closing.signal);
      } else {
        await pause(retryMs, closing.signal);
        retryMs = Math.min(retryMs * 2, pace.longestRetryMs);
        if (closing.signal.aborted) break;
      }
    }
    this.delivery = undefined;
  }

  private async settle(): Promise<void> {
    const deadline = Date.now() + this.pace.longestSettleMs;
    while (isOld(this.due.events.at(-1)!) && !this.closing.signal.aborted) {
      const waitMs = Math.min(deadline, this.lastDueAt + this.pace.settleMs) - Date.now();
      if (waitMs <= 0) return;
      await pause(waitMs, this.closing.signal);
    }
  }

  private async send(isDigest: boolean): Promise<void> {
    const { events, unlisted } = this.due;
    this.sending = isDigest ? this.due : { events: events.slice(0, 1), unlisted: 0 };
    this.due = isDigest ? EMPTY : { events: events.slice(1), unlisted: 0 };
    const body = isDigest ? digestBody(events, unlisted) : alarmBody(events[0]!);
    this.failure = await post(this.url, body, this.pace.timeoutMs);
    if (this.failure !== null) this.due = joined(this.sending, this.due);
    this.sending = EMPTY;
    this.onChange();
  }
}
