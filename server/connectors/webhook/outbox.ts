import type { IncomingMessage } from 'node:http';
import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import { Backoff, pause } from '../../base/backoff.ts';
import { alarmBody, digestBody } from './messages.ts';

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

export interface PendingEvents {
  /** Oldest first. */
  events: EpisodeEvent[];
  /** How many more came before them. */
  unlisted: number;
}

const EMPTY: PendingEvents = { events: [], unlisted: 0 };

const sizeOf = ({ events, unlisted }: PendingEvents) => events.length + unlisted;

function joined(...parts: PendingEvents[]): PendingEvents {
  const events = parts.flatMap((pending) => pending.events).slice(-MAX_LISTED_EVENTS);
  return { events, unlisted: parts.reduce((sum, pending) => sum + sizeOf(pending), 0) - events.length };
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
    private due: PendingEvents = EMPTY,
    private readonly onChange: () => void,
    private readonly pace = PACE,
  ) {
    this.wake();
  }

  get waiting(): number {
    return sizeOf(this.sending) + sizeOf(this.due);
  }

  add(pending: PendingEvents): void {
    this.written = joined(this.written, pending);
  }

  /** Returns all that the receiver has not accepted. */
  flush(): PendingEvents {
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
    const backoff = new Backoff(pace.firstRetryMs, pace.longestRetryMs);
    while (this.waiting > 0) {
      await this.settle();
      const isDigest = this.waiting > MAX_SINGLE_ALARMS;
      await this.send(isDigest);
      if (this.failure === null) {
        backoff.failures = 0;
        await pause(isDigest ? pace.afterDigestMs : pace.afterAlarmMs, closing.signal);
      } else {
        await backoff.wait(closing.signal);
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

/** Resolves with why the receiver did not take the body, or with null. Never names the address, which is a secret. */
export async function post(url: URL, body: object, timeoutMs: number): Promise<string | null> {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { 'Content-Type': 'application/json' };
      request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(JSON.stringify(body));
    });
    response.destroy();
    const status = response.statusCode!;
    if (status >= 200 && status < 300) return null;
    const remedy = status >= 300 && status < 400 ? ' Redirects are not followed: give the final address.' : '';
    return `The receiver answered with status ${status}.${remedy}`;
  } catch (error) {
    if (signal.aborted) return `The receiver did not answer within ${timeoutMs / 1000} s.`;
    return `The receiver cannot be reached (${(error as NodeJS.ErrnoException).code}).`;
  }
}
