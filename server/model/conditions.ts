import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import { Batch, REJECTED } from './batch.ts';
import { BLOCK_ROWS, compile, type Evaluator, filling, placed } from './expression/evaluate.ts';
import type { Formulas, Leaf } from './formulas.ts';
import { evaluatorOf } from './leaves.ts';

/** The `where` of each output. A result has 1 for each row that satisfies it, and is valid until that output's next. */
export class Conditions {
  /** The outputs that take readings or rejected records on a condition. */
  readonly onRows: number[];
  private readonly evaluators: (Evaluator | undefined)[];
  private readonly results: Uint8Array[];
  /** Holds the texts of events. */
  private readonly eventTexts = new Batch();
  private events: EpisodeEvent[] = [];
  private band: number | undefined;

  constructor(
    private readonly formulas: Pick<Formulas, 'conditions'>,
    private readonly bands: string[],
  ) {
    this.onRows = formulas.conditions.flatMap((condition, output) =>
      condition && !condition.isOnEvents ? output : [],
    );
    this.evaluators = formulas.conditions.map(
      (formula) => formula && compile(formula.expression, (leaf) => this.evaluatorOf(leaf)),
    );
    this.results = this.evaluators.map(() => new Uint8Array(0));
  }

  has(output: number): boolean {
    return this.evaluators[output] !== undefined;
  }

  usesBand(output: number): boolean {
    return this.formulas.conditions[output]!.leaves.some(({ kind }) => kind === 'band');
  }

  /** With `band`, as if all readings had been sent there. */
  test(output: number, batch: Batch, from = 0, to = batch.length, band?: number): Uint8Array {
    this.band = band;
    if (this.results[output]!.length < to) this.results[output] = new Uint8Array(to * 2);
    const result = this.results[output]!;
    for (let start = from; start < to; start += BLOCK_ROWS) {
      const length = Math.min(BLOCK_ROWS, to - start);
      const values = this.evaluators[output]!({ batch, from: start, length });
      for (let row = 0; row < length; row++) result[start + row] = +values.isTrue(row);
    }
    return result;
  }

  /** Fills `marks`, from `at` on, with a bit for each band in which a row would satisfy the condition. */
  markBands(
    output: number,
    batch: Batch,
    from: number,
    to: number,
    marks: Uint8Array | Float64Array,
    at: number,
  ): void {
    const bands = this.usesBand(output) ? this.bands.length : 1;
    for (let band = 0; band < bands; band++) {
      const passes = this.test(output, batch, from, to, band);
      const [bits, shift] = [bands === 1 ? 0xff : 1 << band, at - from];
      if (band === 0) for (let row = from; row < to; row++) marks[row + shift] = passes[row]! * bits;
      else for (let row = from; row < to; row++) marks[row + shift]! += passes[row]! * bits;
    }
  }

  testEvents(output: number, events: EpisodeEvent[]): Uint8Array {
    this.events = events;
    this.eventTexts.clear();
    return this.test(output, this.eventTexts, 0, events.length);
  }

  private evaluatorOf(leaf: Leaf): Evaluator {
    if (leaf.kind === 'event') {
      return filling((out, { batch, from, length }) => {
        for (let row = 0; row < length; row++)
          out.write(row, this.events[from + row]![leaf.name] ?? undefined, batch.data);
      });
    }
    if (leaf.kind !== 'band' && leaf.kind !== 'reason') return evaluatorOf(leaf);
    const isBand = leaf.kind === 'band';
    const place = placed(isBand ? this.bands : REJECT_REASONS);
    return filling((out, { batch, from, length }) => {
      const names = place(batch);
      const { band, reason } = batch;
      for (let row = from; row < from + length; row++) {
        if ((band[row] === REJECTED) === isBand) out.set(row - from, Number.NaN);
        else out.copy(row - from, names, isBand ? (this.band ?? band[row]!) : reason[row]!);
      }
    });
  }
}
