import { resolve } from 'node:path';
import { Command } from 'commander';
import type { SourceConfig } from '../../../shared/pipeline.ts';
import { interrupted } from '../interrupted.ts';
import { brokersOption, positiveNumber, wholeNumber } from '../options.ts';

interface Flags {
  brokers?: string[];
  topic: string;
  rate?: number;
  count?: number;
  partitions?: number;
}

export function feedCommand(): Command {
  return new Command('feed')
    .description('send generated readings, or those of a file, to a topic')
    .argument('<what>', 'sensors, stocks, plant, or a file')
    .addOption(brokersOption())
    .requiredOption('--topic <topic>', 'created if it is missing')
    .option('--partitions <count>', 'for a topic that is created (default: 4)', wholeNumber)
    .option('--rate <number>', 'readings a second (default: at once for a file or with --count)', positiveNumber)
    .option('--count <count>', 'stop after this many', wholeNumber)
    .addHelpText(
      'after',
      `
Examples:
  sidestream feed sensors --brokers localhost:9092 --topic sensor --rate 1000
  sidestream feed readings.csv --brokers localhost:9092 --topic sensor`,
    )
    .action(async (what: string, { brokers, topic, rate, count, partitions }: Flags) => {
      const { openFeed } = await import('./feed.ts');
      const { formatCountOf } = await import('../../../shared/format.ts');
      const isGenerated = what === 'sensors' || what === 'stocks' || what === 'plant';
      const source: SourceConfig = isGenerated ? { generator: what, rate, count } : { file: resolve(what) };
      const feed = await openFeed(source, topic, brokers, partitions);
      const sent = await feed({ signal: interrupted(), ...(!isGenerated && { rate, count }) });
      process.stdout.write(`Sent ${formatCountOf(sent, 'reading')} to ${topic}.\n`);
    });
}
