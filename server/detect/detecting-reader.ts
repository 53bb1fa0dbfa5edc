import { Backoff, untilAborted } from '../base/backoff.ts';
import type { Batch } from '../model/batch.ts';
import type { FieldReader, Reader } from '../model/source.ts';
import { rejectUnreadable } from '../read/limits.ts';
import { createReader } from '../read/reader.ts';
import type { Detection } from './propose.ts';

const NO_VALUE_YET = 'No value had been found in any message. Check read.value and read.format; the log says more';

function rejectAll(batch: Batch): void {
  const { length, start, end } = batch.messages;
  for (let message = 0; message < length; message++) {
    if (rejectUnreadable(batch, message)) continue;
    batch.reject(batch.addRow(message, start[message]!, end[message]!), 'malformed', NO_VALUE_YET);
  }
}

/** Reads a topic whose settings were not final at the start. Records in doubt wait, uncommitted, until they are. */
export class DetectingReader implements Reader {
  private reader: Reader | undefined;
  private settled = false;

  constructor(private readonly detect: () => Promise<Detection | undefined>) {}

  async read(batch: Batch, signal: AbortSignal = new AbortController().signal): Promise<void> {
    if (batch.messages.length === 0) return;
    if (!this.settled) {
      const detection = await this.detectWithoutDoubt(signal);
      this.reader = detection && (await createReader(detection.read));
      this.settled = detection?.settled ?? false;
    }
    if (this.reader) await this.reader.read(batch);
    else rejectAll(batch);
  }

  field(name: string | number): FieldReader {
    let owner: Reader | undefined;
    let read: FieldReader | undefined;
    return (batch, row) => {
      if (owner !== this.reader) [owner, read] = [this.reader, this.reader?.field(name)];
      return read?.(batch, row);
    };
  }

  private async detectWithoutDoubt(signal: AbortSignal): Promise<Detection | undefined> {
    for (const backoff = new Backoff(); ; await backoff.wait(signal)) {
      signal.throwIfAborted();
      const detection = await untilAborted(this.detect(), signal);
      if (!detection?.doubt) return detection;
    }
  }
}
