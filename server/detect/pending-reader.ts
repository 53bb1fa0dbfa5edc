import { EventEmitter, once } from 'node:events';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';
import { Formulas } from '../model/formulas.ts';
import type { FieldReader, Reader } from '../model/source.ts';
import { rejectUnreadable } from '../read/limits.ts';
import { createReader } from '../read/reader.ts';

const NO_VALUE_YET = 'No value had been found in any message. Check read.value and read.format; the log says more';

function rejectAll(batch: Batch): void {
  const { length, start, end } = batch.messages;
  for (let message = 0; message < length; message++) {
    if (rejectUnreadable(batch, message)) continue;
    batch.reject(batch.addRow(message, start[message]!, end[message]!), 'malformed', NO_VALUE_YET);
  }
}

/** What the main thread tells workers of how to read. */
export interface ReadPermit {
  /** Undefined while no message is a reading. */
  read?: ReadSettings;
  /** Until the settings are final: by partition, the position up to which they hold. */
  ends?: number[];
  /** The value was taken only for being the only number, so later records may show a better one. */
  isValueGuessed?: boolean;
  /** The pipeline depends on a key or a time that later records may still contradict. */
  needsGuessTest?: boolean;
  /** The pipeline depends on times. */
  needsTime?: boolean;
}

/** Reads a topic whose settings were not final at the start. Records wait, uncommitted, until a permit covers them. */
export class PendingReader implements Reader {
  private readonly permits = new EventEmitter();
  private current: { read: ReadSettings | undefined; reader: Reader | undefined } | undefined;

  constructor(
    public permit: ReadPermit = { ends: [] },
    private readonly formulas = new Formulas({ read: {} }),
  ) {}

  use(permit: ReadPermit): void {
    this.permit = permit;
    this.permits.emit('permit');
  }

  async read(batch: Batch, signal?: AbortSignal): Promise<void> {
    const { messages, partition } = batch;
    if (messages.length === 0) return;
    const last = messages.position[messages.length - 1]!;
    while (this.permit.ends && last >= (this.permit.ends[partition] ?? 0))
      await once(this.permits, 'permit', { signal });
    const { read } = this.permit;
    if (!this.current || this.current.read !== read)
      this.current = { read, reader: read && (await createReader(this.formulas.forReader(read))) };
    if (this.current.reader) await this.current.reader.read(batch);
    else rejectAll(batch);
  }

  field(name: string | number): FieldReader {
    let owner: Reader | undefined;
    let read: FieldReader | undefined;
    return (batch, row) => {
      if (owner !== this.current?.reader) [owner, read] = [this.current?.reader, this.current?.reader?.field(name)];
      return read?.(batch, row);
    };
  }
}
