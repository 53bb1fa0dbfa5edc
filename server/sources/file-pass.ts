import { existsSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { ReadSettings } from '../../shared/read.ts';
import type { Gap } from '../../shared/status.ts';
import { pause } from '../core/backoff.ts';
import { Batch } from '../core/batch.ts';
import type { Cursor, ReadOptions } from '../core/source.ts';
import { rowsBefore } from './file-before.ts';
import { fits, markOf } from './file-mark.ts';
import { Pace } from './file-pace.ts';
import { CHUNK_BYTES, cutBefore, FileRows } from './file-rows.ts';
import { type FileText, openText } from './file-text.ts';

const POLL_MS = 100;
const SHORTEST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;
const SMALLEST_PACED_CHUNK = 4096;

export interface FileSettings {
  file: string;
  follow?: boolean;
  speed?: number;
}

/** What a batch stopped at: its own size, a reading that is not due or not wanted, or the end of the file. */
type Stop = 'chunk' | 'held' | 'end';

/** One reading of a file, from a cursor on. */
export class FilePass {
  private readonly batch = new Batch();
  private readonly rows: FileRows;
  private readonly until: number;
  private readonly follows: boolean;
  private readonly pace: Pace | undefined;
  private chunkBytes = CHUNK_BYTES;
  private hasTop = false;
  /** The file has been rotated away, so what it holds now is all of it. */
  private isRetired = false;
  private gap: Gap | undefined;

  constructor(
    private text: FileText,
    private cursor: Cursor,
    private readonly settings: FileSettings,
    private readonly read: ReadSettings,
    private readonly options: ReadOptions,
    private readonly onHeader: (columns: string[]) => void,
  ) {
    this.rows = new FileRows(read, settings.follow === true);
    this.until = options.until?.get(0) ?? Number.POSITIVE_INFINITY;
    this.follows = settings.follow === true && !options.until;
    this.pace = settings.speed && !options.until ? new Pace(settings.speed) : undefined;
  }

  async *batches(): AsyncGenerator<Batch, void> {
    const { batch } = this;
    try {
      for (let isFirst = true; !this.options.signal.aborted; isFirst = false) {
        const size = this.text.size();
        const stop = await this.fill();
        // Checked after reading, so that a file which is rewritten meanwhile gives no mixed rows.
        if (!fits(this.text, this.cursor.mark) || this.cursor.position > this.text.size()) {
          await this.startOver();
          continue;
        }
        const moved = batch.next - this.cursor.position;
        this.cursor = { position: batch.next, mark: batch.mark };
        batch.gap = this.gap;
        this.gap = undefined;
        if (moved > 0 || isFirst || batch.gap) yield batch;

        if (this.cursor.position >= this.until || (stop === 'end' && !this.follows)) return;
        if (this.pace) this.chunkBytes = Math.min(CHUNK_BYTES, Math.max(SMALLEST_PACED_CHUNK, moved * 2));
        if (this.pace && stop === 'held') await this.pause(this.pace.nextDueAt - performance.now());
        else if (stop === 'end') await this.waitForMore(size);
        else await setImmediate();
      }
    } finally {
      this.text.close();
    }
  }

  private async fill(): Promise<Stop> {
    const { batch, rows, text, until } = this;
    const { position } = this.cursor;
    if (!this.hasTop) {
      this.hasTop = await rows.readTop(text);
      if (this.hasTop) this.onHeader(rows.columns);
    }
    let stop: Stop = 'end';
    if (this.hasTop) {
      if (!(await rows.fill(batch, text, position, this.chunkBytes, this.isRetired))) stop = 'chunk';
      const allowed = this.pace?.admit(batch, performance.now()) ?? rowsBefore(batch, until);
      if (allowed < batch.length) {
        cutBefore(batch, allowed, this.read.time != null);
        stop = 'held';
      }
    } else {
      batch.clear();
      batch.next = batch.sourceEnd = position;
    }
    batch.mark = markOf(text, batch.next);
    return stop;
  }

  private async startOver(): Promise<void> {
    this.gap ??= { kind: 'reset', partition: 0, from: this.cursor.position, to: 0, at: Date.now() };
    this.cursor = { position: 0, mark: '' };
    this.pace?.restart();
    await this.reopen();
  }

  private async waitForMore(size: number): Promise<void> {
    const { text, cursor } = this;
    if (this.isRetired) return this.reopen();
    do await this.pause(POLL_MS);
    while (!this.options.signal.aborted && text.size() === size && !text.isStale() && fits(text, cursor.mark));

    if (text.size() === size && text.isStale()) {
      const successor = await openText(this.settings.file, this.read.encoding);
      this.isRetired = !fits(successor, markOf(text, size));
      if (this.isRetired) successor.close();
      else this.use(successor);
    } else if (size === 0 && !text.isStale()) {
      // The first bytes tell the encoding.
      await this.reopen();
    }
  }

  private async reopen(): Promise<void> {
    const { file } = this.settings;
    this.use(existsSync(file) ? await openText(file, this.read.encoding) : this.text);
  }

  private use(text: FileText): void {
    if (text !== this.text) this.text.close();
    this.text = text;
    this.hasTop = this.isRetired = false;
  }

  private async pause(ms: number): Promise<void> {
    const bounded = Math.min(Math.max(ms, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    await pause(bounded, this.options.signal);
  }
}
