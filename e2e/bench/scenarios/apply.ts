import { setTimeout as sleep } from 'node:timers/promises';
import type { Instance } from '../../support/instance.ts';
import type { Rig } from '../../support/rig.ts';
import type { Bench, Scenario } from '../bench.ts';
import { emptyInput, type Input, loadedInput, produce } from '../inputs.ts';
import { audit, createOutputs, THRESHOLD } from '../outputs.ts';
import { atMost, type Row } from '../report.ts';
import { repeat } from '../rounds.ts';
import { startSplit, untilCommitted } from '../sidestream.ts';
import { p95 } from '../statistics.ts';

const RATE = 1000;
const SECONDS = 10;
const POLL_MS = 5;
const GIVE_UP_MS = 30_000;
/** Pauses of any length up to this keep the changes from falling in step with the commits. */
const MAX_PAUSE_MS = 100;

/** Changes the rule again and again until all is read. Gives the milliseconds from each request to `inForce`. */
async function timeChanges(instance: Instance, { count }: Input): Promise<number[]> {
  let status = await instance.waitFor(({ totals }) => totals.in > 0);
  const delays: number[] = [];
  do {
    const change = { threshold: THRESHOLD + 1 + (delays.length % 2), basedOn: status.rule!.revision };
    const began = performance.now();
    const { revision } = await instance.call('PUT', 'rule', change, status.name);
    while (status.inForce < revision) {
      if (performance.now() - began > GIVE_UP_MS) throw new Error(`Revision ${revision} did not come into force.`);
      await sleep(POLL_MS);
      status = await instance.status(status.name);
    }
    delays.push(performance.now() - began);
    await sleep(Math.random() * MAX_PAUSE_MS);
    status = await instance.status(status.name);
  } while (status.totals.in < count);
  return delays;
}

async function run(bench: Bench, rig: Rig, input: Input, isFirst: boolean, feed?: () => Promise<void>) {
  const outputs = await createOutputs(rig, input);
  const instance = await startSplit(bench, rig, input, outputs);
  const [delays] = await Promise.all([timeChanges(instance, input), feed?.()]);
  await untilCommitted(instance, input);
  await instance.stop();
  if (isFirst) await audit(rig, input, outputs, { rule: 'any' });
  return { inForceMs: p95(delays), changes: delays.length };
}

const rowOf = (when: string, ours: number): Row => ({
  measure: `Apply to in force ${when}, p95`,
  unit: 'ms',
  ours,
  target: atMost(250, 100),
});

export const apply: Scenario = async (bench) => {
  const { inForceMs } = await repeat(bench, async (rig, isFirst) => {
    const input = await emptyInput(rig, { count: RATE * bench.scaled(SECONDS) });
    return run(bench, rig, input, isFirst, () => produce(rig, input, RATE));
  });
  return [rowOf(`at ${RATE.toLocaleString('en')} records/s`, inForceMs)];
};

export const applyWithBacklog: Scenario = async (bench) => {
  const input = await loadedInput(bench);
  const { inForceMs } = await repeat(bench, (rig, isFirst) => run(bench, rig, input, isFirst));
  return [rowOf('with a backlog', inForceMs)];
};
