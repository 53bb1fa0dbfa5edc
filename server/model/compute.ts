// The stage between reading and routing: computed fields, the group, and late readings.

import type { RejectReason } from '../../shared/read.ts';
import { REJECT_REASONS } from '../../shared/reject-reasons.ts';
import { grown, roomFor } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from './batch.ts';
import { doubtOf } from './clocks.ts';
import { BLOCK_ROWS, type Block, compile, type Evaluator, filling, makeText } from './expression/evaluate.ts';
import type { Formulas, Remembered } from './formulas.ts';
import { KeyState, UNKNOWN } from './key-state.ts';
import { evaluatorOf } from './leaves.ts';
import { hasSameText, isLong, shorten } from './long-texts.ts';
import { usableTestOf } from './recovery.ts';
import type { FieldReader, Reader } from './source.ts';
import { reserveColumns, VALUE_MARKS, type Values } from './values.ts';

/** For each partition. A key that has been forgotten begins anew. */
export const MAX_REMEMBERED_KEYS = 1 << 20;

/** A record that is rejected for any other reason could not be taken apart. */
const WITH_FIELDS: RejectReason[] = ['value_missing', 'value_not_a_number', 'value_in_doubt'];
const KEEPS_FIELDS = REJECT_REASONS.map((reason) => WITH_FIELDS.includes(reason));
const NONE = -1;
const { NO_TEXT } = VALUE_MARKS;

/** Without a time field, the source's stamps are the times. */
const timeIn = (batch: Batch, row: number, hasTimeField: boolean) =>
  hasTimeField ? batch.time[row]! : batch.timeOf(row);

/** What is remembered of each row, so that a previous value is the same from the block as from the state. */
function keptOf({ of, keepsText }: Remembered): Evaluator {
  const input = evaluatorOf(of);
  return filling((out, block) => {
    const values = input(block);
    out.copyRows(0, values, 0, block.length);
    if (!keepsText) out.start.fill(NO_TEXT, 0, block.length);
    for (let row = 0; keepsText && row < block.length; row++) if (isLong(out, row)) shorten(out, row, block.batch.data);
  });
}

/** Why a computed value may be no number although the record has all its fields. */
function otherCauseOf({ computed, remembered, value }: Formulas): string {
  const leaves = value === undefined ? [] : computed[value]!.leaves;
  const used = leaves.flatMap((leaf) => (leaf.kind === 'previous' ? `previous(${remembered[leaf.index]!.field})` : []));
  if (used.length === 0) return 'as after a division by zero';
  return `as after a division by zero, or if ${[...new Set(used)].join(' or ')} is missing`;
}

/**
 * A reading becomes its key's previous one only if it is accepted, which may depend on the previous one. So a block is
 * evaluated as if all were accepted, and ends early where a key comes again after one of its readings was rejected.
 * One that is rejected only because of the previous values replaces them too, or its key would never recover.
 */
export class Computer {
  /** 1 for each row of the last run that was accepted as its key's first. */
  isFirst = new Uint8Array(0);
  private readonly computed: Evaluator[];
  private readonly group: Evaluator | undefined;
  private readonly kept: Evaluator[];
  private readonly isUsable: ReturnType<typeof usableTestOf>;
  private readonly valueFields: number[];
  private readonly otherCause: string;
  private state!: KeyState;
  private ids = new Int32Array(0);
  /** Within the block: the row before that has the same key, or `NONE`. */
  private readonly rowBefore = new Int32Array(BLOCK_ROWS);
  /** By key id: its last row, counted over all blocks. */
  private lastRow = new Float64Array(0);
  private rowsLinked = 1;
  private blockRows = BLOCK_ROWS;

  constructor(readonly formulas: Formulas) {
    this.kept = formulas.remembered.map(keptOf);
    this.computed = formulas.computed.map(({ expression }) =>
      compile(expression, (leaf) => (leaf.kind === 'previous' ? this.previousOf(leaf.index) : evaluatorOf(leaf))),
    );
    this.group = formulas.group && evaluatorOf(formulas.group);
    this.isUsable = usableTestOf(formulas);
    this.valueFields = formulas.valueFields();
    this.otherCause = otherCauseOf(formulas);
  }

  /** For one partition. */
  newState(maxKeys = MAX_REMEMBERED_KEYS): KeyState {
    const { lateMs, remembered } = this.formulas;
    return new KeyState({ hasClock: lateMs !== undefined, names: remembered.map(({ name }) => name) }, maxKeys);
  }

  /** A reader whose `field` also gives the computed fields and the group. */
  around(reader: Reader): Reader {
    const field = (name: string | number): FieldReader => {
      const index = this.formulas.computed.findIndex((each) => each.name === name);
      if (index >= 0) return ({ computed, data }, row) => computed[index]!.valueAt(row, data);
      if (name !== 'group' || !this.group) return reader.field(name);
      return ({ data, groupStart, groupEnd }, row) => data.bytes.toString('utf8', groupStart[row], groupEnd[row]);
    };
    return { read: (batch, signal) => reader.read(batch, signal), field };
  }

  /** Takes the rows of one partition, in order and each once. */
  run(batch: Batch, state: KeyState, from = 0, to = batch.length): void {
    const { fields, isStateful } = this.formulas;
    if (fields.length === 0 && this.computed.length === 0 && !isStateful) return;
    this.prepare(batch, from, to);
    this.state = state;
    const hasTimeField = batch.hasTimeField();
    for (let start = from; start < to; ) {
      const end = isStateful ? state.identify(batch, start, to, this.ids) : to;
      while (start < end) {
        const length = this.runBlock(
          { batch, from: start, length: Math.min(this.blockRows, end - start) },
          hasTimeField,
        );
        start += length;
      }
    }
  }

  /** For a row whose computed value is no number. It needs no earlier reading. */
  whyNoValue(batch: Batch, row: number): string {
    const { computed, fields, value } = this.formulas;
    const lacking = this.valueFields.find((index) => Number.isNaN(batch.fields[index]!.number[row]));
    const cause = lacking === undefined ? this.otherCause : `since the record has no number in ${fields[lacking]}`;
    return `${computed[value!]!.name} is no number, ${cause}`;
  }

  private prepare(batch: Batch, from: number, to: number): void {
    const { band, reason, fields } = batch;
    reserveColumns(fields, this.formulas.fields.length, to);
    reserveColumns(batch.computed, this.computed.length, to);
    if (this.ids.length < to)
      [this.ids, this.isFirst] = [new Int32Array(roomFor(band.length)), new Uint8Array(roomFor(band.length))];
    for (let row = from; row < to; row++) {
      if (band[row] === REJECTED && !KEEPS_FIELDS[reason[row]!])
        for (const values of fields) values.set(row, Number.NaN);
    }
  }

  /** Returns how many rows are done. */
  private runBlock(block: Block, hasTimeField: boolean): number {
    const { batch, from, length } = block;
    if (this.kept.length > 0) this.link(block);
    for (const [index, evaluate] of this.computed.entries())
      batch.computed[index]!.copyRows(from, evaluate(block), 0, length);
    const done = this.settle(block, hasTimeField);
    if (this.group) this.fillGroups({ batch, from, length: done }, this.group);
    this.blockRows = Math.min(BLOCK_ROWS, 2 * (done < length ? done : this.blockRows));
    return done;
  }

  private link({ batch: { band }, from, length }: Block): void {
    const { size } = this.state.keys;
    if (this.lastRow.length < size) this.lastRow = grown(this.lastRow, size * 2);
    const { ids, lastRow, rowBefore, rowsLinked } = this;
    for (let row = 0; row < length; row++) {
      if (band[from + row] === REJECTED) continue;
      const id = ids[from + row]!;
      const before = lastRow[id]! - rowsLinked;
      rowBefore[row] = before < 0 ? NONE : before;
      lastRow[id] = rowsLinked + row;
    }
    this.rowsLinked += length;
  }

  private previousOf(index: number): Evaluator {
    const { of, keepsText } = this.formulas.remembered[index]!;
    const unshortened = evaluatorOf(of);
    return filling((out, block) => {
      const { batch, from, length } = block;
      const { ids, rowBefore, state } = this;
      const own = this.kept[index]!(block);
      const saved = state.previous[index]!;
      const { band, data } = batch;
      for (let row = 0; row < length; row++) {
        const id = ids[from + row]!;
        if (band[from + row] === REJECTED) out.set(row, Number.NaN);
        else if (rowBefore[row] !== NONE) out.copy(row, own, rowBefore[row]!);
        else if (saved.start[id] === UNKNOWN) out.copy(row, own, row);
        else if (saved.start[id]! < 0) out.copy(row, saved, id);
        else {
          const start = data.size;
          data.writeRange(state.texts, saved.start[id]!, saved.end[id]!);
          out.set(row, saved.number[id]!, start, data.size);
        }
      }
      // A long text that has not changed is in the row itself.
      let whole: Values | undefined;
      for (let row = 0; keepsText && row < length; row++) {
        if (!isLong(own, row) || !isLong(out, row) || !hasSameText(own, out, row, data)) continue;
        whole ??= unshortened(block);
        out.copy(row, whole, row);
      }
    });
  }

  /** Accepts or rejects each row, and returns how many were evaluated with the right previous values. */
  private settle(block: Block, hasTimeField: boolean): number {
    const { batch, from, length } = block;
    const { ids, rowBefore, state, isFirst } = this;
    const { value: valueIndex, lateMs } = this.formulas;
    const computedValue = valueIndex === undefined ? undefined : batch.computed[valueIndex]!.number;
    const kept = this.kept.map((evaluate) => evaluate(block));
    const { band, value, data } = batch;
    for (let row = from; row < from + length; row++) {
      isFirst[row] = 0;
      if (band[row] === REJECTED) continue;
      if (kept.length > 0 && rowBefore[row - from] !== NONE && band[from + rowBefore[row - from]!] === REJECTED)
        return row - from;
      if (computedValue !== undefined) value[row] = computedValue[row]!;
      if (computedValue !== undefined && Number.isNaN(value[row])) this.rejectValue(batch, row, hasTimeField);
      else if (lateMs !== undefined) this.followClock(batch, row, lateMs, hasTimeField);
      if (kept.length === 0) continue;
      if (band[row] !== REJECTED) isFirst[row] = +(state.previous[0]!.start[ids[row]!] === UNKNOWN);
      else if (!this.replacesPrevious(batch, row, hasTimeField)) continue;
      for (let index = 0; index < kept.length; index++)
        state.remember(index, ids[row]!, kept[index]!, row - from, data);
    }
    return length;
  }

  /** For a row that has just been rejected. */
  private replacesPrevious(batch: Batch, row: number, hasTimeField: boolean): boolean {
    const { lateMs } = this.formulas;
    if (!this.isUsable?.(batch, row)) return false;
    const time = timeIn(batch, row, hasTimeField);
    return lateMs === undefined || !this.state.clocks.isLate(this.ids[row]!, time, doubtOf(batch, row, time), lateMs);
  }

  private followClock(batch: Batch, row: number, lateMs: number, hasTimeField: boolean): void {
    const { clocks } = this.state;
    const id = this.ids[row]!;
    const time = timeIn(batch, row, hasTimeField);
    const doubt = doubtOf(batch, row, time);
    if (clocks.isLate(id, time, doubt, lateMs)) batch.reject(row, 'late');
    else clocks.step(id, time, doubt);
  }

  private rejectValue(batch: Batch, row: number, hasTimeField: boolean): void {
    const isText = batch.computed[this.formulas.value!]!.start[row]! >= 0;
    batch.reject(row, isText ? 'value_not_a_number' : 'value_missing', this.whyNoValue(batch, row));
    if (hasTimeField && Number.isNaN(batch.time[row])) batch.untimed--;
  }

  private fillGroups(block: Block, evaluate: Evaluator): void {
    const { batch, from, length } = block;
    const values = evaluate(block);
    for (let row = 0; row < length; row++) makeText(values, row, batch);
    batch.groupStart.set(values.start.subarray(0, length), from);
    batch.groupEnd.set(values.end.subarray(0, length), from);
  }
}
