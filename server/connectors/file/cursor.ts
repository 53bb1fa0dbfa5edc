import { crc32 } from 'node:zlib';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Batch } from '../../model/batch.ts';
import { extendSample, sampleBefore } from './edits.ts';
import type { TextsBefore } from './hours.ts';
import { edgesOf, fits, type Place } from './mark.ts';
import { FileRows } from './rows.ts';
import { checksumOf } from './scans.ts';
import type { FileText } from './text.ts';

export interface CursorOptions {
  read: ReadSettings;
  mayGrow: boolean;
  textsBefore?: TextsBefore;
  /** What a place holds beside its edges: nothing, enough to know the file again, or also a checksum. */
  keeps: 'edges' | 'identity' | 'checksum';
  signal: AbortSignal;
}

/** An open file, and how far it has been read. */
export class FileCursor {
  readonly rows: FileRows;
  /** It has been seen under the name of a rotated file. */
  wasRotated = false;
  private hasTop = false;

  constructor(
    public text: FileText,
    public place: Place,
    private readonly options: CursorOptions,
  ) {
    this.rows = new FileRows(options.read, options.mayGrow, options.textsBefore);
  }

  /** The quick check, which misses an edit far from both ends that keeps the length. */
  fits(text = this.text): boolean {
    return fits(text, this.place.edges) && this.place.position <= text.size();
  }

  /** Whether a text starts with all that was read. */
  async isIn(text: FileText): Promise<boolean> {
    const { position, checksum } = this.place;
    if (!this.fits(text)) return false;
    return checksum === undefined || checksum === (await checksumOf(text, 0, position, 0, this.options.signal));
  }

  /** Goes on in a text that holds the place, and works out what the place lacks. Closes nothing. */
  async use(text: FileText, place = this.place): Promise<void> {
    this.text = text;
    this.hasTop = false;
    const { read, keeps, signal } = this.options;
    const { position, edges, sample, checksum } = place;
    this.place = { position, edges };
    if (keeps === 'edges') return;
    this.place.inode = text.inode;
    this.place.modifiedMs = text.stat().mtimeMs;
    this.place.sample = sample ?? (await sampleBefore(text, position, read));
    if (keeps === 'checksum') this.place.checksum = checksum ?? (await checksumOf(text, 0, position, 0, signal));
  }

  /** Fills a batch from the place on, without moving. Tells whether it saw the end. */
  async fill(batch: Batch, chunkBytes?: number, isFinal?: boolean): Promise<boolean> {
    const { rows, text, place } = this;
    this.hasTop ||= await rows.readTop(text);
    if (this.hasTop) return rows.fill(batch, text, place.position, chunkBytes, isFinal);
    batch.clear();
    batch.next = batch.sourceEnd = place.position;
    return true;
  }

  /** Moves past a batch, unless the file has been rewritten meanwhile and the rows may be a mix. Tells whether it did. */
  async pass(batch: Batch): Promise<boolean> {
    const { text, place } = this;
    const next: Place = { ...place, position: batch.next, edges: edgesOf(text, batch.next) };
    if (place.sample) {
      next.sample = extendSample(place.sample, batch, batch.length, this.options.read);
      next.modifiedMs = text.stat().mtimeMs;
    }
    if (place.checksum !== undefined) next.checksum = await this.checksumAfter(batch, place.checksum);
    if (!this.fits()) return false;
    this.place = next;
    return true;
  }

  private checksumAfter({ messages, data, next }: Batch, checksum: number): number | Promise<number> {
    const { position } = this.place;
    // A batch lacks the header, and most of a row that is too large.
    const hasAll = messages.length > 0 && messages.position[0] === position && messages.end[0] === next - position;
    if (hasAll) return crc32(data.bytes.subarray(0, next - position), checksum);
    return checksumOf(this.text, position, next, checksum, this.options.signal);
  }
}
