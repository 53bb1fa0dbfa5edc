import { EventEmitter, once } from 'node:events';
import type { Connection } from '../../shared/connection.ts';
import { retryTransient } from '../base/backoff.ts';
import { SidestreamError } from '../base/errors.ts';
import { offsetsOf } from '../kafka/admin.ts';
import { Cluster, type Topic } from '../kafka/cluster.ts';
import { REQUEST_TIMEOUT_MS } from '../kafka/link.ts';
import { appendTexts, readTexts, type TextRecord } from '../kafka/text-topic.ts';
import type { Journal, JournalListener } from './rule-log.ts';
import { topicInUse } from './topics.ts';

interface TailListener {
  record(record: TextRecord): void;
  /** Records were passed over, because they lay before the backlog or have been deleted. */
  skipped?(): void;
  failed(error: unknown): void;
}

/** Follows a topic of one partition through any outage, and appends to it. */
export class TopicTail {
  private readonly cluster: Cluster;
  private readonly closing = new AbortController();
  private readonly moves = new EventEmitter().setMaxListeners(0);
  private topic: Topic | undefined;
  private position = 0;

  /** `backlog` is how many of the records that are already there to read. */
  constructor(
    connection: Connection,
    private readonly name: string,
    private readonly backlog: number,
    listener: TailListener,
  ) {
    this.cluster = new Cluster(connection);
    const { signal } = this.closing;
    retryTransient(() => this.follow(listener), signal).catch((error) => {
      if (signal.aborted) return;
      this.closing.abort(error);
      listener.failed(error);
    });
  }

  /** Resolves to the offset that follows a single record. */
  async append(records: TextRecord[]): Promise<number> {
    const topic = this.topic ?? (await this.cluster.topic(this.name));
    return (await appendTexts(this.cluster, topic, records)) + 1;
  }

  async catchUp(): Promise<void> {
    const ends = await offsetsOf(this.cluster, await this.cluster.topic(this.name), 'stable');
    await this.reach(ends.get(0)!);
  }

  /** Resolves when all records before an offset have been passed to the listener. */
  async reach(offset: number): Promise<void> {
    const { signal } = this.closing;
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), REQUEST_TIMEOUT_MS);
    try {
      for (; this.position < offset; timer.refresh()) {
        await once(this.moves, 'move', { signal: AbortSignal.any([signal, timeout.signal]) });
      }
    } catch {
      if (signal.reason instanceof SidestreamError) throw signal.reason;
      throw new SidestreamError(
        'transient',
        'broker_unreachable',
        `Topic ${this.name} cannot be read just now. Try again.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.closing.abort();
    this.cluster.close();
  }

  private async follow(listener: TailListener): Promise<void> {
    const { cluster } = this;
    const topic = await topicInUse(cluster, this.name, this.topic);
    this.topic = topic;
    const [firsts, ends] = await Promise.all([offsetsOf(cluster, topic, 'first'), offsetsOf(cluster, topic, 'stable')]);
    const oldest = Math.max(firsts.get(0)!, ends.get(0)! - this.backlog);
    if (oldest > this.position) {
      this.moveTo(oldest);
      listener.skipped?.();
    }
    const start = new Map([[0, this.position]]);
    for await (const { records, next } of readTexts(cluster, topic, start, { signal: this.closing.signal })) {
      for (const record of records) listener.record(record);
      this.moveTo(next);
    }
  }

  private moveTo(position: number): void {
    this.position = position;
    this.moves.emit('move');
  }
}

/** Written outside transactions, because an open one would hide a new rule for as long as it lasts. */
export function openKafkaJournal(connection: Connection, topic: string, listener: JournalListener): Journal {
  const tail = new TopicTail(connection, topic, Number.POSITIVE_INFINITY, {
    record: ({ value }) => listener.line(value),
    failed: (error) => listener.failed(error),
  });
  return {
    append: async (line) => tail.reach(await tail.append([{ key: null, value: line }])),
    catchUp: () => tail.catchUp(),
    close: async () => tail.close(),
  };
}
