import { Command } from 'commander';
import { addReadOptions, addRuleOptions } from './read-options.ts';

export function splitCommand(): Command {
  const command = new Command('split')
    .description('split a file at a threshold and print the counts')
    .argument('<file>', 'a CSV or JSON file, or - for standard input')
    .option('--out <folder>', "write one file for each band and one for rejects, each with the input's header")
    .option('--json', 'print the counts as JSON');
  return addReadOptions(addRuleOptions(command)).action(async (file: string, options) => {
    const { split } = await import('./split-run.ts');
    await split(file, options);
  });
}
