import { watchOf } from '../../shared/draft.ts';
import { durationMs } from '../../shared/duration.ts';
import type { OpenEpisodes } from '../../shared/status.ts';
import { PREFETCHED_ROWS } from '../base/typed-arrays.ts';
import { REJECTED } from './batch.ts';
import { ODD } from './clocks.ts';
import { type EpisodeTable, NONE } from './episode-table.ts';
import type { CompiledRule, Routable } from './route.ts';

export const SHOWN_OPEN_EPISODES = 50;

export interface TimedReadings extends Routable {
  /** Epoch milliseconds, or NaN. */
  time: Float64Array;
  /** See `Clocks.advance`. All NaN where the source has no time field. */
  step: Float64Array;
}

/** Hears of episodes by their slot in the table, and by the row of the reading that is the cause. */
export interface EpisodeListener {
  /** False refuses a new episode, for lack of room. */
  mayOpen(): boolean;
  /** Fills the slot's `position` and `part`. */
  opened(slot: number, row: number): void;
  /** It has lasted long enough to count. */
  counts(slot: number, row: number): void;
  /** Called only for an episode that counts, just before its slot is freed. */
  closed(slot: number, row: number): void;
}

/** The watched band of a rule, with its edges at each place of thresholds. */
class WatchedBand {
  readonly index: number;
  readonly holdMs: number;
  private readonly deadband: number;
  private readonly isLowest: boolean;
  private readonly isHighest: boolean;

  constructor(private readonly rule: CompiledRule) {
    const { band, deadband, hold } = watchOf(rule.rule);
    this.index = rule.rule.bands.indexOf(band);
    this.holdMs = durationMs(hold);
    this.deadband = deadband;
    this.isLowest = this.index === 0;
    this.isHighest = this.index === rule.thresholdCount;
  }

  /** Whether a reading in another band would still be there with the threshold moved outward by the deadband. */
  isLeft(place: number, value: number, band: number): boolean {
    const { rule, index, deadband } = this;
    if (deadband === 0) return true;
    const above = band > index;
    const threshold = rule.thresholdAt(place, above ? index : index - 1);
    const moved = above ? threshold + deadband : threshold - deadband;
    // In binary 0.7 + 0.1 falls just short of 0.8, but whoever typed those numbers means a reading of 0.8 to be equal.
    const isEqual = Math.abs(value - moved) <= 2 * Number.EPSILON * (Math.abs(threshold) + deadband);
    return rule.isAbove(isEqual ? moved : value, moved) === above;
  }

  /** Of two values, the one further into the band: in a middle band, that is further from both edges. */
  deeper(place: number, one: number, other: number): number {
    if (this.isHighest) return Math.max(one, other);
    if (this.isLowest) return Math.min(one, other);
    const centre = (this.rule.thresholdAt(place, this.index - 1) + this.rule.thresholdAt(place, this.index)) / 2;
    return Math.abs(one - centre) < Math.abs(other - centre) ? one : other;
  }
}

/** Whether a value leaves its key with no open episode, where all readings have the thresholds at one place. */
export function endsEpisodes(rule: CompiledRule, place: number): (value: number) => boolean {
  const watched = new WatchedBand(rule);
  return (value) => {
    const band = rule.bandAt(place, value);
    return !Number.isNaN(value) && band !== watched.index && watched.isLeft(place, value, band);
  };
}

/**
 * Carries the open episodes on through readings that `rule` has routed, and returns whether any of them changed.
 * A reading with an odd time is passed over. Where there is no step, the duration runs from the start: a reading
 * without a time leaves it as it is, and a stamp that steps back shortens it, though an episode goes on counting.
 */
export function trackEpisodes(
  { length, key, group, time, step, value, band }: TimedReadings,
  rule: CompiledRule,
  open: EpisodeTable,
  listener: EpisodeListener,
): boolean {
  const watched = new WatchedBand(rule);
  const { index: watchedBand, holdMs } = watched;
  const ids = { key, group };
  let changed = false;
  for (let row = 0; row < length; row++) {
    if (row % PREFETCHED_ROWS === 0) open.prefetch(key, row, Math.min(length, row + PREFETCHED_ROWS));
    if (band[row] === REJECTED || step[row] === ODD) continue;
    const inside = band[row] === watchedBand;
    let slot = open.slotOf(key[row]!);
    if (slot === NONE) {
      if (!inside || !listener.mayOpen()) continue;
      slot = open.add(key[row]!);
      open.start[slot] = time[row]!;
      open.extreme[slot] = value[row]!;
      open.durationMs[slot] = open.counts[slot] = 0;
      listener.opened(slot, row);
    } else {
      const elapsed = time[row]! - open.start[slot]!;
      if (step[row]! >= 0) open.durationMs[slot]! += step[row]!;
      else if (!Number.isNaN(elapsed)) open.durationMs[slot] = Math.max(elapsed, 0);
      else if (Number.isNaN(open.start[slot])) open.start[slot] = time[row]!;
      if (inside) open.extreme[slot] = watched.deeper(rule.placeOf(ids, row), value[row]!, open.extreme[slot]!);
    }
    changed = true;

    if (open.counts[slot] === 0 && open.durationMs[slot]! >= holdMs) {
      open.counts[slot] = 1;
      listener.counts(slot, row);
    }
    if (!inside && watched.isLeft(rule.placeOf(ids, row), value[row]!, band[row]!)) {
      if (open.counts[slot]) listener.closed(slot, row);
      open.remove(slot);
    }
  }
  return changed;
}

/** Names an episode after its opening reading, so that reading the source again gives the same name. */
export function episodeId(pipeline: string, partition: number, position: number, part: number): string {
  return `${pipeline}:${partition}:${position}${part > 0 ? `.${part}` : ''}`;
}

export function mergeOpenEpisodes(list: OpenEpisodes[]): OpenEpisodes {
  return {
    count: list.reduce((sum, { count }) => sum + count, 0),
    longest: list
      .flatMap(({ longest }) => longest)
      .sort((one, other) => other.durationMs - one.durationMs)
      .slice(0, SHOWN_OPEN_EPISODES),
    limitReached: list.some(({ limitReached }) => limitReached),
  };
}
