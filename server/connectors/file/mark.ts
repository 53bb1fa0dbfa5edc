import { ByteWriter } from '../../base/bytes.ts';
import { shortDigest } from '../../base/digest.ts';
import type { Cursor } from '../../model/source.ts';
import type { FileText } from './text.ts';

const EDGE_BYTES = 2048;

/** What tells the rows that were read from others, wherever in a file they lie. */
export interface RowSample {
  /** The first time or, of readings without times, the first few values. */
  head: number[];
  /** Checksums of the last few rows. */
  tail: number[];
  /** The times of the last few readings. */
  times?: number[];
}

/** How far one file has been read. A mark from `extents`, or one stored in format 1, has only the edges. */
export interface Place {
  position: number;
  /** See `edgesOf`. They may reach past the position. */
  edges: string;
  inode?: number;
  modifiedMs?: number;
  /** The CRC-32 of all bytes before the position. */
  checksum?: number;
  sample?: RowSample;
}

/** The file being read, and then rotated ones to which a writer may still add lines. */
export type Places = [Place, ...Place[]];

export const markOf = (places: Places): string => JSON.stringify(places);

export function placesOf({ position, mark }: Cursor): Places {
  const [place, ...rotated]: Places = mark.startsWith('[') ? JSON.parse(mark) : [{ edges: mark }];
  return [{ ...place, position }, ...rotated];
}

const bytes = new ByteWriter();

/** Stands for the first `length` bytes of a file, by how they begin and end. It is cheap enough for every batch. */
export function edgesOf(text: FileText, length: number): string {
  const edge = Math.min(EDGE_BYTES, length);
  bytes.size = 0;
  text.append(bytes, 0, edge);
  text.append(bytes, length - edge, edge);
  return `${length}:${shortDigest(bytes.written(), 16)}`;
}

export const lengthOf = (edges: string): number => Number.parseInt(edges, 10) || 0;

/** Whether the file still starts with what the edges were made from. Empty edges fit every file. */
export const fits = (text: FileText, edges: string): boolean =>
  edges === '' || edgesOf(text, lengthOf(edges)) === edges;
