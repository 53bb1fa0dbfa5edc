import { setImmediate as nextTurn } from 'node:timers/promises';
import type { DemoAction } from '../../../shared/api.ts';
import type { GeneratorConfig } from '../../../shared/pipeline.ts';
import { HOUR_MS } from '../../../shared/time-units.ts';
import { pause } from '../../base/backoff.ts';
import { Batch } from '../../model/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../../model/source.ts';
import { plant } from './plant.ts';
import { BAD_RECORDS, listedStocks, sensors, tradedStocks, type WriteReading } from './readings.ts';
import { elapsedMsAt, Script, waveMsAt } from './script.ts';

const BATCH_READINGS = 8192;
/** One round of the sensors. */
const BACKFILL_BATCH_READINGS = 6;
const SHORTEST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 1000;
/** An endless generator starts this far in the past, so that there is something to preview and chart at once. */
const PAST_MS = { sensors: HOUR_MS, stocks: HOUR_MS, plant: 25 * HOUR_MS };
const MAX_PAST_READINGS = 500_000;

/** One partition with one message for each step. The mark is the script, which fixes every step. */
export class GeneratorSource implements Source {
  private readonly count: number;
  private readonly paced: boolean;
  private readonly write: WriteReading;
  private readonly actions: DemoAction[] = [];
  private script: Script;

  constructor(
    private readonly config: GeneratorConfig,
    private readonly reader: Reader,
    /** Whether the readings that are overdue at the start are shown at the times when they were due. */
    private backfills = false,
  ) {
    const { generator, count, rate, seed = 1 } = config;
    this.count = count ?? Number.POSITIVE_INFINITY;
    this.paced = count === undefined || rate !== undefined;

    const unstarted = new Script(config);
    let pastMs = 0;
    if (count === undefined) pastMs = Math.min(PAST_MS[generator], unstarted.elapsedMsAt(MAX_PAST_READINGS));
    else if (!this.paced) pastMs = unstarted.elapsedMsAt(count);
    this.script = new Script(config, String(Math.max(0, Date.now() - pastMs)));

    const steered = { sensors, stocks: count === undefined ? tradedStocks : listedStocks };
    this.write =
      generator === 'plant' ? plant(seed, pastMs) : steered[generator](seed, (time) => this.script.spikeAt(time));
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
      this.backfills &&= paced && step + BACKFILL_BATCH_READINGS <= due;
      if (step < due) {
        const size = this.backfills ? BACKFILL_BATCH_READINGS : BATCH_READINGS;
        await this.fill(batch, step, Math.min(due, step + size, this.script.steeredStepAfter(step)));
        if (this.backfills) batch.shownAt = batch.messages.timestamp[batch.messages.length - 1];
        step = batch.next;
        yield batch;
      }
      if (step < due) await nextTurn();
      else if (step < stop) await this.waitFor(step, signal);
    }
  }

  /** Steering adds to the mark, and leaves what came before as it was. */
  async holds(earlier: Cursor, now: Extent): Promise<boolean> {
    return now.mark.startsWith(`${earlier.mark};`);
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
      if (step === badStep) data.writeText(BAD_RECORDS[this.config.generator]!(time));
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
