import type { ReadSettings } from '../../../shared/read.ts';
import { ascii } from '../../base/ascii.ts';
import type { Batch } from '../../model/batch.ts';
import { cellKinds } from '../cells.ts';
import { factOrder } from '../facts.ts';
import { scanNumber } from '../numbers.ts';
import { PlainRows } from '../plain-rows.ts';
import { type Frame, MAX_LAYOUT_BYTES, NO_CELL, SEVERAL_CELLS } from './json-layout.ts';
import { LeafScanner } from './json-leaves.ts';

const { OPEN_BRACE, POINT, SPACE, skipWhitespace } = ascii;
const { NUMBER, TEXT } = cellKinds;
const { KEY, VALUE } = factOrder;

/**
 * Reads the messages that most JSON topics consist of, without noting cells: one record, laid out like an earlier one,
 * whose facts are plain numbers or plain strings. It stops at any other message, which `JsonReader` then reads in full.
 */
export class PlainJson {
  private readonly leaves = new LeafScanner();
  private readonly rows: PlainRows;

  static suits(read: ReadSettings): boolean {
    return PlainRows.suits(read) && read.rows === undefined && read.decimal !== ',';
  }

  constructor(read: ReadSettings) {
    this.rows = new PlainRows(read);
  }

  /** Returns the first message that it did not take. */
  read(batch: Batch, first: number, frames: Frame[]): number {
    const { leaves, rows } = this;
    const { bytes, view, size } = batch.data;
    const { start: starts, end: ends, length } = batch.messages;
    const last = frames.length - 1;
    // Stops the scan of a leaf that runs on past the last message; any other is stopped by the check of its end.
    bytes[size] = 0;
    for (let message = first; message < length; message++) {
      const end = ends[message]!;
      let at = starts[message]!;
      let value = Number.NaN;
      let keyStart = 0;
      let keyEnd = 0;
      let timeStart = 0;
      let timeEnd = 0;
      if (at < 0 || last < 0 || bytes[at] !== OPEN_BRACE || end - at > MAX_LAYOUT_BYTES) return message;
      for (let index = 0; ; index++) {
        const frame = frames[index]!;
        let start = at + frame.length;
        if (start > end || !frame.isAt(view, at)) return message;
        if (index === last) {
          at = start;
          break;
        }
        at = leaves.scan(bytes, view, start);
        if (at < 0) return message;
        const { cell } = frame;
        if (cell === NO_CELL) continue;
        if (cell === SEVERAL_CELLS) return message;
        let stop = at;
        if (leaves.kind === TEXT) {
          if (bytes[++start]! <= SPACE || bytes[--stop - 1]! <= SPACE) return message;
        } else if (leaves.kind !== NUMBER) return message;
        if (cell === VALUE) value = scanNumber(bytes, start, stop, POINT);
        else if (cell === KEY) {
          keyStart = start;
          keyEnd = stop;
        } else {
          timeStart = start;
          timeEnd = stop;
        }
      }
      if (skipWhitespace(bytes, at, end) !== end || Number.isNaN(value)) return message;
      rows.add(batch, message, starts[message]!, end, value, keyStart, keyEnd, timeStart, timeEnd);
    }
    return length;
  }
}
