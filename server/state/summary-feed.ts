import { randomUUID } from 'node:crypto';
import type { Connection } from '../../shared/connection.ts';
import { retryTransient } from '../base/backoff.ts';
import { fromStored, toStored } from '../base/stored-format.ts';
import type { Summary } from '../model/summary.ts';
import { TopicTail } from './topic-tail.ts';

/** About a minute of two workers' summaries, so that a page on a new instance shows the recent past. */
const BACKLOG = 1200;
export const MAX_UNSENT = 200;

type FeedMessage = Summary | { chosenGroup: string };

/** Format 1 lists episodes in another form. The commit point has all that such a summary has committed. */
const onlyShown = (summary: Summary): Summary => ({ ...summary, checkpoints: {}, cutovers: {}, episodes: {} });

export interface SummaryListener {
  summary(summary: Summary): void;
  /** A page of another instance shows this group. */
  chosen(group: string): void;
  /** Some summaries were missed. No later one repeats their cut-overs. */
  skipped(): void;
  failed(error: unknown): void;
}

/** Shares summaries between the instances of a pipeline, so that any of them shows the whole. */
export class SummaryFeed {
  private readonly tail: TopicTail;
  private readonly sender = randomUUID();
  private readonly closing = new AbortController();
  private unsent: Summary[] = [];
  private readonly unsentGroups = new Set<string>();
  private sending: Promise<void> | undefined;

  constructor(
    connection: Connection,
    topic: string,
    private readonly run: string,
    private readonly listener: SummaryListener,
  ) {
    this.tail = new TopicTail(connection, topic, BACKLOG, {
      ...listener,
      record: ({ key, value }) => {
        const message =
          key === this.sender
            ? undefined
            : fromStored<FeedMessage & { run: string; version: number }>(value, `Topic ${topic}`);
        if (message?.run !== run) return;
        if ('chosenGroup' in message) listener.chosen(message.chosenGroup);
        else listener.summary(message.version === 1 ? onlyShown(message) : message);
      },
    });
  }

  catchUp(): Promise<void> {
    return this.tail.catchUp();
  }

  publish(summary: Summary): void {
    this.unsent.push(summary);
    this.dropExcess();
    this.startSending();
  }

  /** Sent at most once, since it is repeated for as long as a page shows the group. */
  choose(group: string): void {
    if (this.closing.signal.aborted) return;
    this.unsentGroups.add(group);
    this.startSending();
  }

  /** Waits for what is being sent, but does not try again. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.sending;
    this.tail.close();
  }

  private startSending(): void {
    this.sending ??= retryTransient(() => this.send(), this.closing.signal).catch((error) => {
      if (!this.closing.signal.aborted) this.listener.failed(error);
    });
  }

  private dropExcess(): void {
    while (this.unsent.length > MAX_UNSENT) this.dropOldest();
  }

  /** Drops the oldest summary's points, and merges its checkpoints and cut-overs into the next. */
  private dropOldest(): void {
    const { checkpoints, cutovers, episodes, outboxes } = this.unsent.shift()!;
    const next = this.unsent[0]!;
    this.unsent[0] = {
      ...next,
      checkpoints: { ...checkpoints, ...next.checkpoints },
      cutovers: { ...cutovers, ...next.cutovers },
      episodes: { ...episodes, ...next.episodes },
      outboxes: outboxes && { ...outboxes, ...next.outboxes },
    };
  }

  private async send(): Promise<void> {
    while (this.unsent.length + this.unsentGroups.size > 0) {
      const summaries = this.unsent.splice(0);
      const messages: FeedMessage[] = [
        ...summaries,
        ...Array.from(this.unsentGroups, (chosenGroup) => ({ chosenGroup })),
      ];
      this.unsentGroups.clear();
      try {
        await this.tail.append(
          messages.map((each) => ({ key: this.sender, value: toStored({ run: this.run, ...each }) })),
        );
      } catch (error) {
        this.unsent = [...summaries, ...this.unsent];
        this.dropExcess();
        throw error;
      }
    }
    this.sending = undefined;
  }
}
