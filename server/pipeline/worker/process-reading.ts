import type { Batch } from '../../core/batch.ts';
import { KeyTable } from '../../core/key-table.ts';
import type { Reading } from '../../core/process-api.ts';
import type { FieldReader, Reader } from '../../core/source.ts';

const MOST_KEPT_KEY_BYTES = 8 << 20;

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
    this.key = readings.keyOf(batch, row);
    this.time = batch.timeOf(row);
    this.value = batch.value[row]!;
  }

  get timeText(): string {
    const { data, timeStart, timeEnd } = this.#batch;
    return data.bytes.toString('utf8', timeStart[this.#row], timeEnd[this.#row]);
  }

  get text(): string {
    const { data, start, end } = this.#batch;
    return data.bytes.toString('utf8', start[this.#row], end[this.#row]);
  }

  field(name: string | number): unknown {
    return this.#readings.fieldReader(name)(this.#batch, this.#row);
  }
}

/** Makes rows into the readings that a process function sees. */
export class Readings {
  private keys = new KeyTable();
  private keyTexts: string[] = [];
  private readonly fields = new Map<string | number, FieldReader>();

  constructor(private readonly reader: Reader) {}

  at(batch: Batch, row: number): Reading {
    return new RowReading(this, batch, row);
  }

  /** Keys repeat, and looking one up is cheaper than decoding it again. */
  keyOf(batch: Batch, row: number): string {
    const id = this.keys.idOf(batch.data, batch.keyStart[row]!, batch.keyEnd[row]!);
    if (id < this.keyTexts.length) return this.keyTexts[id]!;
    const key = batch.keyOf(row);
    this.keyTexts.push(key);
    if (this.keys.byteLength > MOST_KEPT_KEY_BYTES) {
      this.keys = new KeyTable();
      this.keyTexts = [];
    }
    return key;
  }

  fieldReader(name: string | number): FieldReader {
    if (!this.fields.has(name)) this.fields.set(name, this.reader.field(name));
    return this.fields.get(name)!;
  }
}
