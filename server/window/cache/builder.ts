import { YEAR_MS } from '../../../shared/time-units.ts';
import { ByteWriter } from '../../base/bytes.ts';
import { growColumns, grown } from '../../base/typed-arrays.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { DOUBTS, doubtOf } from '../../model/clocks.ts';
import type { KeyState } from '../../model/key-state.ts';
import { KeyTable } from '../../model/key-table.ts';
import { fallOf } from '../../model/time-order.ts';
import { type Built, pack, summarize, type Unpacked } from './chunk.ts';
import type { Derived } from './derived.ts';
import { ValueCounts } from './value-counts.ts';

const { NONE, UNREADABLE, AHEAD } = DOUBTS;
const NO_VALUE = -1;
const FIRST_CAPACITY = 1024;

/** Gathers one partition's batches into chunks, one after another. */
export class ChunkBuilder {
  length = 0;
  private key = new Int32Array(FIRST_CAPACITY);
  private value = new Int32Array(FIRST_CAPACITY);
  private time = new Float64Array(FIRST_CAPACITY);
  private doubt = new Uint8Array(FIRST_CAPACITY);
  /** 0, or 1 more than the index of the reason for its rejection. */
  private reason = new Uint8Array(FIRST_CAPACITY);
  /** Less the row's index. */
  private position = new Float64Array(FIRST_CAPACITY);
  /** Which of the readings at its position a row is. */
  private part = new Int32Array(FIRST_CAPACITY);
  private group = new Int32Array(FIRST_CAPACITY);
  private higher = new Int32Array(FIRST_CAPACITY);
  private lower = new Int32Array(FIRST_CAPACITY);
  private isFirst = new Uint8Array(FIRST_CAPACITY);
  /** Beside `derived.conditional`. */
  private marks: Uint8Array[];
  /** Numbers groups too. */
  private keys = new KeyTable();
  private values = new ValueCounts();
  private mostParts = 0;
  private rejected = 0;
  private isFile = false;

  constructor(
    private readonly partition: number,
    /** Where the chunk that is being gathered begins. */
    public from: number,
    /** Without one, the source's stamps are the times. */
    private readonly hasTimeField: boolean,
    private readonly derived: Derived,
    /** As it is at `from`. */
    readonly state: KeyState,
  ) {
    this.marks = derived.conditional.map(() => new Uint8Array(0));
  }

  add(batch: Batch, start: number, end: number): void {
    while (this.length + end - start > this.key.length) growColumns(this);
    this.derive(batch, start, end);
    this.keys.identify(batch);
    this.key.set(batch.key.subarray(start, end), this.length);
    this.isFile = batch.byteAddressed;
    this.addValues(batch, start, end);
    this.addTimes(batch, start, end);
    this.addPositions(batch, start, end);
    this.length += end - start;
  }

  // Three short loops are faster than one, whose columns would not fit the processor's registers.

  private addValues({ band, reason: reasons, value: given }: Batch, start: number, end: number): void {
    const { value, reason, values } = this;
    for (let row = start, at = this.length; row < end; row++, at++) {
      const isRejected = band[row] === REJECTED;
      if (isRejected) this.rejected++;
      reason[at] = isRejected ? reasons[row]! + 1 : 0;
      value[at] = isRejected || Number.isNaN(given[row]) ? NO_VALUE : values.add(given[row]!, 1);
    }
  }

  private addTimes(batch: Batch, start: number, end: number): void {
    const { time, doubt, reason, hasTimeField } = this;
    for (let row = start, at = this.length; row < end; row++, at++) {
      const own = hasTimeField ? batch.time[row]! : batch.timeOf(row);
      time[at] = own;
      if (hasTimeField) doubt[at] = reason[at] === 0 ? doubtOf(batch, row, own) : UNREADABLE;
      else doubt[at] = Number.isNaN(own) ? UNREADABLE : NONE;
    }
  }

  private addPositions(batch: Batch, start: number, end: number): void {
    const { position, part, length } = this;
    let last = length > 0 ? position[length - 1]! + length - 1 : Number.NaN;
    for (let row = start, at = length; row < end; row++, at++) {
      const own = batch.positionOf(row);
      position[at] = own - at;
      part[at] = own === last ? part[at - 1]! + 1 : 0;
      if (own === last) this.mostParts = Math.max(this.mostParts, part[at]!);
      last = own;
    }
  }

  private derive(batch: Batch, start: number, end: number): void {
    const { derived, length } = this;
    const { computer, formulas } = derived;
    computer.run(batch, this.state, start, end);
    if (formulas.remembered.length > 0) this.isFirst.set(computer.isFirst.subarray(start, end), length);
    if (formulas.group) {
      for (let row = start; row < end; row++)
        this.group[length + row - start] = this.keys.idOf(batch.data, batch.groupStart[row]!, batch.groupEnd[row]!);
    }
    this.marks = this.marks.map((marks) => (marks.length < this.key.length ? grown(marks, this.key.length) : marks));
    for (const [at, output] of derived.conditional.entries())
      derived.mark(output, batch, start, end, this.marks[at]!, length);
  }

  /** Closes the chunk at a position, where the next one begins. */
  finish(to: number): Built {
    const { length, partition, from } = this;
    const [time, doubt] = [this.time.subarray(0, length), this.doubt.subarray(0, length)];
    const reason = this.reason.subarray(0, length);
    const isRising = this.isRising();
    // As in most chunks. The first and the last time then tell all about the others.
    const isPlain = isRising && length > 0 && this.rejected === 0;
    const [earliest, latest] = [time[0]!, time.at(-1)!];
    const summary = isPlain
      ? { length, rejected: 0, earliest, latest, earliestSet: earliest, latestDue: latest }
      : summarize({ length, time, doubt, reason });
    const { formulas, conditional } = this.derived;
    const [keyBytes, keyEnds] = this.renumber(this.key);
    const [groupBytes, groupEnds] = formulas.group ? this.renumber(this.group) : [new Uint8Array(), Float64Array.of(0)];
    const isFirst = this.isFirst.subarray(0, length);
    const firsts = formulas.remembered.length > 0 ? isFirst.reduce((count, mark) => count + mark, 0) : 0;
    const renewsState = this.state.isRenewed;
    const state = formulas.isStateful ? this.state.encode(this.state.takeChanged()).bytes : new Uint8Array();
    const { values, upTo } = this.renumberValues();
    const falls = this.isFile ? this.countFalls(keyEnds.length) : 0;
    const leading = isPlain ? 0 : this.fillMissingTimes();
    const [firstTime, lastTime] = leading < length ? [time[0]!, time.at(-1)!] : [Number.NaN, Number.NaN];
    const chunk = {
      ...summary,
      partition,
      from,
      to,
      keyCount: keyEnds.length,
      leading,
      firstTime,
      lastTime,
      isRising,
      falls,
      groupCount: groupEnds.length,
      firsts,
      renewsState,
    };
    const packed = pack({
      key: [this.key.subarray(0, length), Math.max(0, keyEnds.length - 1)],
      value: [this.value.subarray(0, length), values.length],
      ...this.reaches(keyEnds.length, values.length),
      time,
      doubt: [doubt, !isPlain && doubt.some(Boolean) ? AHEAD : 0],
      reason: [reason, summary.rejected > 0 ? 0xff : 0],
      position: this.position.subarray(0, length),
      part: [this.part.subarray(0, length), this.mostParts],
      values,
      upTo,
      keyBytes: [keyBytes, 0xff],
      keyEnds,
      group: [this.group.subarray(0, length), Math.max(0, groupEnds.length - 1)],
      groupBytes: [groupBytes, 0xff],
      groupEnds,
      isFirst: [isFirst, Math.min(firsts, 1)],
      state: [state, 0xff],
      ...Object.fromEntries(
        conditional.map((output, at) => [`where${output}`, [this.marks[at]!.subarray(0, length), 0xff]]),
      ),
    });
    [this.length, this.from, this.mostParts, this.rejected] = [0, to, 0, 0];
    [this.keys, this.values] = [new KeyTable(), new ValueCounts()];
    return { chunk, ...packed };
  }

  /** Gives the dictionary of a column of ids, without those that only rejected rows have, or only rows of the same batch in another chunk. */
  private renumber(key: Int32Array): [bytes: Uint8Array, ends: Float64Array] {
    const { length, reason, keys } = this;
    const numberOf = new Int32Array(keys.size).fill(-1);
    const bytes = new ByteWriter();
    const ends: number[] = [];
    for (let row = 0; row < length; row++) {
      const id = key[row]!;
      if (reason[row] === 0 && numberOf[id] === -1) {
        keys.writeKey(id, bytes);
        numberOf[id] = ends.push(bytes.size) - 1;
      }
      key[row] = reason[row] === 0 ? numberOf[id]! : 0;
    }
    return [bytes.written(), Float64Array.from(ends)];
  }

  private renumberValues() {
    const { length, value } = this;
    const { values, upTo, rankOf } = this.values.sorted();
    for (let row = 0; row < length; row++) value[row] = value[row] === NO_VALUE ? values.length : rankOf[value[row]!]!;
    return { values, upTo };
  }

  private reaches(keyCount: number, noValue: number): Record<'higher' | 'lower', Unpacked> {
    const { length, key, value, reason, higher, lower } = this;
    const last = new Int32Array(keyCount + 1).fill(noValue);
    for (let row = 0; row < length; row++) {
      const own = value[row]!;
      const before = last[key[row]!]!;
      // Without branches, which values in no order would defeat.
      const rise = (own - before) & ~((own - before) >> 31);
      higher[row] = before + rise;
      lower[row] = before + rise === noValue ? noValue : noValue - own + rise;
      if (reason[row] === 0) last[key[row]!] = own;
    }
    return { higher: [higher.subarray(0, length), noValue], lower: [lower.subarray(0, length), noValue] };
  }

  private isRising(): boolean {
    const { length, time, doubt, reason } = this;
    for (let row = 0, last = YEAR_MS; row < length; row++) {
      if (reason[row] !== 0) continue;
      if (doubt[row] !== NONE || time[row]! < last) return false;
      last = time[row]!;
    }
    return true;
  }

  private countFalls(keyCount: number): number {
    const { length, key, time, doubt } = this;
    const last = new Float64Array(keyCount).fill(Number.NaN);
    let falls = 0;
    for (let row = 0; row < length; row++) {
      if (doubt[row] === UNREADABLE) continue;
      falls += fallOf(last[key[row]!]!, time[row]!);
      last[key[row]!] = time[row]!;
    }
    return falls;
  }

  /** Returns how many rows at the start have no time. They get the first that follows, so that the column packs well. */
  private fillMissingTimes(): number {
    const { length, time, doubt } = this;
    let leading = 0;
    while (leading < length && doubt[leading] === UNREADABLE) leading++;
    time.fill(leading < length ? time[leading]! : 0, 0, leading);
    for (let row = leading; row < length; row++) if (doubt[row] === UNREADABLE) time[row] = time[row - 1]!;
    return leading;
  }
}
