// A program that polls several things stamps each a moment later, so their rows never share a time.

/** Within a round, rows follow each other more closely than this. */
const MOMENT_MS = 1000;
/** The share of rows that must keep their turn. A thing may miss a round. */
const KEPT_SHARE = 0.8;

/** How far a step may be from the usual one and still keep the beat, as months do. */
const BEAT_TOLERANCE = 0.15;
/** The share of steps that must keep it. Working days have a longer one in five. */
const STEADY_SHARE = 0.75;

/** Whether each key's times lie evenly apart, and the labels do not take turns as those of staggered series would. */
export function isOneSteadySeries(keys: string[], instants: number[], labels: string[]): boolean {
  const rowsByKey = new Map<string, number[]>();
  for (const [row, key] of keys.entries())
    if (Number.isFinite(instants[row]) && !rowsByKey.get(key)?.push(row)) rowsByKey.set(key, [row]);
  let [steps, steady, inTurn] = [0, 0, 0];
  for (const rows of rowsByKey.values()) {
    rows.sort((a, b) => instants[a]! - instants[b]!);
    const own = rows.slice(1).map((row, at) => instants[row]! - instants[rows[at]!]!);
    const usual = own.toSorted((a, b) => a - b)[own.length >> 1]!;
    const turns = rows.map((row) => labels[row]);
    const count = new Set(turns).size;
    if (count < 2) continue;
    steps += own.length;
    steady += own.filter((step) => Math.abs(step - usual) < usual * BEAT_TOLERANCE).length;
    // A label takes its turn if it was in none of the rows since its last round.
    const lastAt = new Map<string | undefined, number>();
    for (const [at, label] of turns.entries()) {
      if (at > 0 && at - (lastAt.get(label) ?? -count) >= count) inTurn++;
      lastAt.set(label, at);
    }
  }
  return steady > steps * STEADY_SHARE && inTurn < steps * KEPT_SHARE;
}

export class Rounds {
  /** The rows that have a time, in its order. */
  private readonly rows: number[];
  /** From each of those to the next. */
  private readonly steps: number[];

  constructor(instants: number[]) {
    this.rows = [...instants.keys()].filter((row) => !Number.isNaN(instants[row]));
    this.rows.sort((a, b) => instants[a]! - instants[b]!);
    this.steps = this.rows.slice(1).map((row, at) => instants[row]! - instants[this.rows[at]!]!);
  }

  /** False for most single series, which saves reading their fields. */
  get mayExist(): boolean {
    const short = this.steps.filter((step) => step < MOMENT_MS);
    const least = short.reduce((a, b) => Math.min(a, b), MOMENT_MS);
    return short.length * 3 > this.steps.length && this.steps.some((step) => step > 2 * least);
  }

  /** Whether a field's values take turns, with a pause after each round. A counter that wraps has no such pause. */
  areTakenBy(texts: string[]): boolean {
    const turns = this.rows.map((row) => texts[row] ?? '');
    const count = new Set(turns).size;
    if (count < 2 || turns.length < 2 * count) return false;
    // The places of each change from one value to another. In rounds, there are as many usual ones as values.
    const changes = new Map<string, number[]>();
    for (const at of this.steps.keys()) {
      const change = `${turns[at]}\n${turns[at + 1]}`;
      if (turns[at] !== turns[at + 1] && !changes.get(change)?.push(at)) changes.set(change, [at]);
    }
    const usual = [...changes.values()].sort((a, b) => b.length - a.length).slice(0, count);
    if (usual.flat().length < this.steps.length * KEPT_SHARE) return false;
    const medianOf = (places: number[]) =>
      places.map((at) => this.steps[at]!).sort((a, b) => a - b)[places.length >> 1]!;
    const [pause = 0, longestWithin = 0] = usual.map(medianOf).sort((a, b) => b - a);
    return longestWithin < MOMENT_MS && pause > 2 * longestWithin;
  }
}
