import type { Field } from '../../shared/read-settings.ts';
import type { Batch } from '../model/batch.ts';
import type { FieldReader, Reader } from '../model/source.ts';
import { rejectUnreadable } from './limits.ts';

/** A format of text, whose records may come in messages or in the chunks of a file. */
export abstract class TextReader implements Reader {
  /** Rises with each record that may have a field which none before had. NaN where a format cannot tell. */
  get newNames(): number {
    return Number.NaN;
  }

  read(batch: Batch): void {
    const { messages } = batch;
    const { newNames } = this;
    for (let message = 0; message < messages.length; message++) {
      message = this.readPlainMessages(batch, message);
      if (message === messages.length || rejectUnreadable(batch, message)) continue;
      const start = messages.start[message]!;
      const end = messages.end[message]!;
      const row = batch.length;
      const whole = this.readMessage(batch, message, start, end);
      if (batch.length === row) {
        batch.reject(batch.addRow(message, start, end), 'empty');
      } else if (whole && batch.length === row + 1) {
        batch.start[row] = start;
        batch.end[row] = end;
      }
    }
    batch.hasKnownFields = newNames === this.newNames;
  }

  /** Lets a format take a run of messages in one pass. Returns the first that it left. */
  protected abstract readPlainMessages(batch: Batch, first: number): number;

  /** Adds the rows of a message. Returns false if they were taken out of something larger, such as an array. */
  protected abstract readMessage(batch: Batch, message: number, start: number, end: number): boolean;

  /**
   * Adds the rows of a batch whose first message is a chunk of a file that begins between two records. Returns where
   * in the data it stopped: before a record that may go on in the next chunk, unless this is the `last`.
   */
  abstract readChunk(batch: Batch, last: boolean): number;

  abstract field(name: Field): FieldReader;
}
