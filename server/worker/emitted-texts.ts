import type { ByteWriter } from '../base/bytes.ts';
import { ABSENT } from '../model/batch.ts';
import type { Records } from '../model/sink.ts';

/** Longer, and the pieces would outlive the young generation. */
const MOST_WAITING_LENGTH = 8192;
/** Until its text is written, a record's start counts down from here, which no range of bytes does. */
const WAITING = ABSENT - 1;

/** Encodes the texts of many records in one call, which costs far less than a call for each. */
export class EmittedTexts {
  private waiting = '';
  private first = 0;

  constructor(private readonly records: Records) {}

  begin(): void {
    this.waiting = '';
    this.first = this.records.length;
  }

  add(output: number, row: number, text: string): void {
    const start = this.waiting.length;
    this.waiting += text;
    this.records.add(output, row, WAITING - start, start + text.length);
  }

  get isFull(): boolean {
    return this.waiting.length > MOST_WAITING_LENGTH;
  }

  writeTo(data: ByteWriter): void {
    const { waiting } = this;
    const { length, start, end } = this.records;
    const base = data.size;
    data.writeText(waiting);
    const isAscii = data.size - base === waiting.length;
    if (!isAscii) data.size = base;
    for (let record = this.first; record < length; record++) {
      if (start[record]! > WAITING) continue;
      const from = WAITING - start[record]!;
      start[record] = isAscii ? base + from : data.size;
      if (!isAscii) data.writeText(waiting.slice(from, end[record]));
      end[record] = isAscii ? base + end[record]! : data.size;
    }
  }
}
