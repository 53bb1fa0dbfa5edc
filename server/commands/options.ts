import { type Command, InvalidArgumentError, Option } from 'commander';
import type { RunOptions } from '../runtime/start/decision.ts';
import { type DashboardOptions, pageUrlOf } from '../web/options.ts';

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

function parseSize(text: string): number {
  const [, number, prefix] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(text.trim()) ?? [];
  if (number) return Math.floor(Number(number) * 1024 ** (prefix ? 'KMGT'.indexOf(prefix.toUpperCase()) + 1 : 0));
  throw new InvalidArgumentError('Give a size such as 500MB or 20GB, or 0 for no cache on disk.');
}

function parseFolder(text: string): string {
  if (text) return text;
  throw new InvalidArgumentError('Give a folder, such as .sidestream.');
}

export const brokersOption = (): Option =>
  new Option('--brokers <list>', 'Kafka brokers as host:port, separated by commas (default: KAFKA_BROKERS)').argParser(
    (text) => text.split(',').map((broker) => broker.trim()),
  );

export const stateOption = (): Option =>
  new Option('--state <folder>', 'where state is kept')
    .env('SIDESTREAM_STATE')
    .argParser(parseFolder)
    .default('.sidestream');

/** The flags of every command that runs pipelines. */
export function addRunOptions(command: Command): Command {
  return addDashboardOptions(
    command
      .optionsGroup('Running:')
      .addOption(brokersOption())
      .option('--name <name>', "what positions and the rule are saved under (default: the topic's or file's name)")
      .addOption(stateOption())
      .option('--history-cache <size>', "disk space for each pipeline's past, such as 500MB (default: 4GB)", parseSize)
      .option(
        '--workers <count>',
        'worker threads (default: one for each core, up to 4; fewer for many pipelines)',
        wholeNumber,
      )
      .addOption(
        new Option('--from <where>', 'where to start when no position is saved').choices(['earliest', 'latest']),
      )
      .addOption(new Option('--resume', 'keep positions and rule although the pipeline has changed').conflicts('reset'))
      .option('--reset', 'forget positions and rule, and start afresh'),
  );
}

const MAX_PORT = 65_535;

/** What commander makes of the options; pass it to `startDashboard` as it is. */
interface DashboardFlags extends DashboardOptions {
  dashboard: boolean;
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`Give a number up to ${MAX_PORT}, or 0 for any free port.`);
}

function parseHost(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError('Give an address such as 127.0.0.1, or 0.0.0.0 for all.');
}

function parsePublicUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return new URL(pageUrlOf(url));
  throw new InvalidArgumentError('Give a whole address, such as https://example.com/sidestream/.');
}

export function addDashboardOptions(command: Command): Command {
  return command
    .optionsGroup('Dashboard:')
    .option('--port <number>', '0 is any free port (default: 3000, or the next that is free)', parsePort)
    .addOption(
      new Option('--host <address>', 'where to listen; any but loopback needs a token')
        .env('SIDESTREAM_HOST')
        .argParser(parseHost)
        .default('127.0.0.1'),
    )
    .addOption(new Option('--token <text>', 'lets its holder view and edit').env('SIDESTREAM_TOKEN'))
    .addOption(new Option('--view-token <text>', 'lets its holder only view').env('SIDESTREAM_VIEW_TOKEN'))
    .option(
      '--public-url <url>',
      'where people open the dashboard, for links and a reverse proxy; needs a token',
      parsePublicUrl,
    )
    .option('--no-dashboard', 'serve nothing, and exit when a finite source ends')
    .optionsGroup('Options:');
}
