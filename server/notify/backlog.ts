import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { Checkpoint } from '../model/checkpoint.ts';

/** Events whose readings are this old come from a backlog. */
const OLD_MS = 300_000;
/** How long old events may keep coming, or a partition may stand still, before what waits is sent anyway. */
const LONGEST_WAIT_MS = 300_000;

export const isOld = ({ start, durationMs }: EpisodeEvent): boolean =>
  start !== null && start + durationMs < Date.now() - OLD_MS;

/** Says which events come from a backlog and when that has been read, so that they all make one message. */
export class Backlog {
  private readonly checkpoints = new Map<number, Checkpoint>();
  /** `lagging` has the partitions that have not caught up since the first old event. */
  private wait: { since: number; lastEventAt: number; movedAt: number; lagging: Set<number> } | undefined;

  /** `partitions` is 0 for a replay, which never catches up. */
  constructor(
    private readonly partitions: number,
    private readonly quietMs: number,
  ) {}

  get isWaiting(): boolean {
    return this.wait !== undefined;
  }

  /** Call it after `holds` for the events that were committed with the checkpoint. */
  see(checkpoint: Checkpoint): void {
    const { partition, sequence, position } = checkpoint;
    const before = this.checkpoints.get(partition);
    if (before && before.sequence > sequence) return;
    this.checkpoints.set(partition, checkpoint);
    if (!this.wait?.lagging.has(partition)) return;
    if (position !== before?.position) this.wait.movedAt = Date.now();
    if (!this.isBehind(partition)) this.wait.lagging.delete(partition);
  }

  /** Whether the event must wait. The last minutes of a backlog are not old, but belong to it. */
  holds(event: EpisodeEvent): boolean {
    if (!isOld(event) && !this.wait?.lagging.has(event.partition)) return false;
    this.begin();
    return true;
  }

  begin(): void {
    const now = Date.now();
    this.wait ??= { since: now, lastEventAt: now, movedAt: now, lagging: new Set(this.behind()) };
    this.wait.lastEventAt = now;
  }

  /** Whether the backlog has been read, or has been waited for long enough. */
  get isOver(): boolean {
    if (!this.wait) return true;
    const { since, lastEventAt, movedAt, lagging } = this.wait;
    const now = Date.now();
    if (lagging.size > 0) return now - movedAt >= LONGEST_WAIT_MS;
    return (now - lastEventAt >= this.quietMs && this.behind().length === 0) || now - since >= LONGEST_WAIT_MS;
  }

  end(): void {
    this.wait = undefined;
  }

  private behind(): number[] {
    return Array.from({ length: this.partitions }, (_, partition) => partition).filter((each) => this.isBehind(each));
  }

  private isBehind(partition: number): boolean {
    const checkpoint = this.checkpoints.get(partition);
    return !checkpoint || (checkpoint.behind && !checkpoint.finished);
  }
}
