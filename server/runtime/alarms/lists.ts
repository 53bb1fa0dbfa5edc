import type { Episode, OpenEpisodes } from '../../../shared/status.ts';
import { pause } from '../../base/backoff.ts';
import { SidestreamError } from '../../base/errors.ts';

/** After a read, the next waits this many times as long as that took, within these bounds. */
const PAUSE_FACTOR = 5;
const [LEAST_PAUSE_MS, LONGEST_PAUSE_MS] = [100, 10_000];
/** How long a list may stand in for one that is being read. */
const OUTDATED_MS = LONGEST_PAUSE_MS + 5000;
/** How long values and durations may be old, where no alarm has opened or closed. */
const VALUES_MS = 5000;

/** All alarms of one partition. */
export type PartitionList = Pick<OpenEpisodes, 'longest' | 'digest'>;

export interface AlarmSource {
  /** By partition, as last committed. */
  summaries: ReadonlyMap<number, OpenEpisodes>;
  /** By partition. It leaves out those that cannot be read just now. */
  read(): Promise<Record<number, PartitionList>>;
  /** Aborts when the pipeline stops. */
  signal: AbortSignal;
}

export const alarmsUnknown = (message: string) => new SidestreamError('transient', 'alarms_unknown', message);

const isWhole = ({ count, longest }: OpenEpisodes) => longest.length >= count;

/** Each partition's alarms: from its summary where that lists them all, and otherwise read on demand and kept. */
export class AlarmLists {
  /** `trueAt` is when it last agreed with the summary, and `summary` the one that there was when it was read. */
  private readonly known = new Map<number, PartitionList & { trueAt: number; summary?: OpenEpisodes }>();
  private reading: Promise<void> | undefined;
  private readAt = Number.NEGATIVE_INFINITY;
  private pauseMs = 0;

  constructor(private readonly source: AlarmSource) {}

  isCurrent(partition: number): boolean {
    const summary = this.source.summaries.get(partition)!;
    return isWhole(summary) || this.known.get(partition)?.digest === summary.digest;
  }

  /** As they are, or were a moment ago. Undefined if that is not known. */
  recent(partition: number): Episode[] | undefined {
    const summary = this.source.summaries.get(partition)!;
    const now = performance.now();
    if (isWhole(summary)) this.known.set(partition, { ...summary, trueAt: now });
    const list = this.known.get(partition);
    if (list && this.isCurrent(partition)) list.trueAt = now;
    else if (list && now - list.trueAt > OUTDATED_MS) this.known.delete(partition);
    return this.known.get(partition)?.longest;
  }

  /** None is missing that had been committed before the call. */
  async all(): Promise<Episode[]> {
    const { summaries } = this.source;
    const partitions = () => [...summaries.keys()];
    const isCurrent = () => partitions().every((partition) => this.isCurrent(partition));
    // A read that is under way may have begun too early.
    if (!isCurrent() && performance.now() >= this.readAt + this.pauseMs) await this.reading;
    if (!isCurrent()) await this.refresh();
    else if (this.hasOldValues) await this.refresh().catch(() => {});
    return partitions().flatMap((partition) => this.recent(partition) ?? summaries.get(partition)!.longest);
  }

  refresh(): Promise<void> {
    this.reading ??= this.read().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private get hasOldValues(): boolean {
    const hasMoved = ([partition, summary]: [number, OpenEpisodes]) =>
      !isWhole(summary) && this.known.get(partition)?.summary !== summary;
    return performance.now() > this.readAt + this.pauseMs + VALUES_MS && [...this.source.summaries].some(hasMoved);
  }

  private async read(): Promise<void> {
    const { signal } = this.source;
    await pause(Math.max(0, this.readAt + this.pauseMs - performance.now()), signal);
    signal.throwIfAborted();
    const began = performance.now();
    const before = new Map(this.source.summaries);
    const lists = await this.source.read().finally(() => {
      this.readAt = performance.now();
      this.pauseMs = Math.min(Math.max((this.readAt - began) * PAUSE_FACTOR, LEAST_PAUSE_MS), LONGEST_PAUSE_MS);
    });
    for (const [partition, summary] of before) {
      const list = lists[partition];
      if (list) this.known.set(partition, { ...list, summary, trueAt: this.readAt });
      else if (!isWhole(summary) && !this.isCurrent(partition))
        throw alarmsUnknown('The alarms cannot be listed just now. Try again.');
    }
  }
}
