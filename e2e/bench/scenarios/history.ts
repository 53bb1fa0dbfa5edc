import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Chart, Coverage } from '../../../shared/window.ts';
import type { Instance } from '../../support/instance.ts';
import type { Rig } from '../../support/rig.ts';
import type { Bench, Scenario } from '../bench.ts';
import { type DuckDb, withDuckDb } from '../duckdb.ts';
import { QUERIES, type Query, variantOf } from '../history-queries.ts';
import { emptyInput, FIELDS, FIRST_TIME, type Input, loadedInput, produce } from '../inputs.ts';
import { createOutputs, THRESHOLD } from '../outputs.ts';
import { sidestreamRace } from '../race.ts';
import { atLeast, atMost, type Row } from '../report.ts';
import { repeat } from '../rounds.ts';
import { serve, splitPipeline } from '../sidestream.ts';
import { median, sum, timed } from '../statistics.ts';
import { usageOf } from '../usage.ts';

const NAME = 'history';
/** Of each query in a run, after one that is not timed. */
const TURNS = 5;
const PARTIAL_POLL_MS = 50;

const LIVE_RATE = 100_000;
const LIVE_WARM_UP_SECONDS = 5;
const LIVE_SECONDS = { least: 5, most: 1800 };
const LAG_SAMPLE_MS = 250;

/** A server with nothing cached, whose pipeline `NAME` only watches the topic. */
async function startServer(bench: Bench, rig: Rig, input: Input, ...otherPipelines: string[]): Promise<Instance> {
  const source = { kafka: input.topic };
  const pipeline = { name: NAME, source, read: FIELDS[input.format], rule: { threshold: THRESHOLD } };
  const instance = await serve(bench, rig, [
    'run',
    rig.file('history.yaml', JSON.stringify(pipeline)),
    ...otherPipelines,
  ]);
  await instance.waitFor(({ state, lag }) => state === 'running' && lag === 0, NAME);
  return instance;
}

function requireWhole({ readings, cutShort }: Coverage, expected: number): void {
  assert.deepEqual({ readings, cutShort }, { readings: expected, cutShort: null });
}

/** Asks for all of the topic, and meanwhile for a partial chart until one has readings. */
async function firstRead(instance: Instance, { count }: Input) {
  const untilDrawn = async () => {
    const ask = (): Promise<Chart> => instance.call('POST', 'chart', { all: true, partial: true }, NAME);
    while ((await ask()).series.length === 0) await sleep(PARTIAL_POLL_MS);
  };
  const readAll = async () => requireWhole((await instance.call('POST', 'totals', { all: true }, NAME)).covered, count);
  const [[partialMs], [readMs]] = await Promise.all([timed(untilDrawn), timed(readAll)]);
  return { partialMs, readRate: (count / readMs) * 1000 };
}

/** Milliseconds for us and then for DuckDB, whose answers must agree. */
async function ask(instance: Instance, input: Input, query: Query, turn: number, duckDb?: DuckDb) {
  const { pin } = (await instance.call('POST', 'distribution', { all: true }, NAME)).covered;
  const variant = variantOf(turn, input, pin);
  const body = query.body(variant);
  const [ours, answer] = await timed(() => instance.call('POST', query.path, body, NAME));
  requireWhole(answer.covered, input.count - ('from' in body ? variant.from - FIRST_TIME : 0));
  if (!duckDb) return { ours, theirs: Number.NaN };
  const [theirs, rows] = await timed(() => duckDb.rows(query.sql(variant, answer)));
  try {
    query.compare(answer, rows);
  } catch (cause) {
    throw new Error(`${duckDb.name} has another answer to ${query.path} ${JSON.stringify(body)}.`, { cause });
  }
  return { ours, theirs };
}

/** Nothing else runs, so that we and DuckDB each have all cores in turn. */
async function atRest(bench: Bench, rig: Rig, input: Input, duckDb?: DuckDb): Promise<Record<string, number>> {
  const instance = await startServer(bench, rig, input);
  const figures: Record<string, number> = await firstRead(instance, input);
  for (const query of QUERIES) {
    figures[`first ${query.title}`] = (await ask(instance, input, query, 0, duckDb)).ours;
    const turns = [];
    for (let turn = 1; turn <= TURNS; turn++) turns.push(await ask(instance, input, query, turn, duckDb));
    figures[query.title] = median(turns.map(({ ours }) => ours));
    if (duckDb) figures[`their ${query.title}`] = median(turns.map(({ theirs }) => theirs));
  }
  const { peakMegabytes } = usageOf(instance.child.pid);
  await instance.stop();
  return { ...figures, peakMegabytes };
}

/** The same server also splits a second topic as it is written, which leaves the history as it is. */
async function whileRouting(bench: Bench, rig: Rig, input: Input) {
  const live = await emptyInput(rig, { count: LIVE_RATE * LIVE_SECONDS.most });
  const { name, file } = splitPipeline(rig, live, await createOutputs(rig, live));
  const instance = await startServer(bench, rig, input, file);
  // It ends with the rig. If it fails before that, the rate shows it.
  produce(rig, live, LIVE_RATE).catch(() => {});
  await instance.waitFor(({ totals }) => totals.in >= LIVE_RATE * LIVE_WARM_UP_SECONDS, name);

  // The end is asked for last, so that a slow reply counts against us.
  const sample = async () => {
    const routed = (await instance.status(name)).totals.in;
    return { routed, lag: sum(await rig.judge.endOffsets(live.topic)) - routed, at: performance.now() };
  };
  const samples = [await sample()];
  const elapsedSeconds = () => (samples.at(-1)!.at - samples[0]!.at) / 1000;
  let isQuerying = true;
  const watchLag = async () => {
    for (; isQuerying; samples.push(await sample())) await sleep(LAG_SAMPLE_MS);
  };
  const useHistory = async () => {
    const { readRate } = await firstRead(instance, input);
    for (let turn = 0; turn < TURNS || elapsedSeconds() < LIVE_SECONDS.least; turn++)
      for (const query of QUERIES) await ask(instance, input, query, turn);
    return readRate;
  };
  const stopWatching = () => {
    isQuerying = false;
  };
  const [readRate] = await Promise.all([useHistory().finally(stopWatching), watchLag()]);

  const { peakMegabytes } = usageOf(instance.child.pid);
  await instance.stop();
  const routedRate = (samples.at(-1)!.routed - samples[0]!.routed) / elapsedSeconds();
  return { readRate, routedRate, lag: Math.max(...samples.map(({ lag }) => lag)), peakMegabytes };
}

async function restingRows(bench: Bench, input: Input, duckDb?: DuckDb): Promise<Row[]> {
  const split = await repeat(bench, sidestreamRace(bench, input));
  const figures = await repeat(bench, (rig) => atRest(bench, rig, input, duckDb));
  const queryRows = QUERIES.map(({ title, target }) => {
    const peer = duckDb && { name: duckDb.name, value: figures[`their ${title}`]! };
    return { measure: title, unit: 'ms', ours: figures[title]!, peer, target, isRelative: true, isSpeedUp: true };
  });
  return [
    {
      measure: `First read of ${input.count.toLocaleString('en')} readings`,
      unit: 'readings/s',
      ours: figures.readRate!,
      peer: { name: 'the live split', value: split.rate },
      target: atLeast(1),
      isRelative: true,
    },
    { measure: 'First partial chart', unit: 'ms', ours: figures.partialMs!, target: atMost(1000) },
    ...queryRows,
    ...QUERIES.map(({ title }) => ({
      measure: `${title}, the first time`,
      unit: 'ms',
      ours: figures[`first ${title}`]!,
    })),
    { measure: 'History: peak memory', unit: 'MB', ours: figures.peakMegabytes!, target: atMost(1000) },
  ];
}

/** Reads a large topic into the cache and queries it: beside DuckDB, and then while routing. */
export const history: Scenario = async (bench) => {
  const { readings, distinct, onlyOurs } = bench.options;
  const input = await loadedInput(bench, { count: readings, format: distinct ? 'distinct' : 'csv' });
  const resting = onlyOurs
    ? await restingRows(bench, input)
    : await bench.withRig((rig) => withDuckDb(rig, input, (duckDb) => restingRows(bench, input, duckDb)));
  const busy = await repeat(bench, (rig) => whileRouting(bench, rig, input));
  const when = `History while routing ${LIVE_RATE.toLocaleString('en')} records/s`;
  return [
    ...resting,
    { measure: `${when}: first read`, unit: 'readings/s', ours: busy.readRate },
    { measure: `${when}: routed`, unit: 'records/s', ours: busy.routedRate, target: atLeast(LIVE_RATE * 0.95) },
    { measure: `${when}: greatest lag`, unit: 'records', ours: busy.lag, target: atMost(LIVE_RATE * 2, LIVE_RATE / 2) },
    { measure: `${when}: peak memory`, unit: 'MB', ours: busy.peakMegabytes, target: atMost(1000) },
  ];
};
