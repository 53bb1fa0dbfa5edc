import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import type { Child } from '../support/child.ts';
import { RUN_PEER } from '../support/judge.ts';
import type { Rig } from '../support/rig.ts';
import { waitFor } from '../support/wait-for.ts';
import type { Bench } from './bench.ts';
import type { Input } from './inputs.ts';
import { audit, createOutputs, type Expectation, type Outputs } from './outputs.ts';
import type { Run } from './rounds.ts';
import { startSplit, untilCommitted, type Work } from './sidestream.ts';
import { sum } from './statistics.ts';
import { usageOf } from './usage.ts';

const SAMPLE_MS = 100;
const STALLED_MS = 120_000;
/** The rate leaves out this share of the records, and with it start-up and most of a compiler's warm-up. */
const WARM_UP = 0.25;
/** Flink commits its offsets and its transactions side by side, after the same checkpoint. */
const PEER_COMMIT_MS = 2000;

export type Lap = Record<'rate' | 'cpuSeconds' | 'peakMegabytes', number>;

interface Runner {
  child: Child;
  /** Ends it once all that it wrote is committed. */
  finish(): Promise<unknown>;
}

/** Records a second that reach the outputs, by their end offsets. */
async function steadyRate(rig: Rig, child: Child, count: number, { high, low, rejected }: Outputs): Promise<number> {
  let last = { at: performance.now(), written: 0 };
  const samples = [last];
  while (last.written < count) {
    await sleep(SAMPLE_MS);
    let written = 0;
    for (const topic of [high, low, rejected]) written += sum(await rig.judge.endOffsets(topic));
    const at = performance.now();
    if (written > last.written) {
      last = { at, written };
      samples.push(last);
    } else if (!child.isRunning || at - last.at > STALLED_MS) {
      throw new Error(`The run stopped after ${written} of ${count} records.`);
    }
  }
  // A very small input is done between two samples.
  const first = samples.slice(0, -1).find(({ written }) => written >= count * WARM_UP) ?? samples.at(-2)!;
  return ((last.written - first.written) / (last.at - first.at)) * 1000;
}

function race(input: Input, expected: Expectation, start: (rig: Rig, outputs: Outputs) => Promise<Runner>): Run<Lap> {
  return async (rig, isFirst) => {
    const outputs = await createOutputs(rig, input);
    const { child, finish } = await start(rig, outputs);
    const lap = { rate: await steadyRate(rig, child, input.count, outputs), ...usageOf(child.pid) };
    await finish();
    if (isFirst) await audit(rig, input, outputs, expected);
    return lap;
  };
}

export interface OurJob {
  work?: Work;
  expected?: Expectation;
  /** A page that shows the dashboard during the run. */
  page?: Page;
}

export function sidestreamRace(bench: Bench, input: Input, { work, expected = {}, page }: OurJob = {}): Run<Lap> {
  return race(input, expected, async (rig, outputs) => {
    const instance = await startSplit(bench, rig, input, outputs, work);
    // Loading the page is part of the race, so sampling must not wait for it.
    await page?.goto(instance.url, { waitUntil: 'commit' });
    const finish = async () => {
      await untilCommitted(instance, input);
      await page?.getByRole('region', { name: 'high', exact: true }).waitFor();
      await page?.goto('about:blank');
      await instance.stop();
    };
    return { child: instance.child, finish };
  });
}

function peerRunner(rig: Rig, child: Child, { topic, count }: Input, group: string): Runner {
  const finish = async () => {
    await waitFor(async () => sum((await rig.judge.groupOffsets(group, topic)).map(Number)) >= count);
    await sleep(PEER_COMMIT_MS);
    await child.kill();
  };
  return { child, finish };
}

/** Fetching and compiling would otherwise count as a stalled run. */
const prepare = (rig: Rig, call: string) =>
  rig.spawn('bash', ['-c', `source lib.sh && ${call}`], { cwd: dirname(RUN_PEER) }).output();

export function goRace(input: Input): Run<Lap> {
  return race(input, {}, async (rig, { high, low }) => {
    const program = (await prepare(rig, 'go_program')).trim();
    return peerRunner(
      rig,
      rig.spawn(program, [rig.brokers, input.topic, high, low, input.format]),
      input,
      `go-${high}`,
    );
  });
}

export interface FlinkJob {
  program?: string;
  /** After those that every job takes. A job that writes events is given their topic instead. */
  args?: string[];
  expected?: Expectation;
}

/** By name, one for each parallelism that is tried. */
export function flinkRaces(bench: Bench, input: Input, job: FlinkJob = {}): Record<string, Run<Lap>> {
  const { program = 'FlinkSplit', args = [], expected = {} } = job;
  const { topic, format, codec } = input;
  const raceAt = (parallelism: number) =>
    race(input, expected, async (rig, { high, low, events }) => {
      await prepare(rig, 'classpath flink');
      const own = expected.events ? [events] : args;
      const child = rig.spawn(RUN_PEER, [program, rig.brokers, topic, high, low, format, parallelism, codec, ...own]);
      return peerRunner(rig, child, input, `flink-${high}`);
    });
  return Object.fromEntries(bench.options.parallelism.map((tasks) => [`Flink, parallelism ${tasks}`, raceAt(tasks)]));
}
