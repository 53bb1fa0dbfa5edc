import type { Batch } from '../core/batch.ts';
import { ABSENT } from '../core/messages.ts';
import type { FieldReader, Reader } from '../core/source.ts';
import type { Detection } from '../formats/detect.ts';
import { createReader } from '../formats/reader.ts';

const NO_VALUE_YET = 'No value had been found in any message. Check read.value and read.format; the log says more';

function rejectAll(batch: Batch): void {
  const { length, start, end } = batch.messages;
  for (let message = 0; message < length; message++) {
    const row = batch.addRow(message, start[message]!, end[message]!);
    if (start[message] === ABSENT) batch.reject(row, 'tombstone');
    else if (start[message] === end[message]) batch.reject(row, 'empty');
    else batch.reject(row, 'malformed', NO_VALUE_YET);
  }
}

/** Reads a topic that was empty, or nearly so, at the start: it detects again until there is enough to be sure. */
export class DetectingReader implements Reader {
  private reader: Reader | undefined;
  private settled = false;

  constructor(private readonly detect: () => Promise<Detection | undefined>) {}

  async read(batch: Batch): Promise<void> {
    if (batch.messages.length === 0) return;
    const detection = this.settled ? undefined : await this.detect();
    if (detection) [this.reader, this.settled] = [await createReader(detection.read), detection.settled];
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
}
