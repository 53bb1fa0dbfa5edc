import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DemoAction } from '../../shared/api.ts';
import type { GeneratorConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read.ts';
import { pause } from '../core/backoff.ts';
import { Batch } from '../core/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../core/source.ts';
import { BAD_RECORDS, listedStocks, sensors, tradedStocks, type WriteReading } from './generator-readings.ts';
import { elapsedMsAt, Script, waveMsAt } from './generator-script.ts';

export const GENERATOR_READ: Record<GeneratorConfig['generator'], ReadSettings> = {
  sensors: { format: 'csv', key: 1, time: 2, value: 3, unit: '°C' },
  stocks: { format: 'json', key: 'name', time: null, value: 'price' },
};

const BATCH_READINGS = 8192;
const SHORTEST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 1000;
/** An endless generator starts this far in the past, so that there is something to preview and chart at once. */
const PAST = { ms: 3_600_000, readings: 500_000 };

/** One partition with one message for each step. The mark is the script, which fixes every step. */
class GeneratorSource implements Source {
  private readonly count: number;
  private readonly paced: boolean;
  private readonly write: WriteReading;
  private readonly actions: DemoAction[] = [];
  private script: Script;

  constructor(
    private readonly config: GeneratorConfig,
    private readonly reader: Reader,
  ) {
    const { generator, count, rate, seed = 1 } = config;
    this.count = count ?? Number.POSITIVE_INFINITY;
    this.paced = count === undefined || rate !== undefined;
    const stocks = count === undefined ? tradedStocks : listedStocks;
    this.write = (generator === 'sensors' ? sensors : stocks)(seed, (time) => this.script.spikeAt(time));

    const unstarted = new Script(config);
    let pastMs = 0;
    if (count === undefined) pastMs = Math.min(PAST.ms, unstarted.elapsedMsAt(PAST.readings));
    else if (!this.paced) pastMs = unstarted.elapsedMsAt(count);
    this.script = new Script(config, String(Math.max(0, Date.now() - pastMs)));
  }

  async extents(): Promise<Extent[]> {
    return [{ partition: 0, first: 0, end: this.end(), mark: this.script.mark }];
  }

  async before(_partition: number, cursor: Cursor, readings: number): Promise<number> {
    return Math.max(0, cursor.position - readings);
  }

  async *read(from: ReadonlyMap<number, Cursor>, { until, signal }: ReadOptions): AsyncGenerator<Batch, void> {
    const cursor = from.get(0);
    if (!cursor) return;
    if (cursor.mark) this.script = new Script(this.config, cursor.mark);
    const stop = Math.min(this.count, until?.get(0) ?? Number.POSITIVE_INFINITY);
    const paced = this.paced && !until;
    const batch = new Batch();

    for (let step = cursor.position; step < stop && !signal.aborted; ) {
      if (paced) for (const action of this.actions.splice(0)) this.script.steer(step, action);
      const due = paced ? Math.min(stop, this.script.stepsDue(Date.now())) : stop;
      if (step < due) {
        await this.fill(batch, step, Math.min(due, step + BATCH_READINGS, this.script.steeredStepAfter(step)));
        step = batch.next;
        yield batch;
      }
      if (step < due) await nextTurn();
      else if (step < stop) await this.waitFor(step, signal);
    }
  }

  steer(action: DemoAction): void {
    this.actions.push(action);
  }

  async close(): Promise<void> {}

  /** Of these steps only the first may have been steered. */
  private async fill(batch: Batch, from: number, to: number): Promise<void> {
    batch.clear();
    const { data, messages } = batch;
    const { script } = this;
    const pace = script.paceAt(from);
    const badStep = script.isBad(from) ? from : -1;
    for (let step = from; step < to; step++) {
      const time = script.start + elapsedMsAt(pace, step);
      const at = data.size;
      if (step === badStep) data.writeText(BAD_RECORDS[this.config.generator](time));
      else this.write(data, step, waveMsAt(pace, step), time);
      messages.add(at, data.size, step, time);
    }
    batch.next = to;
    batch.sourceEnd = Math.max(to, this.end());
    batch.mark = script.mark;
    await this.reader.read(batch);
  }

  private async waitFor(step: number, signal: AbortSignal): Promise<void> {
    const wait = this.script.start + this.script.elapsedMsAt(step) - Date.now();
    await pause(Math.min(LONGEST_WAIT_MS, Math.max(SHORTEST_WAIT_MS, wait)), signal);
  }

  private end(): number {
    return Number.isFinite(this.count) ? this.count : this.script.stepsDue(Date.now());
  }
}

export const openGenerator = (source: GeneratorConfig, reader: Reader): Source => new GeneratorSource(source, reader);
