import { setTimeout as sleep } from 'node:timers/promises';
import type { Scenario } from '../bench.ts';
import { loadedInput } from '../inputs.ts';
import { audit, createOutputs } from '../outputs.ts';
import { atMost } from '../report.ts';
import { repeat } from '../rounds.ts';
import { startSplit, untilCommitted } from '../sidestream.ts';
import { usageOf } from '../usage.ts';

/** V8 gives memory back once, some ten seconds after the work has stopped, and that is not the cost of idling. */
const SETTLE_SECONDS = 15;
const IDLE_SECONDS = 15;

/** Kafka to Kafka with nothing left to read, and no page open. */
export const idle: Scenario = async (bench) => {
  const input = await loadedInput(bench, { count: 10_000 });
  const seconds = bench.scaled(IDLE_SECONDS);
  const { percent } = await repeat(bench, async (rig, isFirst) => {
    const outputs = await createOutputs(rig, input);
    const instance = await startSplit(bench, rig, input, outputs);
    await untilCommitted(instance, input);
    await sleep(bench.scaled(SETTLE_SECONDS) * 1000);
    const before = usageOf(instance.child.pid).cpuSeconds;
    await sleep(seconds * 1000);
    const used = usageOf(instance.child.pid).cpuSeconds - before;
    await instance.stop();
    if (isFirst) await audit(rig, input, outputs);
    return { percent: (used / seconds) * 100 };
  });
  return [{ measure: 'Idle CPU of the server, of one core', unit: '%', ours: percent, target: atMost(2, 0.5) }];
};
