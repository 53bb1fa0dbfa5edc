import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import type { PipelineConfig, PipelineInput } from '../../shared/pipeline.ts';
import { addRunOptions, positiveNumber, type RunFlags } from './options.ts';
import { addReadOptions, addRuleOptions, readSettingsOf, ruleInputOf, whereOption } from './read-options.ts';
import { wrongCall } from './wrong-call.ts';

interface Flags extends RunFlags {
  topic?: string;
  file?: string;
  follow?: boolean;
  speed?: number;
  high?: string;
  low?: string;
  rejected?: string;
  where?: string;
}

const DATA_FILE = /\.(?:csv|tsv|jsonl|ndjson)$/i;

function settingsOf(flags: Flags) {
  const { name, brokers, workers, from, topic, file, follow, speed } = flags;
  const source = topic ? { kafka: topic } : file ? { file: resolve(file), follow, speed } : undefined;
  return { name, brokers, workers, from, source, read: readSettingsOf(flags), rule: ruleInputOf(flags) };
}

/** The top band is the main output, and the bottom one a side output. */
function outputsOf({ high, low, rejected, where }: Flags, bands: string[]): PipelineInput['outputs'] {
  if ((high || low) && bands.length !== 2)
    throw wrongCall('--high and --low need one threshold. For more bands, write a pipeline file.');
  const to = (topic: string | undefined) => (topic ? [{ kafka: topic }] : []);
  const outputs = bands.map((band, index) => {
    const main = index === bands.length - 1;
    return [band, { takes: band, where, main, to: to(main ? high : low) }];
  });
  return Object.fromEntries(rejected ? [...outputs, ['rejected', { takes: 'rejected', to: to(rejected) }]] : outputs);
}

async function pipelineOfFlags(flags: Flags): Promise<PipelineConfig> {
  const [{ checkPipeline }, { nameOfFile }] = await Promise.all([
    import('../runtime/plan/check.ts'),
    import('../runtime/plan/paths.ts'),
  ]);
  const settings = settingsOf(flags);
  if (!settings.source)
    throw wrongCall('Say what to read: a pipeline file, --topic or --file. See sidestream run --help.');
  if (settings.rule.threshold === undefined) throw wrongCall('Say where to split, for example with --threshold 30.');
  const { high, low, file, brokers } = flags;
  if (file && (high || low) && !brokers && !process.env.KAFKA_BROKERS)
    throw wrongCall(
      '--high and --low name Kafka topics, so give --brokers. For files, use sidestream split with --out.',
    );
  const name = flags.name ?? flags.topic ?? nameOfFile(file!);
  const { rule } = checkPipeline({ ...settings, name }, '.');
  return checkPipeline({ ...settings, name, outputs: outputsOf(flags, rule.bands) }, '.');
}

async function pipelinesOfFiles(paths: string[], flags: Flags): Promise<PipelineConfig[]> {
  const { loadPipelineFile } = await import('../runtime/plan/load.ts');
  const { high, low, rejected, where, follow, speed, file } = flags;
  if (high || low || rejected || where)
    throw wrongCall(
      'A pipeline file names its own outputs: edit them there, and leave out --high, --low, --where and --rejected.',
    );
  if (flags.name && paths.length > 1)
    throw wrongCall('--name can name only one pipeline. Leave it out, and give each file a name: of its own.');
  const data = paths.find((path) => DATA_FILE.test(path));
  if (data) throw wrongCall(`${data} is no pipeline file. To read its readings, write --file before it.`);
  const settings = settingsOf(flags);
  return Promise.all(paths.map((path) => loadPipelineFile(path, settings, file ? {} : { follow, speed })));
}

export function runCommand(): Command {
  const command = new Command('run')
    .description('run pipelines, with the dashboard')
    .argument('[pipelines...]', 'pipeline files in YAML; or describe one with flags')
    .optionsGroup('Source:')
    .addOption(new Option('--topic <topic>', 'the Kafka topic to read').conflicts(['file', 'follow', 'speed']))
    .option('--file <path>', 'the CSV or JSON file to read')
    .addOption(new Option('--follow', 'keep reading as the file grows').conflicts('speed'))
    .option('--speed <times>', "replay the file this many times as fast as its readings' own time", positiveNumber)
    .optionsGroup('Outputs (with none, the source is only watched):')
    .option('--high <topic>', 'the main output: readings above the threshold')
    .option('--low <topic>', 'the side output: the others')
    .addOption(whereOption('send only the readings that satisfy this'))
    .option('--rejected <topic>', 'what cannot be read (default: NAME.rejected)');
  return addRunOptions(addReadOptions(addRuleOptions(command)))
    .addHelpText(
      'after',
      `
Examples:
  sidestream run --brokers localhost:9092 --topic sensor --threshold 30
  sidestream run --brokers localhost:9092 --topic sensor --threshold 30 --high sensor-high --low sensor-low
  sidestream run --file readings.csv --value temperature --threshold 30
  sidestream run sensors.yaml stocks.yaml`,
    )
    .action(async (paths: string[], flags: Flags) => {
      const configs = paths.length > 0 ? await pipelinesOfFiles(paths, flags) : [await pipelineOfFlags(flags)];
      const [{ serve }, { createLog }] = await Promise.all([import('./serve.ts'), import('../base/log.ts')]);
      await serve(configs, flags, createLog());
    });
}
