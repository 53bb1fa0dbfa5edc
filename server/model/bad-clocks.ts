// Notices keys whose clocks cannot time a watch: those that stand still while the stamps move on, and those that are astray.

import { HOUR_MS } from '../../shared/time-units.ts';
import { grown } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from './batch.ts';
import { type Clocks, ODD, stampOf } from './clocks.ts';
import type { KeyState } from './key-state.ts';

/** A clock stands still after so many readings and so long by their stamps, which allows for times in whole minutes. */
const STILL = { readings: 10, ms: 120_000 };
const NAMED_KEYS = 3;
const MAX_NAME_LENGTH = 80;
/** Up to so many noticed keys are looked at again for each row that is read. */
const CHECKS_PER_ROW = 50;

/** The numbers of a key's run of readings that have not moved its clock: where that stands, how many, and their stamps. */
const [TIME, COUNT, FIRST, LAST, RUN_SIZE] = [0, 1, 2, 3, 4];

export interface NamedKeys {
  count: number;
  /** A few of them. */
  keys: string[];
}

export type BadClocks = Partial<Record<'still' | 'astray', NamedKeys>>;

/** Of one partition, for as long as its keys keep their ids. */
export class BadClockFinder {
  readonly clocks: Clocks;
  private runs = new Float64Array(0);
  private readonly still = new Set<number>();
  private readonly astray = new Set<number>();
  private stamp = Number.NaN;
  private checksDue = 0;

  /** The keys that `known` names stay noticed until they recover, so that a restart does not end the warning. */
  constructor(
    private readonly state: KeyState,
    known: BadClocks = {},
  ) {
    this.clocks = state.clocks;
    const names = new Set([...(known.still?.keys ?? []), ...(known.astray?.keys ?? [])]);
    for (const id of names.size > 0 ? state.ids() : []) {
      if (!names.has(this.nameOf(id))) continue;
      this.reserve();
      this.runs.set([this.clocks.newestOf(id), STILL.readings, Number.NaN, Number.NaN], id * RUN_SIZE);
      (this.clocks.isAstray(id) ? this.astray : this.still).add(id);
    }
  }

  /** Takes rows that the clocks have just been advanced by. */
  follow(batch: Batch, ids: Int32Array, step: Float64Array, from: number, to: number): void {
    const { clocks } = this;
    const hasStrays = clocks.strays.size > 0;
    this.stamp = stampOf(batch, to - 1);
    for (let row = from; row < to; row++) {
      if (step[row]! > 0 && !(hasStrays && clocks.isAstray(ids[row]!))) continue;
      if (batch.band[row] === REJECTED) continue;
      // The clock is as the last of these rows has left it, so it may have moved since this one.
      const newest = clocks.newestOf(ids[row]!);
      const isCertain = step[row] === ODD ? Number.isNaN(newest) : batch.time[row] === newest;
      this.note(ids[row]!, stampOf(batch, row), isCertain);
    }
    this.checksDue += (to - from) * CHECKS_PER_ROW;
  }

  /** `withStill` is false where no watch goes by the keys' own clocks. */
  report(withStill: boolean): BadClocks | undefined {
    const { still, astray, clocks } = this;
    if (still.size + astray.size === 0) return undefined;
    if (this.checksDue >= still.size + astray.size) {
      this.checksDue = 0;
      for (const id of still) if (this.hasMoved(id) || this.hasStopped(id)) still.delete(id);
      for (const id of astray) if (!clocks.isAstray(id) || this.hasStopped(id)) astray.delete(id);
    }
    const found = { still: withStill ? this.named(still) : undefined, astray: this.named(astray) };
    return found.still || found.astray ? found : undefined;
  }

  private note(id: number, stamp: number, isCertain: boolean): void {
    if (id * RUN_SIZE >= this.runs.length) this.reserve();
    const { runs, clocks } = this;
    const at = id * RUN_SIZE;
    if (runs[at + COUNT] === 0 || this.hasMoved(id)) {
      runs[at + TIME] = clocks.newestOf(id);
      runs[at + COUNT] = 0;
      runs[at + FIRST] = this.stamp;
      if (this.still.size > 0) this.still.delete(id);
    }
    if (isCertain && stamp < runs[at + FIRST]!) runs[at + FIRST] = stamp;
    runs[at + FIRST] ||= stamp;
    runs[at + LAST] = stamp;
    const count = ++runs[at + COUNT]!;
    if (clocks.isAstray(id)) this.astray.add(id);
    else if (count >= STILL.readings && stamp - runs[at + FIRST]! >= STILL.ms) this.still.add(id);
  }

  private hasMoved(id: number): boolean {
    return !Object.is(this.runs[id * RUN_SIZE + TIME], this.clocks.newestOf(id));
  }

  /** A key that sends nothing any more has no clock to mend. */
  private hasStopped(id: number): boolean {
    const { runs, stamp } = this;
    const at = id * RUN_SIZE;
    runs[at + LAST] ||= stamp;
    const interval = (runs[at + LAST]! - runs[at + FIRST]!) / runs[at + COUNT]! || 0;
    return stamp - runs[at + LAST]! > Math.max(HOUR_MS, 3 * interval);
  }

  private reserve(): void {
    const length = this.state.keys.size * RUN_SIZE;
    if (length > this.runs.length) this.runs = grown(this.runs, length * 2);
  }

  private nameOf(id: number): string {
    return this.state.keys.textOf(id).slice(0, MAX_NAME_LENGTH);
  }

  private named(ids: Set<number>): NamedKeys | undefined {
    const keys: string[] = [];
    for (const id of ids) if (keys.push(this.nameOf(id)) === NAMED_KEYS) break;
    return ids.size > 0 ? { count: ids.size, keys } : undefined;
  }
}
