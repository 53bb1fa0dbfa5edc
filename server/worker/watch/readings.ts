// A batch as the episode machine takes it.

import type { Rule } from '../../../shared/rule.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { roomFor } from '../../base/typed-arrays.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { doubtAt, fillStamps } from '../../model/clocks.ts';
import type { Formulas } from '../../model/formulas.ts';
import type { KeyTable } from '../../model/key-table.ts';
import { InputColumns } from '../../model/watch/input-columns.ts';
import { inputsOf, inputsOfWatch } from '../../model/watch/inputs.ts';
import { NONE } from '../../model/watch/table.ts';
import type { WatchedReadings } from '../../model/watch/test.ts';
import { type HeldReading, heldReadingOf } from './held.ts';
import type { WatchedPartition } from './partition.ts';

export class BatchReadings implements WatchedReadings {
  length = 0;
  key: Int32Array = new Int32Array(0);
  group = this.key;
  subject = this.key;
  /** Which of the readings at its position a row is. */
  part = this.key;
  band: Uint8Array = new Uint8Array(0);
  value: Float64Array = new Float64Array(0);
  time = this.value;
  step = this.value;
  stamp = this.value;
  standsIn = this.band;
  tested = this.value;
  unless: Float64Array | undefined = undefined;
  hasTimeField = false;
  /** Whether `identify` stopped at a leap that later readings must explain. */
  isWaiting = false;
  private noGroups = this.key;
  private readonly evaluator: InputColumns;
  /** Beside `formulas.inputs`. */
  private inputs: Float64Array[] = [];
  /** Indexes into those: all that the rule needs, and those of each watch, or -1. */
  private needed: number[] = [];
  private ofWatch: [tested: number, unless: number][] = [];

  constructor(
    private readonly formulas: Formulas,
    bands: string[],
  ) {
    this.evaluator = new InputColumns(formulas, bands);
  }

  /** The formulas must have all of the rule's inputs. */
  useRule(rule: Rule, watches: Watch[]): void {
    const indexOf = (input?: { name: string }) => this.formulas.inputs.findIndex(({ name }) => name === input?.name);
    this.needed = inputsOf(rule).map(indexOf);
    this.ofWatch = watches.map((watch) => {
      const { tested, unless } = inputsOfWatch(watch, rule.bands);
      return [indexOf(tested), indexOf(unless)];
    });
  }

  /** `groups` is left out if routing has numbered them. `held` is what the batch was made of, if it was. */
  take(batch: Batch, groups: KeyTable | undefined, held?: HeldReading[]): void {
    const { length, message, byteAddressed } = batch;
    if (this.time.length < length) this.grow(roomFor(length));
    if (this.formulas.group) groups?.identifyGroups(batch);
    [this.length, this.key, this.band, this.value] = [length, batch.key, batch.band, batch.value];
    this.group = this.formulas.group ? batch.group : this.noGroups;
    this.hasTimeField ||= batch.hasTimeField();
    const { time, part, hasTimeField } = this;
    if (hasTimeField) time.set(batch.time.subarray(0, length));
    for (let row = 0; row < length; row++) {
      if (!hasTimeField) time[row] = batch.timeOf(row);
      part[row] = !byteAddressed && row > 0 && message[row] === message[row - 1] ? part[row - 1]! + 1 : 0;
    }
    if (held) part.set(held.map((reading) => reading.part));
    for (const index of this.needed) {
      const [column, { name }] = [this.inputs[index]!, this.formulas.inputs[index]!];
      if (held) column.set(held.map(({ inputs }) => inputs[name] ?? Number.NaN));
      else this.evaluator.fill(index, batch, 0, length, column);
    }
  }

  /** Some rows of the batch that was taken last. */
  copy(batch: Batch, from: number, to: number): HeldReading[] {
    const inputsAt = (row: number) =>
      Object.fromEntries(this.needed.map((index) => [this.formulas.inputs[index]!.name, this.inputs[index]![row]!]));
    return Array.from({ length: to - from }, (_, at) =>
      heldReadingOf(batch, from + at, this.part[from + at]!, inputsAt(from + at)),
    );
  }

  /** Fills `subject` and `step` from a row on. Returns where it stopped: to wait, or because the keys must make room. */
  identify(batch: Batch, from: number, watched: WatchedPartition, withRejected: boolean, mayWait: boolean): number {
    const { subject, step, stamp, time } = this;
    const { band } = batch;
    const to = watched.keys.identify(batch, from, batch.length, subject, withRejected);
    const { clocks } = watched;
    [clocks.isFile, clocks.knowsRejected] = [batch.byteAddressed, true];
    clocks.use({ key: subject, band, time }, watched.keys.keys.size, from, to);
    this.standsIn = clocks.standsIn;
    const { hasTimeField } = this;
    fillStamps(batch, from, to, stamp);
    this.isWaiting = mayWait && to === batch.length;
    for (let row = from; row < to; row++) {
      if (clocks.waitsAt(row, stamp[row]!) && this.isWaiting) return row;
      if (band[row] === REJECTED) step[row] = clocks.stepOfRejected(row, stamp[row]!);
      else if (hasTimeField)
        step[row] = clocks.step(row, subject[row]!, time[row]!, doubtAt(time[row]!, stamp[row]!), stamp[row]!);
      else {
        step[row] = Number.NaN;
        clocks.own.set(subject[row]!, time[row]!);
      }
    }
    this.isWaiting = false;
    return to;
  }

  /** For the rule's watch with this index. */
  forWatch(index: number): this {
    const [tested, unless] = this.ofWatch[index]!;
    this.tested = tested < 0 ? this.value : this.inputs[tested]!;
    this.unless = unless < 0 ? undefined : this.inputs[unless];
    return this;
  }

  private grow(length: number): void {
    [this.subject, this.part, this.noGroups] = [
      new Int32Array(length),
      new Int32Array(length),
      new Int32Array(length).fill(NONE),
    ];
    [this.time, this.step] = [new Float64Array(length), new Float64Array(length)];
    this.stamp = new Float64Array(length);
    this.inputs = this.formulas.inputs.map(() => new Float64Array(length));
  }
}
