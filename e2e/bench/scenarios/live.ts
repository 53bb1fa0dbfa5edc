import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import type { Rig } from '../../support/rig.ts';
import type { Bench, Scenario } from '../bench.ts';
import { busyPercent, firstPaint, withPage } from '../browser.ts';
import { emptyInput, type Input, produce } from '../inputs.ts';
import { audit, createOutputs } from '../outputs.ts';
import { atMost, type Row } from '../report.ts';
import { type Run, repeat } from '../rounds.ts';
import { startSplit, untilCommitted, untilRunning } from '../sidestream.ts';
import { p95 } from '../statistics.ts';

const LIVE_SECONDS = 15;
/** The producer is a JVM that has just started, and takes the cores until it is warm. */
const WARM_UP_SHARE = 1 / 3;
const HOUR_OF_READINGS = 3600 * 100;
const HOUR_MEASURED_SECONDS = 15;

interface Stream {
  rate: number;
  keys?: number;
  seconds: number;
  /** Only the end of the stream counts. */
  measuredSeconds: number;
  timesDrawing: boolean;
}

/**
 * Milliseconds from the producer's stamp on each record to the paint that covers it. A busy chart draws an envelope,
 * so the Nth record produced counts as drawn with the first paint after the page has been sent N readings.
 */
async function drawingDelays(rig: Rig, page: Page, { topic }: Input): Promise<number[]> {
  const stamps = await rig.kcat(['-C', '-t', topic, '-e', '-q', '-f', '%T\n']);
  const produced = Float64Array.from(stamps.trim().split('\n'), Number).sort();
  const paints = await page.evaluate(() => probe.paints);
  let paint = 0;
  return Array.from(produced, (at, earlier) => {
    while (paints[paint]!.readings <= earlier) paint++;
    return paints[paint]!.at - at;
  });
}

/** Kafka to Kafka at a steady rate, with the page open from the start. */
function watch(bench: Bench, stream: Stream): Run<Record<string, number>> {
  const { rate, keys, seconds, measuredSeconds, timesDrawing } = stream;
  return (rig, isFirst) =>
    withPage(async (page) => {
      const input = await emptyInput(rig, { count: Math.ceil(rate * seconds), ...(keys && { keys }) });
      const outputs = await createOutputs(rig, input);
      const instance = await startSplit(bench, rig, input, outputs);
      await untilRunning(instance);
      await page.goto(instance.url);
      await page.getByRole('region', { name: 'high', exact: true }).waitFor();

      const producing = produce(rig, input, rate);
      const measuring = async () => {
        await firstPaint(page);
        const began = performance.now();
        await sleep((seconds - measuredSeconds) * 1000);
        const busy = await busyPercent(page, () => sleep(measuredSeconds * 1000));
        await producing;
        return { busy, producedRate: input.count / ((performance.now() - began) / 1000) };
      };
      const [figures] = await Promise.all([measuring(), producing]);

      await untilCommitted(instance, input);
      await page.waitForFunction((count) => probe.paints.at(-1)?.readings === count, input.count);
      const delays = timesDrawing && (await drawingDelays(rig, page, input));
      await instance.stop();
      if (isFirst) await audit(rig, input, outputs);
      return { ...figures, ...(delays && { drawnMs: p95(delays.slice(-Math.ceil(rate * measuredSeconds))) }) };
    });
}

const busyRow = (when: string, ours: number): Row => ({
  measure: `Browser main thread busy ${when}`,
  unit: '%',
  ours,
  target: atMost(15, 5),
});

export function live(rate: number, { timesDrawing, keys }: Pick<Stream, 'timesDrawing' | 'keys'>): Scenario {
  return async (bench) => {
    const seconds = bench.scaled(LIVE_SECONDS);
    const stream = { rate, keys, seconds, measuredSeconds: seconds * (1 - WARM_UP_SHARE), timesDrawing };
    const { busy, drawnMs } = await repeat(bench, watch(bench, stream));
    const when = `at ${rate.toLocaleString('en')} records/s${keys ? ` of ${keys.toLocaleString('en')} keys` : ''}`;
    const drawn = { measure: `Produced to drawn ${when}, p95`, unit: 'ms', ours: drawnMs!, target: atMost(150, 100) };
    return [...(timesDrawing ? [drawn] : []), busyRow(when, busy!)];
  };
}

/** An hour's readings at 100 a second, sent faster unless `--hour 3600` is given. It runs once. */
export const hour: Scenario = async (bench) => {
  const rate = HOUR_OF_READINGS / bench.options.hour;
  const seconds = bench.scaled(bench.options.hour);
  const stream = { rate, seconds, measuredSeconds: Math.min(HOUR_MEASURED_SECONDS, seconds), timesDrawing: false };
  const { busy } = await repeat(bench, watch(bench, stream), 1);
  return [busyRow(`after ${Math.ceil(rate * seconds).toLocaleString('en')} readings in ${seconds} s`, busy!)];
};
