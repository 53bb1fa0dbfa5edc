import { type Command, InvalidArgumentError, Option } from 'commander';
import type { RunOptions } from '../pipeline/handle.ts';
import { addDashboardOptions, type DashboardFlags } from './dashboard-options.ts';

export interface RunFlags extends DashboardFlags, RunOptions {
  brokers?: string[];
  workers?: number;
  from?: 'earliest' | 'latest';
}

export function positiveNumber(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

export function wholeNumber(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

export const brokersOption = (): Option =>
  new Option('--brokers <list>', 'Kafka brokers as host:port, separated by commas (default: KAFKA_BROKERS)').argParser(
    (text) => text.split(',').map((broker) => broker.trim()),
  );

export const stateOption = (): Option => new Option('--state <folder>', 'where state is kept').default('.sidestream');

/** The flags of every command that runs pipelines. */
export function addRunOptions(command: Command): Command {
  return addDashboardOptions(
    command
      .optionsGroup('Running:')
      .addOption(brokersOption())
      .option('--name <name>', "what positions and the rule are saved under (default: the topic's or file's name)")
      .addOption(stateOption())
      .option('--workers <count>', 'worker threads (default: one for each core, up to 4)', wholeNumber)
      .addOption(
        new Option('--from <where>', 'where to start when no position is saved').choices(['earliest', 'latest']),
      )
      .addOption(new Option('--resume', 'keep positions and rule although the pipeline has changed').conflicts('reset'))
      .option('--reset', 'forget positions and rule, and start afresh'),
  );
}
