import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { SourceConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read.ts';
import { Batch } from '../core/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../core/source.ts';
import { listedStocks, sensors, tradedStocks, type WriteReading } from './generator-readings.ts';

export type GeneratorConfig = Extract<SourceConfig, { generator: string }>;

export const GENERATOR_READ: Record<GeneratorConfig['generator'], ReadSettings> = {
  sensors: { format: 'csv', key: 1, time: 2, value: 3, unit: '°C' },
  stocks: { format: 'json', key: 'name', time: null, value: 'price' },
};

const DEFAULT_RATES = { sensors: 24, stocks: 12 };
const BATCH_READINGS = 8192;
const SHORTEST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 1000;
/** An endless generator starts this far in the past, so that there is something to preview and chart at once. */
const PAST = { ms: 3_600_000, readings: 500_000 };

/** One partition with one message for each step. The mark is the time of step 0, which fixes every later one. */
class GeneratorSource implements Source {
  private readonly rate: number;
  private readonly count: number;
  private readonly paced: boolean;
  private readonly write: WriteReading;
  private start: number;

  constructor(
    { generator, count, rate, seed = 1 }: GeneratorConfig,
    private readonly reader: Reader,
  ) {
    this.rate = rate ?? DEFAULT_RATES[generator];
    this.count = count ?? Number.POSITIVE_INFINITY;
    this.paced = count === undefined || rate !== undefined;
    const stocks = count === undefined ? tradedStocks : listedStocks;
    this.write = (generator === 'sensors' ? sensors : stocks)(seed);

    let pastMs = 0;
    if (count === undefined) pastMs = Math.min(PAST.ms, this.elapsedMsAt(PAST.readings));
    else if (!this.paced) pastMs = this.elapsedMsAt(count);
    this.start = Math.max(0, Date.now() - pastMs);
  }

  async extents(): Promise<Extent[]> {
    return [{ partition: 0, first: 0, end: this.end(), mark: String(this.start) }];
  }

  async before(_partition: number, cursor: Cursor, readings: number): Promise<number> {
    return Math.max(0, cursor.position - readings);
  }

  async *read(from: ReadonlyMap<number, Cursor>, { until, signal }: ReadOptions): AsyncGenerator<Batch, void> {
    const cursor = from.get(0);
    if (!cursor) return;
    if (cursor.mark) this.start = Number(cursor.mark);
    const stop = Math.min(this.count, until?.get(0) ?? Number.POSITIVE_INFINITY);
    const paced = this.paced && !until;
    const batch = new Batch();

    for (let step = cursor.position; step < stop && !signal.aborted; ) {
      const due = paced ? Math.min(stop, this.stepsDue()) : stop;
      if (step < due) {
        await this.fill(batch, step, Math.min(due, step + BATCH_READINGS));
        step = batch.next;
        yield batch;
      }
      if (step < due) await nextTurn();
      else if (step < stop) await this.waitFor(step, signal);
    }
  }

  async close(): Promise<void> {}

  private async fill(batch: Batch, from: number, to: number): Promise<void> {
    batch.clear();
    const { data, messages } = batch;
    for (let step = from; step < to; step++) {
      const elapsedMs = this.elapsedMsAt(step);
      const time = this.start + elapsedMs;
      const at = data.size;
      this.write(data, step, elapsedMs, time);
      messages.add(at, data.size, step, time);
    }
    batch.next = to;
    batch.sourceEnd = Math.max(to, this.end());
    batch.mark = String(this.start);
    await this.reader.read(batch);
  }

  private async waitFor(step: number, signal: AbortSignal): Promise<void> {
    const wait = this.start + this.elapsedMsAt(step) - Date.now();
    // The only way for it to fail is the signal, which the caller's loop looks at.
    await sleep(Math.min(LONGEST_WAIT_MS, Math.max(SHORTEST_WAIT_MS, wait)), undefined, { signal }).catch(() => {});
  }

  private end(): number {
    return Number.isFinite(this.count) ? this.count : this.stepsDue();
  }

  private elapsedMsAt(step: number): number {
    return Math.floor((step * 1000) / this.rate);
  }

  private stepsDue(): number {
    return Math.max(0, Math.floor(((Date.now() - this.start) * this.rate) / 1000) + 1);
  }
}

export const openGenerator = (source: GeneratorConfig, reader: Reader): Source => new GeneratorSource(source, reader);
