import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { describeGap } from '../../shared/gaps.ts';
import type { Cutover } from '../../shared/rule.ts';
import type { OpenEpisodes, Status, Totals } from '../../shared/status.ts';
import { sum } from '../base/arithmetic.ts';
import { type Carried, carriedOf } from '../model/carried.ts';
import {
  addCounts,
  type Checkpoint,
  noCounts,
  type Progress,
  partKey,
  type Tally,
  tallyOf,
  totalsOf,
} from '../model/checkpoint.ts';
import type { PartitionEpisodes, Summary } from '../model/summary.ts';
import { mergeOpenEpisodes } from '../model/watch/facts.ts';

const lagOf = (checkpoints: Checkpoint[]) => sum(checkpoints.map(({ end, position }) => Math.max(0, end - position)));

/** The latest checkpoint of every partition, whichever worker or instance it came from. */
export class CommittedProgress extends EventEmitter<{ accepted: [] }> {
  private readonly latest = new Map<number, Checkpoint>();
  private readonly cutovers: Progress['cutovers'] = {};
  readonly episodes = new Map<number, PartitionEpisodes>();
  carried: Carried | undefined;
  private readonly carriedParts: Progress['carried'] = {};
  private members: string[] = [];
  /** There is a new one for each start, and for each time that a file is split again. */
  private readonly id = randomUUID();

  constructor(
    private readonly bands: string[],
    private partitions: number,
    private readonly hasLag: boolean,
  ) {
    super();
  }

  accept(update: Pick<Summary, 'checkpoints' | 'cutovers'> & Partial<Summary>): void {
    const checkpoints = Object.values(update.checkpoints);
    const newer = checkpoints.filter(
      ({ partition, sequence }) => sequence >= (this.latest.get(partition)?.sequence ?? 0),
    );
    for (const checkpoint of newer) {
      const { partition } = checkpoint;
      this.latest.set(partition, checkpoint);
      this.partitions = Math.max(this.partitions, partition + 1);
      if (update.episodes?.[partition]) this.episodes.set(partition, update.episodes[partition]);
    }
    if (newer.length === checkpoints.length) this.members = update.members ?? this.members;
    if (newer.length > 0) this.acceptCarried(update.carried ?? {});
    Object.assign(this.cutovers, update.cutovers);
    this.emit('accepted');
  }

  /** Goes by the checkpoint's count, since the summary that removed a part may have been lost with its worker. */
  private acceptCarried(changes: Progress['carried']): void {
    const length = this.checkpointOf(0)?.remembers?.carried ?? 0;
    if (Object.keys(changes).length === 0 && length === (this.carried?.parts.length ?? 0)) return;
    Object.assign(this.carriedParts, changes);
    this.carried = carriedOf(Array.from({ length }, (_, part) => this.carriedParts[partKey(0, part)] ?? ''));
  }

  get checkpoints(): Checkpoint[] {
    return [...this.latest.values()].sort((a, b) => a.partition - b.partition);
  }

  checkpointOf(partition: number): Checkpoint | undefined {
    return this.latest.get(partition);
  }

  get inForce(): number {
    return this.latest.size < Math.max(1, this.partitions)
      ? 0
      : Math.min(...this.checkpoints.map(({ revision }) => revision));
  }

  get isFinished(): boolean {
    return this.latest.get(0)?.finished ?? false;
  }

  get isBehind(): boolean {
    return this.checkpoints.some(({ behind }) => behind);
  }

  get sourceVersion(): string {
    const lastResets = this.checkpoints.flatMap(({ gaps }) => gaps.findLast(({ kind }) => kind === 'reset')?.at ?? []);
    return [this.id, ...lastResets].join(' ');
  }

  cutoversByRevision(): Map<number, Cutover[]> {
    const byRevision = new Map<number, Cutover[]>();
    for (const { revision, partition, offset } of Object.values(this.cutovers).sort(
      (a, b) => a.partition - b.partition,
    )) {
      if (revision < (this.latest.get(partition)?.firstRevision ?? 0)) continue;
      byRevision.set(revision, [...(byRevision.get(revision) ?? []), { partition, offset }]);
    }
    return byRevision;
  }

  /** What each revision has routed: the counts at its end less those at its cut-over. Left out where one is not known. */
  totalsByRevision(revisionCount: number): Map<number, Totals> {
    const { bands } = this;
    const tallies = new Map<number, Tally>();
    for (let revision = 1; revision <= revisionCount; revision++)
      tallies.set(revision, new Array(bands.length + 1).fill(0));
    const newestFirst = Object.values(this.cutovers).sort((a, b) => b.revision - a.revision);
    const ends = new Map<number, Tally | undefined>(
      this.checkpoints.map((each) => [each.partition, tallyOf(each.counts)]),
    );
    for (const { partition, revision, countedBefore: start } of newestFirst) {
      const [tally, end] = [tallies.get(revision), ends.get(partition)];
      if (tally && start && end)
        tallies.set(
          revision,
          tally.map((count, at) => count + end[at]! - start[at]!),
        );
      else tallies.delete(revision);
      ends.set(partition, start);
    }
    return new Map([...tallies].map(([revision, tally]) => [revision, totalsOf(bands, tally, tally.at(-1)!)]));
  }

  openEpisodes(): OpenEpisodes {
    return mergeOpenEpisodes([...this.episodes.values()]);
  }

  figures() {
    const { checkpoints, hasLag } = this;
    const { bands, reasons, untimed, written, noOutput } = checkpoints
      .map(({ counts }) => counts)
      .reduce(addCounts, noCounts(this.bands.length));
    return {
      inForce: this.inForce,
      totals: totalsOf(this.bands, bands, sum(Object.values(reasons))),
      reasons,
      untimed,
      written,
      ...(noOutput !== undefined && { noOutput }),
      lag: hasLag && checkpoints.length > 0 ? lagOf(checkpoints) : null,
      lastReadingAt: Math.max(0, ...checkpoints.map(({ lastReadingAt }) => lastReadingAt ?? 0)) || null,
      partitions: this.partitions,
      positions: Array.from({ length: this.partitions }, (_, partition) => this.latest.get(partition)?.position ?? 0),
      workers: this.members.map((name) => {
        const own = checkpoints.filter(({ worker }) => worker === name);
        return { name, partitions: own.map(({ partition }) => partition), lag: hasLag ? lagOf(own) : null };
      }),
      gaps: checkpoints.flatMap(({ gaps }) => gaps).map((gap) => ({ ...gap, message: describeGap(gap, hasLag) })),
    } satisfies Partial<Status>;
  }
}
