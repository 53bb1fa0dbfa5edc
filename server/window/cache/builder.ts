import { YEAR_MS } from '../../../shared/time-units.ts';
import { ByteWriter } from '../../base/bytes.ts';
import { type Column, growColumns, grown } from '../../base/typed-arrays.ts';
import { type Batch, REJECTED } from '../../model/batch.ts';
import { DOUBTS, doubtOf, stampOf } from '../../model/clocks.ts';
import type { KeyState } from '../../model/key-state.ts';
import { KeyTable } from '../../model/key-table.ts';
import { fallOf } from '../../model/time-order.ts';
import { type BadClock, findBadClocks, replaceTimes } from './bad-clocks.ts';
import { type Built, LASTING_MS, pack, summarize, type Unpacked } from './chunk.ts';
import type { Derived } from './derived.ts';
import { inputSections } from './inputs.ts';
import { ValueCounts } from './value-counts.ts';

const { NONE, UNREADABLE, FAST } = DOUBTS;
const NO_VALUE = -1;
const FIRST_CAPACITY = 1024;

/** Gathers one partition's batches into chunks, one after another. */
export class ChunkBuilder {
  length = 0;
  private key = new Int32Array(FIRST_CAPACITY);
  private value = new Int32Array(FIRST_CAPACITY);
  private time = new Float64Array(FIRST_CAPACITY);
  private doubt = new Uint8Array(FIRST_CAPACITY);
  /** As in `ClockedReadings`. A file's rows have none that would be the same when read again. */
  private stamp = new Float64Array(FIRST_CAPACITY);
  /** 0, or 1 more than the index of the reason for its rejection. */
  private reason = new Uint8Array(FIRST_CAPACITY);
  /** The position minus the row's index. */
  private position = new Float64Array(FIRST_CAPACITY);
  /** Which of the readings at its position a row is. */
  private part = new Int32Array(FIRST_CAPACITY);
  private group = new Int32Array(FIRST_CAPACITY);
  private higher = new Int32Array(FIRST_CAPACITY);
  private lower = new Int32Array(FIRST_CAPACITY);
  private isFirst = new Uint8Array(FIRST_CAPACITY);
  /** One column for each of `derived.conditions.onRows`. */
  private marks: Uint8Array[];
  /** One column for each of `derived.formulas.inputs`. */
  private inputs: Float64Array[];
  private keys = new KeyTable();
  private groups = new KeyTable();
  /** Whether `keys` has also numbered rows that lie outside the chunk. */
  private hasStrayKeys = false;
  private values = new ValueCounts();
  private mostParts = 0;
  private rejected = 0;
  private isFile = false;
  private stamps = { stamp: 0, onTimeStamp: 0 };

  constructor(
    private readonly partition: number,
    /** Where the chunk that is being gathered begins. */
    public from: number,
    /** Without a time field, the source's timestamps are the times. */
    private readonly hasTimeField: boolean,
    private readonly derived: Derived,
    /** As it is at `from`. */
    readonly state: KeyState,
    private badClocks: BadClock[] = [],
  ) {
    this.marks = derived.conditions.onRows.map(() => new Uint8Array(0));
    this.inputs = derived.formulas.inputs.map(() => new Float64Array(0));
  }

  add(batch: Batch, start: number, end: number): void {
    while (this.length + end - start > this.key.length) growColumns(this);
    this.derive(batch, start, end);
    this.keys.identify(batch);
    this.hasStrayKeys ||= end - start < batch.length;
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
    const { time, doubt, hasTimeField } = this;
    for (let row = start, at = this.length; row < end; row++, at++) {
      const own = hasTimeField ? batch.time[row]! : batch.timeOf(row);
      time[at] = own;
      if (hasTimeField) doubt[at] = doubtOf(batch, row, own);
      else doubt[at] = Number.isNaN(own) ? UNREADABLE : NONE;
    }
    if (hasTimeField && !this.isFile) this.addStamps(batch, start, end);
    const added = doubt.subarray(this.length, this.length + end - start);
    const lasts = { stamp: added.findLastIndex((each) => each !== UNREADABLE), onTimeStamp: added.lastIndexOf(NONE) };
    for (const name of ['stamp', 'onTimeStamp'] as const)
      if (lasts[name] >= 0) this.stamps[name] = stampOf(batch, start + lasts[name]) || 0;
  }

  private addStamps(batch: Batch, start: number, end: number): void {
    const { stamp } = this;
    for (let row = start, at = this.length; row < end; row++, at++) stamp[at] = stampOf(batch, row) || 0;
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
    if (start === end) return;
    const { derived, length } = this;
    const { computer, formulas, conditions, inputColumns } = derived;
    for (const [from, to] of derived.compute(batch, this.state, start, end))
      if (formulas.remembered.length > 0) this.isFirst.set(computer.isFirst.subarray(from, to), length + from - start);
    if (formulas.group) {
      for (let row = start; row < end; row++)
        this.group[length + row - start] = this.groups.idOf(batch.data, batch.groupStart[row]!, batch.groupEnd[row]!);
    }
    const roomy = <T extends Column>(column: T) =>
      column.length < this.key.length ? grown(column, this.key.length) : column;
    [this.marks, this.inputs] = [this.marks.map(roomy), this.inputs.map(roomy)];
    for (const [at, output] of conditions.onRows.entries())
      conditions.markBands(output, batch, start, end, this.marks[at]!, length);
    for (const [index, column] of this.inputs.entries()) inputColumns.fill(index, batch, start, end, column, length);
  }

  /** Closes the chunk at a position, where the next one begins. One that is built again must be given what it knew. */
  finish(to: number, before = this.badClocks): Built {
    const { length, partition, from } = this;
    const [time, doubt] = [this.time.subarray(0, length), this.doubt.subarray(0, length)];
    const reason = this.reason.subarray(0, length);
    const isSound = this.isRising();
    const bad = this.hasTimeField && (!isSound || before.length > 0) ? this.findBadClocks(before) : undefined;
    const own = this.setAsideTimes(bad?.marks);
    const hasStandIns = bad?.marks.some(Boolean) ?? false;
    const isRising = isSound && !hasStandIns && !doubt.includes(FAST);
    this.badClocks = bad?.list ?? [];
    // True of most chunks. The summary then follows from the first and the last time.
    const isPlain = isRising && length > 0 && this.rejected === 0;
    const [earliest, latest] = [time[0]!, time.at(-1)!];
    const summary = isPlain
      ? { length, rejected: 0, earliest, latest, earliestSet: earliest, latestDue: latest, latestOnTime: latest }
      : summarize({ length, time, doubt, reason });
    const { formulas, conditions } = this.derived;
    const keys = this.dictionaryOf(this.key.subarray(0, length), this.keys, this.hasStrayKeys, true);
    const groups = this.dictionaryOf(this.group.subarray(0, formulas.group ? length : 0), this.groups);
    const isFirst = this.isFirst.subarray(0, length);
    const firsts = formulas.remembered.length > 0 ? isFirst.reduce((count, mark) => count + mark, 0) : 0;
    const renewsState = this.state.isRenewed;
    const state = formulas.isStateful ? this.state.encode(this.state.takeChanged()).bytes : new Uint8Array();
    const { values, upTo } = this.renumberValues();
    const falls = this.isFile ? this.countFalls(keys.count) : 0;
    const leading = isPlain ? 0 : fillMissingTimes(time, doubt);
    const [firstTime, lastTime] = leading < length ? [time[0]!, time.at(-1)!] : [Number.NaN, Number.NaN];
    const chunk = {
      ...summary,
      ...this.stamps,
      partition,
      from,
      to,
      keyCount: keys.count,
      leading,
      firstTime,
      lastTime,
      isRising,
      hasStandIns,
      badClocks: { before, after: this.badClocks },
      falls,
      groupCount: groups.count,
      firsts,
      renewsState,
      origin: this.derived.originOf(partition, from),
    };
    const doubts: Unpacked = [doubt, !isPlain && doubt.some(Boolean) ? FAST : 0];
    const packed = pack({
      key: [this.key.subarray(0, length), keys.most],
      value: [this.value.subarray(0, length), values.length],
      ...this.ranksWithPrevious(keys.count, values.length),
      time,
      doubt: doubts,
      anyTime: own?.time ?? time,
      anyDoubt: own ? [own.doubt, FAST] : doubts,
      stamp: this.stamp.subarray(0, length),
      reason: [reason, summary.rejected > 0 ? 0xff : 0],
      position: this.position.subarray(0, length),
      part: [this.part.subarray(0, length), this.mostParts],
      values,
      upTo,
      keyBytes: [keys.bytes, 0xff],
      keyEnds: keys.ends,
      group: [this.group.subarray(0, length), groups.most],
      groupBytes: [groups.bytes, 0xff],
      groupEnds: groups.ends,
      isFirst: [isFirst, Math.min(firsts, 1)],
      state: [state, 0xff],
      ...Object.fromEntries(
        conditions.onRows.map((output, at) => [`where${output}`, [this.marks[at]!.subarray(0, length), 0xff]]),
      ),
      ...Object.assign(
        {},
        ...formulas.inputs.map((input, at) => inputSections(input, this.inputs[at]!.subarray(0, length))),
      ),
    });
    [this.length, this.from, this.mostParts, this.rejected] = [0, to, 0, 0];
    [this.keys, this.groups, this.values] = [new KeyTable(), new KeyTable(), new ValueCounts()];
    this.hasStrayKeys = false;
    this.stamps = { stamp: 0, onTimeStamp: 0 };
    return { chunk, ...packed };
  }

  /** Renumbers a column of ids, unless all in the table are those of accepted rows. `count` is how many those have. */
  private dictionaryOf(column: Int32Array, table: KeyTable, hasStrays = false, isKey = false) {
    const { reason, rejected } = this;
    const bytes = new ByteWriter();
    const ends: number[] = [];
    const list = (id: number) => {
      table.writeKey(id, bytes);
      return ends.push(bytes.size) - 1;
    };
    let count = table.size;
    let most = count - 1;
    if (rejected === 0 && !hasStrays) {
      for (let id = 0; id < count; id++) list(id);
    } else {
      const none = isKey ? table.idOfText('') : -1;
      const numberOf = new Int32Array(table.size).fill(-1);
      const { length } = column;
      for (let row = 0; row < length; row++)
        if (reason[row] === 0 && numberOf[column[row]!] === -1) numberOf[column[row]!] = list(column[row]!);
      count = ends.length;
      for (let row = 0; row < length; row++)
        if (numberOf[column[row]!] === -1 && column[row] !== none) numberOf[column[row]!] = list(column[row]!);
      for (let row = 0; row < length; row++)
        column[row] = column[row] === none && reason[row] !== 0 ? ends.length : numberOf[column[row]!]!;
      most = isKey && rejected > 0 ? ends.length : ends.length - 1;
    }
    return { count, most: Math.max(0, most), bytes: bytes.written(), ends: Float64Array.from(ends) };
  }

  private get clocked() {
    const { length, key, time, doubt, reason, stamp } = this;
    return { length, key, time, doubt, reason, stamp };
  }

  private findBadClocks(known: BadClock[]) {
    const { size } = this.keys;
    const found = findBadClocks(this.clocked, this.keys, known);
    this.hasStrayKeys ||= this.keys.size > size;
    return found;
  }

  /** Neither a rejected row's time nor a bad clock's must move a range. Gives the columns as they were, if any had one. */
  private setAsideTimes(ofBadClocks: Uint8Array | undefined) {
    const { length, reason, time, doubt } = this;
    if ((this.rejected === 0 && !ofBadClocks) || !this.hasTimeField) return undefined;
    let own: { time: Float64Array; doubt: Uint8Array } | undefined;
    for (let row = 0; row < length; row++) {
      if (!ofBadClocks?.[row] && (reason[row] === 0 || doubt[row] === UNREADABLE)) continue;
      own ??= { time: time.slice(0, length), doubt: doubt.slice(0, length) };
      doubt[row] = UNREADABLE;
    }
    if (own) fillMissingTimes(own.time, own.doubt);
    if (ofBadClocks) replaceTimes(this.clocked, ofBadClocks);
    return own;
  }

  private renumberValues() {
    const { length, value } = this;
    const { values, upTo, rankOf } = this.values.sorted();
    for (let row = 0; row < length; row++) value[row] = value[row] === NO_VALUE ? values.length : rankOf[value[row]!]!;
    return { values, upTo };
  }

  /** The `higher` and `lower` sections, which `SectionName` describes. */
  private ranksWithPrevious(keyCount: number, noValue: number): Record<'higher' | 'lower', Unpacked> {
    const { length, key, value, reason, higher, lower } = this;
    const last = new Int32Array(keyCount + 1).fill(noValue);
    for (let row = 0; row < length; row++) {
      const own = value[row]!;
      const before = last[reason[row] === 0 ? key[row]! : keyCount]!;
      // Without branches, which values in no order would defeat.
      const rise = (own - before) & ~((own - before) >> 31);
      higher[row] = before + rise;
      lower[row] = before + rise === noValue ? noValue : noValue - own + rise;
      if (reason[row] === 0) last[key[row]!] = own;
    }
    return { higher: [higher.subarray(0, length), noValue], lower: [lower.subarray(0, length), noValue] };
  }

  private isRising(): boolean {
    const { length, time, doubt, reason, stamp } = this;
    for (let row = 0, last = YEAR_MS, since = 0; row < length; row++) {
      if (reason[row] !== 0) continue;
      if ((doubt[row] !== NONE && doubt[row] !== FAST) || time[row]! < last) return false;
      if (time[row]! > last) since = stamp[row]!;
      else if (stamp[row]! - since >= LASTING_MS) return false;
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
}

/** Returns how many rows at the start have no time. They get the first that follows, so that the column packs well. */
function fillMissingTimes(time: Float64Array, doubt: Uint8Array): number {
  const { length } = time;
  let leading = 0;
  while (leading < length && doubt[leading] === UNREADABLE) leading++;
  time.fill(leading < length ? time[leading]! : 0, 0, leading);
  for (let row = leading; row < length; row++) if (doubt[row] === UNREADABLE) time[row] = time[row - 1]!;
  return leading;
}
