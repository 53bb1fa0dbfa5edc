import { firstIndex } from '../../base/arithmetic.ts';
import type { Batch } from '../../model/batch.ts';
import type { Carried } from '../../model/carried.ts';
import { Computer } from '../../model/compute.ts';
import { Conditions } from '../../model/conditions.ts';
import { Formulas } from '../../model/formulas.ts';
import type { KeyState } from '../../model/key-state.ts';
import type { Plan } from '../../model/plan.ts';
import { InputColumns } from '../../model/watch/input-columns.ts';
import type { Input } from '../../model/watch/inputs.ts';

/** What a pipeline works out from the fields that it reads. Chunks hold the results, and not the fields. */
export class Derived {
  readonly formulas: Formulas;
  readonly computer: Computer;
  readonly conditions: Conditions;
  readonly inputColumns: InputColumns;
  /** What chunks depend on, beside the read settings. */
  readonly subject: unknown;
  /** The first carried part that a state has yet to take in. */
  private readonly nextPart = new WeakMap<KeyState, number>();

  constructor(
    plan: Plan,
    private readonly starts: Record<number, number> = {},
    inputs: Input[] = [],
    private readonly carried?: Carried,
  ) {
    const { rule, shown } = plan;
    this.formulas = new Formulas({ ...plan, inputs });
    this.computer = new Computer(this.formulas);
    this.conditions = new Conditions(this.formulas, rule.bands);
    this.inputColumns = new InputColumns(this.formulas, rule.bands);
    this.subject = this.conditions.onRows.map((output) => [output, shown.outputs[output]!.where, rule.bands]);
  }

  /** The keys' state at an origin. */
  firstState(): KeyState {
    const state = this.computer.newState();
    for (const { position, keys } of this.carried?.parts ?? []) if (position === 0) state.decode(keys);
    return state;
  }

  /**
   * Computes some rows, and on the way takes in what was added to rotated files between them. Yields each run of rows
   * while `computer.isFirst` is about it.
   */
  *compute(batch: Batch, state: KeyState, start: number, end: number): Generator<[from: number, to: number]> {
    const parts = this.carried?.parts ?? [];
    // A state that is put together from chunks takes the earlier parts again, which replaces nothing newer.
    let next = this.nextPart.get(state) ?? firstIndex(parts.length, (at) => parts[at]!.position > 0);
    for (let from = start; from < end; ) {
      for (; next < parts.length && parts[next]!.position <= batch.positionOf(from); next++)
        state.decode(parts[next]!.keys);
      this.nextPart.set(state, next);
      const to = next < parts.length ? Math.min(end, batch.rowAt(parts[next]!.position)) : end;
      this.computer.run(batch, state, from, to);
      yield [from, to];
      from = to;
    }
  }

  /** Where the pipeline began to remember a partition's keys. */
  startOf(partition: number): number {
    return this.starts[partition] ?? 0;
  }

  /** Where the keys' state began that a reading at a position is judged by. */
  originOf(partition: number, position: number): number {
    const start = this.startOf(partition);
    return position >= start ? start : 0;
  }
}
