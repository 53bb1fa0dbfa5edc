import { Command, InvalidArgumentError, Option } from 'commander';
import { positiveNumber } from '../options.ts';
import { addReadOptions } from '../read-options.ts';

function count(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 0.');
}

export function tuneCommand(): Command {
  const command = new Command('tune')
    .description("suggest watches that catch a file's past incidents")
    .argument('<file>', 'a file of CSV, JSON or line protocol')
    .option('--incidents <file>', 'when something really was wrong: CSV or JSON, with a start and an end for each')
    .option('--series <name>', 'which list of --incidents, if it has several (default: the one named like the file)')
    .option('--false-alarms <count>', 'how many the recommended watch may raise (default: 5 with --incidents)', count)
    .addOption(
      new Option('--alarms-per-day <number>', 'the same for each day (default: 1 without --incidents)')
        .argParser(positiveNumber)
        .conflicts('falseAlarms'),
    )
    .addOption(new Option('--direction <side>', 'search only this side').choices(['above', 'below']))
    .option('--for-group <name>', 'suggest for only this group of --group')
    .option('--json', 'print the result as JSON');
  return addReadOptions(command)
    .addHelpText(
      'after',
      `
Examples:
  sidestream tune readings.csv --incidents incidents.csv
  sidestream tune plant.jsonl --value temperature --group type --for-group freezer --alarms-per-day 2`,
    )
    .action(async (file: string, options) => (await import('./run.ts')).tune(file, options));
}
