import { Command } from 'commander';
import { DEFAULT_RATES } from '../../connectors/generator/script.ts';
import { interrupted } from '../interrupted.ts';
import { addRunOptions, positiveNumber, type RunFlags } from '../options.ts';
import { wrongCall } from '../wrong-call.ts';
import type { KafkaDemo } from './kafka-demo.ts';
import { DEMOS } from './pipelines.ts';

interface Flags extends RunFlags {
  kafka?: boolean;
  rate?: number;
}

function demoPipeline(generator: keyof typeof DEMOS, flags: Flags) {
  // With one worker, a crash stops all keys, which is plain to see.
  const { kafka, brokers, workers = 1, from } = flags;
  const isFirst = generator === 'sensors';
  const name = flags.name ? `${flags.name}${isFirst ? '' : `-${generator}`}` : generator;
  const generated = { generator, rate: isFirst ? flags.rate : undefined };
  const topic = `demo-${name}`;
  const to = (band: string) => (kafka ? [{ kafka: `${topic}-${band}` }] : []);
  const outputs = { high: { takes: 'high', main: true, to: to('high') }, low: { takes: 'low', to: to('low') } };
  const source = kafka ? { kafka: topic } : generated;
  return { generated, topic, pipeline: { ...DEMOS[generator], name, brokers, workers, from, source, outputs } };
}

async function demo(flags: Flags, command: Command): Promise<void> {
  if (command.args.length > 0)
    throw wrongCall(`There is no command ${command.args[0]}. Use demo, run, split, tune, feed or check.`);
  const signal = interrupted();
  const [{ checkPipeline }, { serve }, { createLog }] = await Promise.all([
    import('../../runtime/plan/check.ts'),
    import('../serve.ts'),
    import('../../base/log.ts'),
  ]);
  const log = createLog();
  const needsBroker = flags.kafka && !flags.brokers && !process.env.KAFKA_BROKERS;
  const local = needsBroker ? await (await import('./local-kafka.ts')).startLocalKafka(log) : undefined;
  // The local broker is not the cluster that any KAFKA_TLS and KAFKA_SASL variables are meant for.
  if (local) for (const name of Object.keys(process.env)) if (/^KAFKA_(TLS|SASL)/.test(name)) delete process.env[name];
  try {
    if (signal.aborted) return;
    const demos = (Object.keys(DEMOS) as (keyof typeof DEMOS)[]).map((generator) =>
      demoPipeline(generator, { ...flags, brokers: local?.brokers ?? flags.brokers }),
    );
    const configs = demos.map(({ pipeline }) => checkPipeline(pipeline, '.'));
    const controls = new Map<string, KafkaDemo>();
    if (flags.kafka) {
      const [{ openFeed }, { KafkaDemo }] = await Promise.all([import('../feed/feed.ts'), import('./kafka-demo.ts')]);
      for (const { generated, topic, pipeline } of demos) {
        const feed = await openFeed(generated, topic, pipeline.brokers);
        const { generator, rate = DEFAULT_RATES[generator] } = generated;
        // The plant gets no controls, as its alarms take many minutes whatever the rate.
        if (generator !== 'plant') controls.set(pipeline.name, new KafkaDemo(topic, rate, signal));
        feed({ signal, withPast: true, onLive: (source) => controls.get(pipeline.name)?.useFeed(source) }).catch(
          (error) => signal.aborted || log.error(`The demo's feed has stopped: ${error.message}`),
        );
      }
    }
    // The plant has a day to read, which must not delay the first chart.
    await serve(
      configs,
      { ...flags, demoBrokers: local?.brokers, startsLast: configs.at(-1), demos: controls },
      log,
      signal,
    );
  } finally {
    await local?.stop();
  }
}

export function demoCommand(): Command {
  const command = new Command('demo')
    .description('watch generated sensors, stocks and a plant (the default command)')
    .option('--kafka', 'go through real Kafka: --brokers, or else a local one, which needs Java and Maven')
    .option('--rate <number>', 'sensor readings a second (default: 24)', positiveNumber);
  return addRunOptions(command)
    .addHelpText(
      'after',
      `
Examples:
  sidestream demo --rate 1000
  sidestream demo --kafka
  sidestream demo --kafka --brokers localhost:9092`,
    )
    .action(demo);
}
