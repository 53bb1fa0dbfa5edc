import { unwatchFile, watchFile } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Journal, JournalListener } from './journal.ts';
import { stateFolderError } from './stored.ts';

/** How often to look for lines from other processes. */
const POLL_MS = 250;

export class FileJournal implements Journal {
  private position = 0;
  /** A crash can leave half a line, which the next must not be joined to. */
  private endsInMidLine = false;
  private reading = Promise.resolve();
  private readonly poll = () => this.catchUp().catch((error) => this.listener.failed(error));

  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly listener: JournalListener,
  ) {
    watchFile(path, { interval: POLL_MS, persistent: false }, this.poll);
  }

  static async open(path: string, listener: JournalListener): Promise<FileJournal> {
    try {
      await mkdir(dirname(path), { recursive: true });
      return new FileJournal(path, await open(path, 'a+'), listener);
    } catch (error) {
      throw stateFolderError(dirname(path), error);
    }
  }

  async append(line: string): Promise<void> {
    await this.catchUp();
    try {
      // One write, so that lines from two processes cannot be mixed.
      const bytes = Buffer.from(`${this.endsInMidLine ? '\n' : ''}${line}\n`);
      const { bytesWritten } = await this.file.write(bytes);
      if (bytesWritten < bytes.length) throw Object.assign(new Error('a write was cut short'), { code: 'ENOSPC' });
      await this.file.datasync();
    } catch (error) {
      throw stateFolderError(dirname(this.path), error);
    }
    await this.catchUp();
  }

  catchUp(): Promise<void> {
    this.reading = this.reading.then(() => this.readNewLines());
    return this.reading;
  }

  async close(): Promise<void> {
    unwatchFile(this.path, this.poll);
    await this.reading.catch(() => {});
    await this.file.close();
  }

  private async readNewLines(): Promise<void> {
    const { size } = await this.file.stat();
    const bytes = Buffer.alloc(Math.max(0, size - this.position));
    await this.file.read(bytes, 0, bytes.length, this.position);
    const whole = bytes.lastIndexOf('\n') + 1;
    this.position += whole;
    this.endsInMidLine = whole < bytes.length;
    for (const line of bytes.toString('utf8', 0, whole).split('\n')) if (line) this.listener.line(line);
  }
}
