import { sum } from '../base/arithmetic.ts';
import { SidestreamError } from '../base/errors.ts';
import { byLeader } from './admin.ts';
import { Allowance } from './allowance.ts';
import { BrokerError, Code, check } from './broker-error.ts';
import type { Cluster, Topic } from './cluster.ts';
import { type FetchedPartition, fetch } from './own-calls.ts';
import { committedBatches, type RecordBatch } from './record-batch.ts';

/** A broker answers as soon as it has records, so this only sets how often an idle topic is asked. */
const MAX_WAIT_MS = 4000;
const TOPIC_CHECK_MS = 3000;
/** A transaction that has been open for less than this is normal, and is not reported as holding records back. */
const HELD_AFTER_MS = 3500;

const LEAST_FETCH_BYTES = 512 << 10;
/** Replies are sized to arrive in about this time, so that a slow link gives records steadily. */
const FETCH_MS = 2500;
/** A broker answers with nothing while the reply would exceed the quota, so a large one might never come. */
const THROTTLED_FETCH_BYTES = 64 << 10;
/** A generous guess, which keeps a read of a few records from bringing megabytes that follow them. */
const RECORD_BYTES = 4096;

export interface Fetched {
  partition: number;
  /** The first and last batch may reach outside the range from `from` to `next`. */
  batches: RecordBatch[];
  from: number;
  next: number;
  /** The leader epoch of the last batch that came, which is at least that of every record before `next`. */
  epoch: number | undefined;
  lastStableOffset: number;
  /** Offsets that have been waiting for a while behind a transaction that is still open. */
  held: number;
}

interface End extends Pick<Fetched, 'lastStableOffset' | 'held'> {
  /** When a transaction was first seen to be open at this offset. */
  openSince?: number;
}

function endOf({ lastStableOffset, highWatermark }: FetchedPartition, last: End | undefined): End {
  if (highWatermark <= lastStableOffset) return { lastStableOffset, held: 0 };
  const now = performance.now();
  const openSince = (last?.lastStableOffset === lastStableOffset && last.openSince) || now;
  return { lastStableOffset, openSince, held: now - openSince > HELD_AFTER_MS ? highWatermark - lastStableOffset : 0 };
}

/** What is read from one broker. */
interface Share {
  leader: string;
  positions: Map<number, number>;
  allowance: Allowance;
  isThrottled?: boolean;
}

/** A broker that no longer leads a partition goes on serving it without an error, however far behind it falls. */
async function requireUnchanged(cluster: Cluster, known: Topic, partitions: number[]): Promise<void> {
  const { name, id, leaders } = await cluster.topic(known.name);
  if (id !== known.id || leaders.length !== known.leaders.length) {
    throw new SidestreamError('transient', 'topic_changed', `Topic ${name} has been replaced or has new partitions.`);
  }
  if (partitions.some((partition) => leaders[partition] !== known.leaders[partition])) {
    throw new BrokerError('Fetch', Code.notLeader, name);
  }
}

/**
 * Fetches committed records from all leaders at once, and asks for more while the last reply is being worked on.
 * Yields whenever a partition's position or end has moved, and fails when the topic or its leaders have changed.
 */
export async function* fetchTopic(
  shared: Cluster,
  topic: Topic,
  start: ReadonlyMap<number, number>,
  { until, signal }: { until?: ReadonlyMap<number, number>; signal: AbortSignal },
): AsyncGenerator<Fetched, void> {
  const cluster = shared.fork();
  const disconnect = () => cluster.close();
  const limitOf = (partition: number) => until?.get(partition) ?? Number.POSITIVE_INFINITY;
  const ends = new Map<number, End>();
  const replies = new Map<string, Promise<{ share: Share; fetched: Fetched[] }>>();

  async function fetchOnce(share: Share): Promise<Fetched[]> {
    const { leader, positions, allowance } = share;
    const wanted = sum([...positions].map(([partition, position]) => limitOf(partition) - position));
    const maxBytes = Math.min(wanted * RECORD_BYTES, share.isThrottled ? THROTTLED_FETCH_BYTES : allowance.bytes);
    const request = fetch(topic, positions, { maxWaitMs: MAX_WAIT_MS, maxBytes });
    const reply = await cluster.link(leader, 'data').sendChecked(request, topic.name);
    share.isThrottled = reply.clientSideThrottleTime > 0;
    allowance.noteTransfer(sum(reply.partitions.map(({ bytes }) => bytes.length)));
    return reply.partitions.flatMap((fetched) => {
      const { partition, lastStableOffset } = fetched;
      check('Fetch', fetched.errorCode, topic.name);
      const from = positions.get(partition)!;
      const [batches, reached, epoch] = committedBatches(fetched, from);
      const last = ends.get(partition);
      const end = endOf(fetched, last);
      ends.set(partition, end);
      if (reached === from && lastStableOffset === last?.lastStableOffset && end.held === last.held) return [];
      const next = Math.min(reached, limitOf(partition));
      // Partitions that got records move to the end of the next request, so that a full reply starves none.
      if (next > from) positions.delete(partition);
      positions.set(partition, next);
      return [{ partition, batches, from, next, epoch, lastStableOffset, held: end.held }];
    });
  }

  function ask(share: Share): void {
    const { leader, positions } = share;
    for (const [partition, position] of positions) if (position >= limitOf(partition)) positions.delete(partition);
    if (positions.size === 0) return;
    const reply = fetchOnce(share).then((fetched) => ({ share, fetched }));
    replies.set(leader, reply);
    reply.catch(() => {});
  }

  let change: unknown;
  const checking = setInterval(async () => {
    try {
      await requireUnchanged(cluster, topic, [...start.keys()]);
    } catch (error) {
      change ??= error;
      disconnect();
    }
  }, TOPIC_CHECK_MS);

  signal.addEventListener('abort', disconnect);
  try {
    if (signal.aborted) return;
    for (const [leader, partitions] of byLeader(topic, start.keys())) {
      const positions = new Map(partitions.map((partition) => [partition, start.get(partition)!]));
      ask({ leader, positions, allowance: new Allowance(LEAST_FETCH_BYTES, FETCH_MS) });
    }
    while (replies.size > 0) {
      const { share, fetched } = await Promise.race(replies.values());
      replies.delete(share.leader);
      ask(share);
      for (const part of fetched) if (!signal.aborted) yield part;
    }
  } catch (error) {
    if (!signal.aborted) throw change ?? error;
  } finally {
    clearInterval(checking);
    signal.removeEventListener('abort', disconnect);
    disconnect();
  }
}
