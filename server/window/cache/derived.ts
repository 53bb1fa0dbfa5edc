import { Computer } from '../../model/compute.ts';
import { Conditions } from '../../model/conditions.ts';
import { Formulas } from '../../model/formulas.ts';
import type { KeyState } from '../../model/key-state.ts';
import type { Plan } from '../../model/plan.ts';
import { InputColumns } from '../../model/watch/input-columns.ts';
import type { Input } from '../../model/watch/inputs.ts';
import type { Carried } from '../history.ts';

/** What a pipeline works out from the fields that it reads. Chunks hold the results, and not the fields. */
export class Derived {
  readonly formulas: Formulas;
  readonly computer: Computer;
  readonly conditions: Conditions;
  readonly inputColumns: InputColumns;
  /** What chunks depend on, beside the read settings. */
  readonly subject: unknown;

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
    for (const part of this.carried?.parts ?? []) state.decode(part);
    return state;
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
