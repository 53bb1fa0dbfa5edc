import { grown } from './columns.ts';

/** As the start of a range: the part is null, which is not the same as empty. */
export const ABSENT = -1;

const FIRST_CAPACITY = 256;

/** Where the messages of a batch lie in its bytes. A Kafka record is one message, and so is a chunk of a file. */
export class Messages {
  length = 0;
  /** The value; `ABSENT` for a tombstone. */
  start = new Int32Array(FIRST_CAPACITY);
  end = new Int32Array(FIRST_CAPACITY);
  /** The Kafka key, or `ABSENT`. */
  keyStart = new Int32Array(FIRST_CAPACITY);
  keyEnd = new Int32Array(FIRST_CAPACITY);
  /** A Kafka record's key, value and headers as Kafka lays them out; `ABSENT` for other sources. */
  recordStart = new Int32Array(FIRST_CAPACITY);
  recordEnd = new Int32Array(FIRST_CAPACITY);
  position = new Float64Array(FIRST_CAPACITY);
  /** The source's own stamp in epoch milliseconds, or NaN. */
  timestamp = new Float64Array(FIRST_CAPACITY);

  /** Adds a message that has only a value, and returns its index. */
  add(start: number, end: number, position: number, timestamp: number): number {
    if (this.length === this.start.length) this.grow();
    const message = this.length++;
    this.start[message] = start;
    this.end[message] = end;
    this.keyStart[message] = ABSENT;
    this.recordStart[message] = ABSENT;
    this.position[message] = position;
    this.timestamp[message] = timestamp;
    return message;
  }

  private grow(): void {
    const capacity = this.length * 2;
    this.start = grown(this.start, capacity);
    this.end = grown(this.end, capacity);
    this.keyStart = grown(this.keyStart, capacity);
    this.keyEnd = grown(this.keyEnd, capacity);
    this.recordStart = grown(this.recordStart, capacity);
    this.recordEnd = grown(this.recordEnd, capacity);
    this.position = grown(this.position, capacity);
    this.timestamp = grown(this.timestamp, capacity);
  }
}
