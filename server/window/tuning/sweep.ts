// Tallies all the watches of a `LimitSet` in one pass. It is a shortcut, and the tests hold it to the episode machine.

import { slackAt } from '../../model/watch/range.ts';
import type { LimitSet } from './grid.ts';
import type { SeriesPart } from './series.ts';
import { type Incidents, Tally } from './tally.ts';

/** Of an open episode: the time and the clock of its first reading, and the index of the next hold that it may reach. */
const [START, CLOCK, HOLD, EPISODE_SIZE] = [0, 1, 2, 3];

/** A key's open episodes. One that is open at a limit is open at all before it, so they are a stack. */
interface Stack {
  episodes: number[];
  depth: number;
  /** No episode reaches a hold before this time on the key's clock. */
  dueAt: number;
}

export class Sweep {
  /** By limit, then by hold. One that has passed `mostFalseAlarms` is never offered, and stops counting. */
  readonly tallies: Tally[][];
  /** By limit: how many readings left an episode open. */
  readonly readingsOpen: number[];
  /** How often an episode was opened or looked at. Tests bound it in place of a timing. */
  work = 0;
  private readonly clears: number[];
  private readonly stacks: (Stack | undefined)[] = [];

  constructor(
    readonly limitSet: LimitSet,
    private readonly holdsMs: number[],
    incidents: Incidents,
    private readonly mostFalseAlarms: number,
  ) {
    const { limits, deadbands } = limitSet;
    this.tallies = limits.map(() => holdsMs.map(() => new Tally(incidents)));
    this.readingsOpen = limits.map(() => 0);
    this.clears = limits.map((limit, at) => limit - deadbands[at]! + slackAt(limit, deadbands[at]!));
  }

  add({ length, key, value, time, clock, standsIn }: SeriesPart): void {
    const { stacks, clears } = this;
    const { limits, sign } = this.limitSet;
    const atDepth = new Int32Array(limits.length + 1);
    for (let row = 0; row < length; row++) {
      const each = value[row]! * sign;
      if (Number.isNaN(each)) continue;
      const id = key[row]!;
      while (stacks.length <= id) stacks.push(undefined);
      if (!stacks[id]?.depth && each <= limits[0]!) continue;

      stacks[id] ??= { episodes: [], depth: 0, dueAt: Number.POSITIVE_INFINITY };
      const stack = stacks[id];
      if (standsIn[row]! > 0) this.moveStarts(stack, time[row]! - clock[row]!);
      // The reading that closes an episode may still make it count.
      if (clock[row]! >= stack.dueAt) this.ripen(stack, id, clock[row]!);
      while (stack.depth > 0 && each <= clears[stack.depth - 1]!) stack.depth--;
      while (each > limits[stack.depth]!) this.open(stack, id, time[row]!, clock[row]!);
      atDepth[stack.depth]!++;
    }
    for (let depth = limits.length, open = 0; depth > 0; depth--) {
      open += atDepth[depth]!;
      this.readingsOpen[depth - 1]! += open;
    }
  }

  /** They may have opened before their key's clock was found to be bad. `zero` is the time at which `clock` was 0. */
  private moveStarts({ episodes, depth }: Stack, zero: number): void {
    for (let at = 0; at < depth * EPISODE_SIZE; at += EPISODE_SIZE) episodes[at + START] = zero + episodes[at + CLOCK]!;
  }

  private open(stack: Stack, key: number, time: number, clock: number): void {
    const level = stack.depth++;
    const at = level * EPISODE_SIZE;
    stack.episodes[at + START] = time;
    stack.episodes[at + CLOCK] = clock;
    stack.episodes[at + HOLD] = 0;
    this.ripenLevel(stack, level, key, clock);
  }

  private ripen(stack: Stack, key: number, clock: number): void {
    stack.dueAt = Number.POSITIVE_INFINITY;
    for (let level = 0; level < stack.depth; level++) this.ripenLevel(stack, level, key, clock);
  }

  private ripenLevel(stack: Stack, level: number, key: number, clock: number): void {
    const { holdsMs } = this;
    const { episodes } = stack;
    const at = level * EPISODE_SIZE;
    const lastedMs = clock - episodes[at + CLOCK]!;
    let hold = episodes[at + HOLD]!;
    this.work++;
    for (; hold < holdsMs.length && lastedMs >= holdsMs[hold]!; hold++) {
      const tally = this.tallies[level]![hold]!;
      if (tally.falseAlarms <= this.mostFalseAlarms) tally.add(key, episodes[at + START]! + lastedMs);
    }
    episodes[at + HOLD] = hold;
    if (hold < holdsMs.length) stack.dueAt = Math.min(stack.dueAt, episodes[at + CLOCK]! + holdsMs[hold]!);
  }
}
