import type { Totals } from '../../../shared/status.ts';
import type { Preview } from '../../../shared/window.ts';
import { sum } from '../../base/arithmetic.ts';
import { REJECTED } from '../../model/batch.ts';
import type { Plan } from '../../model/plan.ts';
import type { Derived } from '../cache/derived.ts';
import type { Rows } from '../rows.ts';

/** Counts the rows that an output takes, and marks them in `reached`. */
function countTaken(band: Uint8Array, takes: number, marks: Uint8Array, reached: Uint8Array, length: number): number {
  let count = 0;
  for (let row = 0; row < length; row++) {
    // A rejected row has the same mark for all bands.
    const isTaken = (takes >> band[row]!) & (marks[row]! >> (band[row]! % REJECTED)) & 1;
    count += isTaken;
    reached[row]! |= isTaken;
  }
  return count;
}

/** What each output would take of a window under one rule. */
export class OutputCounts {
  /** By output: a bit for each band that it takes, and one for rejected records. */
  private readonly takes: number[];
  /** Of the outputs with a condition. */
  private readonly counts: number[];
  private noOutput = 0;

  constructor(
    private readonly plan: Plan,
    private readonly derived: Derived,
  ) {
    const markOf = (name: string) => (name === 'rejected' ? REJECTED : plan.rule.bands.indexOf(name));
    this.takes = plan.shown.outputs.map(({ takes }) =>
      sum(takes.map(markOf).map((mark) => (mark < 0 ? 0 : 1 << mark))),
    );
    this.counts = this.takes.map(() => 0);
  }

  get needsRows(): boolean {
    return this.derived.formulas.hasConditions;
  }

  async add(rows: Rows, band: Uint8Array, length: number): Promise<void> {
    if (!this.needsRows) return;
    const { takes, counts } = this;
    const conditional = this.derived.conditions.onRows;
    const reached = new Uint8Array(length);
    for (const output of conditional)
      counts[output]! += countTaken(band, takes[output]!, await rows.marksOf(output), reached, length);
    const always = takes.reduce(
      (bits, own, output) => (conditional.includes(output) ? bits : bits | own),
      1 << REJECTED,
    );
    let noOutput = 0;
    for (let row = 0; row < length; row++) noOutput += ~((always >> band[row]!) | reached[row]!) & 1;
    this.noOutput += noOutput;
  }

  /** `events` are those of the outputs that take episodes, where they have been counted. */
  reply({ bands, rejected }: Totals, events?: Map<number, number>): Pick<Preview, 'outputs' | 'noOutput'> {
    const { shown, process } = this.plan;
    const entries = shown.outputs.flatMap(({ name, takes }, output) => {
      if (takes.length === 0 || takes.includes('episodes'))
        return events?.has(output) ? [[name, events.get(output)]] : [];
      const all = sum(takes.map((taken) => (taken === 'rejected' ? rejected : bands[taken]!)));
      return [[name, this.derived.conditions.onRows.includes(output) ? this.counts[output] : all]];
    });
    return { outputs: Object.fromEntries(entries), ...(this.needsRows && !process && { noOutput: this.noOutput }) };
  }
}
