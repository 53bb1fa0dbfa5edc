import type { Stats } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { pause } from '../../base/backoff.ts';
import { Batch } from '../../model/batch.ts';
import type { Cursor, ReadOptions } from '../../model/source.ts';
import type { FileCursor } from './cursor.ts';
import { placesOf } from './mark.ts';
import { Pace } from './pace.ts';
import { RotatedFiles } from './rotation.ts';
import { CHUNK_BYTES, cutBefore, rowsBefore } from './rows.ts';
import { type FileText, versionOf } from './text.ts';
import { FileTracker, msUntilQuiet } from './tracker.ts';

const POLL_MS = 100;
const SHORTEST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;
const SMALLEST_PACED_CHUNK = 4096;

export interface FileSettings {
  file: string;
  follow?: boolean;
  speed?: number;
  /** The files that the pipeline writes, which are never taken for rotated ones. */
  sinks?: string[];
}

/** What a batch stopped at: its own size, a reading that is not due or not wanted, or the end of the file. */
type Stop = 'chunk' | 'held' | 'end';

/** One reading of a file, from a cursor on. */
export class FilePass {
  private readonly batch = new Batch();
  private readonly files: FileTracker;
  private readonly until: number;
  private readonly follows: boolean;
  private readonly pace: Pace | undefined;
  private readonly signal: AbortSignal;
  private chunkBytes = CHUNK_BYTES;
  private columns: string[] | undefined;

  constructor(
    text: FileText,
    cursor: Cursor,
    { file, follow = false, speed, sinks = [] }: FileSettings,
    private readonly read: ReadSettings,
    { until, delivery, signal }: ReadOptions,
    private readonly onHeader: (columns: string[]) => void,
  ) {
    this.until = until?.get(0) ?? Number.POSITIVE_INFINITY;
    this.follows = follow && !until;
    this.pace = speed && !until ? new Pace(speed) : undefined;
    this.signal = signal;
    const keeps = delivery ? 'checksum' : this.follows ? 'identity' : 'edges';
    const rotated = follow ? new RotatedFiles(file, sinks, read.encoding) : undefined;
    const places = placesOf(cursor);
    // A window may begin before the place that its mark was made at, and only the edges hold for any position.
    const { position, edges } = places[0];
    this.files = new FileTracker(
      file,
      text,
      until ? [{ position, edges }] : places,
      { read, mayGrow: follow, textsBefore: rotated?.textsBefore.bind(rotated), keeps, delivery, signal },
      this.follows ? rotated : undefined,
    );
  }

  async *batches(): AsyncGenerator<Batch, void> {
    const { batch, files, signal } = this;
    try {
      await files.locate(false);
      for (let isFirst = true; !signal.aborted; isFirst = false) {
        yield* this.lateBatches();
        const { current } = files;
        const { position } = current.place;
        const before = current.text.stat();
        const stop = await this.fill();
        if (files.isPlaced && !(await current.pass(batch))) {
          await files.locate(false);
          continue;
        }
        const moved = batch.next - position;
        if (moved > 0 || isFirst || files.unreported.gap) yield this.finish(current);

        if (batch.next >= this.until || (stop === 'end' && !this.follows)) return;
        if (this.pace) this.chunkBytes = Math.min(CHUNK_BYTES, Math.max(SMALLEST_PACED_CHUNK, moved * 2));
        if (this.pace && stop === 'held') await this.pause(this.pace.nextDueAt - performance.now());
        else if (stop === 'end') await this.waitForMore(before);
        else await setImmediate();
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      files.close();
    }
  }

  private async fill(): Promise<Stop> {
    const { batch, files, pace } = this;
    if (!files.isPlaced) {
      batch.clear();
      batch.next = batch.sourceEnd = files.current.place.position;
      return 'end';
    }
    if (files.current.place.position === 0) pace?.restart();
    const sawEnd = await files.current.fill(batch, this.chunkBytes);
    // A replay reads rows long before it passes them on.
    if (pace) batch.hasKnownFields = false;
    const allowed = pace?.admit(batch, performance.now()) ?? rowsBefore(batch, this.until);
    if (allowed === batch.length) return sawEnd ? 'end' : 'chunk';
    cutBefore(batch, allowed, this.read.time != null);
    return 'held';
  }

  /** Lines that were added to rotated files. They move the mark, and not the position. */
  private async *lateBatches(): AsyncGenerator<Batch, void> {
    const { batch, files } = this;
    for (const cursor of files.retired.toReversed()) {
      const { text } = cursor;
      await text.refresh();
      // A deleted file would keep its space while it is open, and a compressed one its memory.
      const isGone = msUntilQuiet(text) <= 0 && (text.isGzip || text.stat().nlink === 0);
      for (let sawEnd = false; !sawEnd && text.size() > cursor.place.position && !this.signal.aborted; ) {
        sawEnd = await cursor.fill(batch, CHUNK_BYTES, msUntilQuiet(text) <= 0);
        if (!(await cursor.pass(batch))) break;
        batch.next = batch.sourceEnd = files.current.place.position;
        batch.isOfRotated = true;
        if (batch.length > 0) yield this.finish(cursor);
        await setImmediate();
      }
      if (isGone || !cursor.fits()) files.forget(cursor);
    }
  }

  private finish({ rows: { columns }, text }: FileCursor): Batch {
    const { batch, files } = this;
    if (columns !== this.columns && columns.length > 0) this.onHeader(columns);
    this.columns = columns;
    Object.assign(batch, files.unreported, { mark: files.mark, writtenAt: text.stat().mtimeMs });
    files.unreported = {};
    return batch;
  }

  /** `before` is how the file stood before it was read to its end. */
  private async waitForMore(before: Stats): Promise<void> {
    const { files } = this;
    const { current } = files;
    const mustLook = () => (files.isAway || !files.isPlaced) && files.hasChanged;
    const hasLateLines = () => files.retired.some(({ text, place }) => text.size() > place.position);
    const isIdle = () => versionOf(current.text.stat()) === versionOf(before) && (!files.isPlaced || current.fits());
    if (!mustLook()) {
      do {
        await this.pause(POLL_MS);
        for (const { text } of files.retired) await text.refresh();
      } while (!this.signal.aborted && isIdle() && !mustLook() && !hasLateLines());
    }
    await current.text.refresh();
    const now = current.text.stat();
    const isOverwritten = now.size === before.size && now.mtimeMs !== before.mtimeMs;
    if (mustLook() || isOverwritten) await files.locate(files.isPlaced && now.size === before.size);
  }

  private async pause(ms: number): Promise<void> {
    await pause(Math.min(Math.max(ms, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS), this.signal);
  }
}
