import { Command } from 'commander';
import { wholeNumber } from '../../server/commands/options.ts';
import { FAULTS, type Fault } from './faults.ts';
import { RECOVERY_LIMITS_MS, timeRecovery } from './recovery.ts';
import { runScript } from './script.ts';
import { type Stage, setStage } from './stage.ts';
import { runTrial } from './trial.ts';

const options = new Command('npm run faults --')
  .description('Injects faults into three instances on three brokers, and audits the outputs.')
  .option('--faults <count>', 'how many to inject', wholeNumber, 200)
  .option('--seed <number>', 'decides the faults, their order and the readings', wholeNumber, 1)
  .option('--kafka <version>', 'the release of Apache Kafka, such as 3.9.1')
  .option('--no-recovery', 'leave out the timing of recovery, which needs a quiet machine')
  .parse()
  .opts<{ faults: number; seed: number; kafka?: string; recovery: boolean }>();

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

async function reportRecovery(stage: Stage): Promise<boolean> {
  const times = await timeRecovery(stage);
  const report = (when: string, kind: keyof typeof times) => {
    const isMet = Math.max(...times[kind]) <= RECOVERY_LIMITS_MS[kind];
    const limit = `${isMet ? 'within' : 'NOT within'} ${seconds(RECOVERY_LIMITS_MS[kind])}`;
    console.log(`Output resumed ${when} in ${times[kind].map(seconds).join(', ')}: ${limit}.`);
    return isMet;
  };
  return [report('after a restart', 'restarted'), report('without the instance', 'neverReturned')].every(Boolean);
}

await runScript(async (rig) => {
  const stage = await setStage(rig, options.seed, options.kafka);
  const recoveredInTime = !options.recovery || (await reportRecovery(stage));

  const happened: Fault[] = [];
  const start = performance.now();
  const elapsed = () => seconds(performance.now() - start);
  const { flaws, totals, revisions, events } = await runTrial(stage, options, (fault) =>
    console.error(`${elapsed()}: ${happened.push(fault)} of ${options.faults}, ${fault.name}`),
  );

  console.table(
    Object.fromEntries(FAULTS.map((kind) => [kind.name, { count: happened.filter((it) => it === kind).length }])),
  );
  console.log(`Seed ${options.seed}: ${happened.length} faults and ${revisions} revisions in ${elapsed()}.`);
  console.log('Flaws:', flaws);
  console.log('Totals, in the audit and on every instance:', totals);
  console.log('Events, each once and none false:', events);
  return recoveredInTime;
});
