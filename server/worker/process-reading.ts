import { ascii } from '../base/ascii.ts';
import type { Batch } from '../model/batch.ts';
import type { Reading } from '../model/process-api.ts';
import type { FieldReader, Reader } from '../model/source.ts';
import { LastRow } from '../read/fields.ts';

const { isAscii } = ascii;

/** Its fields are private to the language, so that spreading or printing a reading shows key, time and value alone. */
class RowReading implements Reading {
  readonly #readings: Readings;
  readonly #batch: Batch;
  readonly #row: number;
  readonly key: string;
  readonly time: number;
  readonly value: number;

  constructor(readings: Readings, batch: Batch, row: number) {
    this.#readings = readings;
    this.#batch = batch;
    this.#row = row;
    this.key = readings.textOf(batch, batch.keyStart[row]!, batch.keyEnd[row]!);
    this.time = batch.timeOf(row);
    this.value = batch.value[row]!;
  }

  get timeText(): string {
    const batch = this.#batch;
    return this.#readings.textOf(batch, batch.timeStart[this.#row]!, batch.timeEnd[this.#row]!);
  }

  get text(): string {
    const batch = this.#batch;
    return this.#readings.textOf(batch, batch.start[this.#row]!, batch.end[this.#row]!);
  }

  field(name: string | number): unknown {
    return this.#readings.fieldReader(name)(this.#batch, this.#row);
  }
}

/** Makes rows into the readings that a process function sees. */
export class Readings {
  private readonly lastBatch = new LastRow();
  /** The batch's bytes, one character for each. */
  private characters = '';
  private readonly fields = new Map<string | number, FieldReader>();

  constructor(private readonly reader: Reader) {}

  at(batch: Batch, row: number): Reading {
    // Always row 0, so that only another batch or filling counts as a move.
    if (this.lastBatch.moveTo(batch, 0)) this.characters = batch.data.written().toString('latin1');
    return new RowReading(this, batch, row);
  }

  /** Cutting a string is much cheaper than a call that decodes a few bytes. */
  textOf({ data: { bytes } }: Batch, start: number, end: number): string {
    return isAscii(bytes, start, end) ? this.characters.slice(start, end) : bytes.toString('utf8', start, end);
  }

  fieldReader(name: string | number): FieldReader {
    if (!this.fields.has(name)) this.fields.set(name, this.reader.field(name));
    return this.fields.get(name)!;
  }
}
