import type { Fault } from './faults.ts';
import { Random } from './random.ts';
import { RuleChanges } from './rule-changes.ts';
import { injectAll, planFaults } from './schedule.ts';
import type { Stage } from './stage.ts';
import { judgeLostState, judgeOutcome, type Verdict } from './verdict.ts';

/** Injects faults while the rule changes, lets the pipeline recover, and judges what it wrote. */
export async function runTrial(
  stage: Stage,
  { faults, seed }: { faults: number; seed: number },
  happened: (fault: Fault) => void,
): Promise<Verdict> {
  const random = new Random(seed);
  const changes = new RuleChanges(stage.fleet, random.fork('rules'));
  await injectAll(stage, planFaults(faults, random), random, happened).finally(() => changes.stop());
  await stage.fleet.running();
  await changes.finish();
  const verdict = await judgeOutcome(stage, changes.confirmed);
  await judgeLostState(stage);
  return verdict;
}
