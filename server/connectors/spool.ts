import { ByteWriter } from '../base/byte-writer.ts';

/** With more than this waiting, the source is held back. */
const MOST_WAITING_BYTES = 4 << 20;

/** Fills one buffer while another is being sent, so that the worker does not wait for each write. */
export class Spool {
  /** Append here, then call `send`. Another buffer takes its place whenever a write begins. */
  filling = new ByteWriter();
  private spare = new ByteWriter();
  private bytesTaken = 0;
  private isWriteQueued = false;
  /** The last write that was queued. After a failure it stays rejected, and nothing more is written. */
  private lastWrite = Promise.resolve();

  constructor(private readonly writeAll: (bytes: Buffer) => Promise<void>) {}

  /** All that was ever appended. */
  get size(): number {
    return this.bytesTaken + this.filling.size;
  }

  send(): void {
    if (this.isWriteQueued || this.filling.size === 0) return;
    this.isWriteQueued = true;
    this.lastWrite = this.lastWrite.then(() => this.writeFilled());
    // The failure is reported by `ready` and `sent`.
    this.lastWrite.catch(() => {});
  }

  async ready(): Promise<void> {
    if (this.filling.size > MOST_WAITING_BYTES) await this.lastWrite;
  }

  /** Resolves once all that was sent before the call is written. */
  sent(): Promise<void> {
    return this.lastWrite;
  }

  private writeFilled(): Promise<void> {
    const filled = this.filling;
    this.filling = this.spare;
    this.filling.size = 0;
    this.spare = filled;
    this.bytesTaken += filled.size;
    this.isWriteQueued = false;
    return this.writeAll(filled.written());
  }
}
