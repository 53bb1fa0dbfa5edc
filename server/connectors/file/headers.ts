// Which header is in force where, in a CSV file that repeats its header with the columns in other places.

import { setImmediate } from 'node:timers/promises';
import { ByteWriter } from '../../base/bytes.ts';
import { edgesOf, fits } from './mark.ts';
import { FileText, type Text } from './text.ts';

const SEARCH_BYTES = 1024 * 1024;

export interface Header {
  /** Where the rows under it begin. */
  from: number;
  columns: string[];
  /** As it stands in the file, without its line ending. */
  line: Buffer;
}

/** How far a file is known to have only its top header. Each window reads the file anew, and would search it again. */
let searched: { id: string; until: number; edges: ReturnType<typeof edgesOf> } | undefined;

export class Headers {
  private readonly all: Header[];
  /** Every header before this position is listed. It lies between two records, unless only `top` is. */
  known: number;

  constructor(
    top: Header,
    /** Every repeat of the header has one of these. Without them, none is ever recognised. */
    private readonly markers: Buffer[],
  ) {
    this.all = [top];
    this.known = markers.length > 0 ? top.from : Number.POSITIVE_INFINITY;
  }

  at(position: number): Header {
    return this.all.findLast(({ from }) => from <= position) ?? this.all[0]!;
  }

  /** Notes that rows were read from a known position up to `next`, and the header that ended them, if one did. */
  pass(next: number, header?: Header): void {
    if (header && header.from > this.all.at(-1)!.from) this.all.push(header);
    this.known = Math.max(this.known, next);
  }

  /**
   * Finds the headers before a position that reading jumps to. Only reading tells a header from a line inside a quoted
   * cell, so where a quick search meets a marker, `read` is called until it has passed all rows on the way.
   */
  async catchUp(text: Text, position: number, read: (from: number) => Promise<boolean>): Promise<void> {
    const file = text instanceof FileText ? text : undefined;
    const id = `${file?.inode} ${this.all[0]!.from} ${this.markers}`;
    const until = file && searched?.id === id && fits(file, searched.edges) ? searched.until : 0;
    if (await this.hasMarker(text, Math.max(this.known, until), position)) {
      while (this.known < position && !(await read(this.known))) await setImmediate();
    }
    this.pass(position);
    if (file && this.all.length === 1 && position > until && position <= file.size())
      searched = { id, until: position, edges: edgesOf(file, position) };
  }

  private async hasMarker(text: Text, from: number, until: number): Promise<boolean> {
    const overlap = Math.max(...this.markers.map(({ length }) => length));
    const chunk = new ByteWriter();
    for (let at = from; at < until; at += SEARCH_BYTES) {
      chunk.size = 0;
      await text.append(chunk, at, Math.min(SEARCH_BYTES + overlap, until - at));
      if (this.markers.some((marker) => chunk.written().includes(marker))) return true;
      await setImmediate();
    }
    return false;
  }
}
