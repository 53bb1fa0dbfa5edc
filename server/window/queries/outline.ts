// The few readings of a piece that can show in a chart whose columns are wider than its blocks.
import { REJECTED } from '../../model/batch.ts';
import type { Columns } from '../rows.ts';

/** So many of the last readings tell each line's pace. */
const PACED_ROWS = 256;
const NONE = -1;
/** Of one line's band in a block: the rows with the first and last time, and with the least and greatest value. */
const KEPT = 4;

export type Points = Pick<Columns, 'length' | 'ownKey' | 'band' | 'time' | 'value'>;

/** What a chart needs of any piece. Lines are numbered as the chunk's keys, or there is one for all. */
export interface PieceStats {
  counts: Int32Array;
  /** Of the lines that have readings among the last. */
  paces: [line: number, times: Float64Array][];
  /** The time of the first reading that each revision routed. */
  judged: { revision: number; time: number }[];
}

export interface Outline extends PieceStats {
  points: Points;
  /** The earliest and the latest time of each block. */
  spans: Float64Array;
}

export function pacesOf({ length, ownKey, band, time }: Columns, lines: number, hasKeys: boolean): PieceStats['paces'] {
  const paces = new Map<number, number[]>();
  for (let row = Math.max(0, length - PACED_ROWS * Math.min(lines, 8)); row < length; row++) {
    if (band[row] === REJECTED) continue;
    const line = hasKeys ? ownKey[row]! : 0;
    if (!paces.has(line)) paces.set(line, []);
    paces.get(line)!.push(time[row]!);
  }
  return Array.from(paces, ([line, times]) => [line, Float64Array.from(times)]);
}

function keepExtremes(
  columns: Columns,
  start: number,
  end: number,
  bandCount: number,
  hasKeys: boolean,
  kept: Int32Array,
) {
  const { ownKey, band, time, value } = columns;
  for (let row = start; row < end; row++) {
    if (Number.isNaN(value[row])) continue;
    const at = ((hasKeys ? ownKey[row]! : 0) * bandCount + band[row]!) * KEPT;
    if (kept[at] === NONE) kept.fill(row, at, at + KEPT);
    if (time[row]! < time[kept[at]!]!) kept[at] = row;
    if (time[row]! >= time[kept[at + 1]!]!) kept[at + 1] = row;
    if (value[row]! < value[kept[at + 2]!]!) kept[at + 2] = row;
    if (value[row]! > value[kept[at + 3]!]!) kept[at + 3] = row;
  }
}

export function outlineOf(columns: Columns, blockRows: number, lines: number, bandCount: number, hasKeys: boolean) {
  const { length, ownKey, band, time, value } = columns;
  const spans = new Float64Array(Math.ceil(length / blockRows) * 2);
  const kept = new Int32Array(lines * bandCount * KEPT);
  const rows: number[] = [];
  for (let start = 0, block = 0; start < length; start += blockRows, block++) {
    keepExtremes(columns, start, Math.min(length, start + blockRows), bandCount, hasKeys, kept.fill(NONE));
    const own = kept.filter((row) => row !== NONE);
    const times = Array.from(own, (row) => time[row]!);
    spans.set([Math.min(...times), Math.max(...times)], block * 2);
    rows.push(...own);
  }
  const points: Points = {
    length: rows.length,
    ownKey: Int32Array.from(hasKeys ? rows : [], (row) => ownKey[row]!),
    band: Uint8Array.from(rows, (row) => band[row]!),
    time: Float64Array.from(rows, (row) => time[row]!),
    value: Float64Array.from(rows, (row) => value[row]!),
  };
  return { points, spans };
}
