import { Command, Option } from 'commander';
import { positiveNumber, wholeNumber } from '../../server/commands/options.ts';
import type { Options, Scenario } from './bench.ts';
import { GROUPS } from './scenarios/index.ts';

const SCENARIOS: Record<string, Scenario> = Object.assign({}, ...Object.values(GROUPS));

const listOf = (text: string) => text.split(',').map(wholeNumber);
const wordsOf = (text: string, earlier: string[]) => [...earlier, ...text.split(' ')];

/** What the command line asks for. */
export function parseCall(): { scenarios: [string, Scenario][]; options: Options } {
  const groups = Object.entries(GROUPS).map(([name, group]) => `  ${name}: ${Object.keys(group).join(' ')}`);
  const command: Command = new Command('npm run bench --')
    .description('Measure Sidestream against its peers. Exits with 1 if a "must" is missed or an audit fails.')
    .argument('[names...]', 'scenarios, or groups of them', ['targets'])
    .option('--runs <count>', 'take the median of this many', wholeNumber, 3)
    .option('--scale <factor>', 'multiply sizes and durations by this', positiveNumber, 1)
    .option('--only-ours', 'leave the peers out', false)
    .addOption(
      new Option('--parallelism <list>', "Flink's; of 1,2,4 the fastest counts").argParser(listOf).default([2]),
    )
    .option('--hour <seconds>', 'send the hour of data within this time; 3600 is a real hour', positiveNumber, 90)
    .option('--readings <count>', 'for history: the size of the topic', wholeNumber, 100_000_000)
    .option('--distinct', 'for history: values that all differ, in place of one decimal', false)
    .option('--node <flags>', "for Sidestream's Node, such as --node=--cpu-prof", wordsOf, [])
    .addHelpText('after', `\nGroups and their scenarios:\n${groups.join('\n')}`)
    .addHelpText('after', '\nWith KAFKA_BROKERS, that cluster is used, and inputs are kept for the next call.')
    .parse();

  const names: string[] = command.processedArgs[0];
  const chosen = new Set(names.flatMap((name) => (GROUPS[name] ? Object.keys(GROUPS[name]) : name)));
  const scenarioOf = (name: string) => SCENARIOS[name] ?? command.error(`There is no scenario "${name}". See --help.`);
  return { scenarios: [...chosen].map((name) => [name, scenarioOf(name)]), options: command.opts() };
}
