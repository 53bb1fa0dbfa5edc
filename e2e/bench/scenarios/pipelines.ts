import type { Rig } from '../../support/rig.ts';
import type { Bench, Scenario } from '../bench.ts';
import { emptyInput, produce } from '../inputs.ts';
import { createOutputs } from '../outputs.ts';
import { inTurn } from '../rounds.ts';
import { serve, splitPipeline } from '../sidestream.ts';
import { usageOf } from '../usage.ts';

const MANY = 20;
const RECORDS_A_SECOND = 2;
const SETTLE_SECONDS = 60;

async function settledMemory(bench: Bench, rig: Rig, count: number) {
  const input = await emptyInput(rig, { count: bench.scaled(SETTLE_SECONDS) * RECORDS_A_SECOND });
  const all = [];
  for (let number = 0; number < count; number++) {
    const outputs = await createOutputs(rig, input, `${number}`);
    all.push(splitPipeline(rig, input, outputs, { name: `bench${number}`, read: { format: 'csv' } }));
  }
  const instance = await serve(bench, rig, ['run', ...all.map(({ file }) => file)]);
  await produce(rig, input, RECORDS_A_SECOND);
  for (const { name } of all) await instance.waitFor(({ totals }) => totals.in === input.count, name);
  const { megabytes } = usageOf(instance.child.pid);
  await instance.stop();
  return { megabytes };
}

/** The memory of one process in which each pipeline splits a trickle of records, with no page open. */
export const pipelines: Scenario = async (bench) => {
  const [one, many] = await inTurn(bench, {
    One: (rig) => settledMemory(bench, rig, 1),
    Many: (rig) => settledMemory(bench, rig, MANY),
  });
  return [
    { measure: 'Memory of 1 quiet pipeline', unit: 'MB', ours: one!.megabytes },
    { measure: `Memory of ${MANY} quiet pipelines`, unit: 'MB', ours: many!.megabytes },
  ];
};
