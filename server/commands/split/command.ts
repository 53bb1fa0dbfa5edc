import { Command } from 'commander';
import { addReadOptions, addRuleOptions, whereOption } from '../read-options.ts';

export function splitCommand(): Command {
  const command = new Command('split')
    .description('split a file at a threshold and print the counts')
    .argument('<file>', 'a file of CSV, JSON or line protocol, or - for standard input')
    .option('--out <folder>', "write one file for each band and one for rejects, each with the input's header")
    .addOption(whereOption('write only the readings that satisfy this'))
    .option('--json', 'print the counts as JSON');
  return addReadOptions(addRuleOptions(command))
    .addHelpText(
      'after',
      `
Examples:
  sidestream split readings.csv --threshold 30 --out sides
  sidestream split weather.csv --value temp_max --threshold 0,25 --bands frost,mild,hot
  sidestream split orders.jsonl --compute 'total=price*qty' --value total --threshold 1000 --where "currency == 'EUR'"
  zcat readings.jsonl.gz | sidestream split - --threshold 30 --json`,
    )
    .action(async (file: string, options) => {
      const { split } = await import('./run.ts');
      await split(file, options);
    });
}
