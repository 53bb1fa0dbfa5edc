import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isKafkaSink, sinksOf, sourceNameOf } from '../../shared/pipeline-parts.ts';
import type { Batch } from '../core/batch.ts';
import { MANNERS, type Records, type Sink, type SinkState } from '../core/sink.ts';
import { limitsOf } from '../kafka/admin.ts';
import type { Cluster } from '../kafka/cluster.ts';
import type { Producer } from '../kafka/producer.ts';
import { TopicWriter } from './kafka-topic.ts';

export const sinkTopicsOf = (config: PipelineConfig): string[] => [
  ...new Set(
    sinksOf(config)
      .filter(isKafkaSink)
      .map(({ kafka }) => kafka),
  ),
];

function mannersFor(topic: string, { outputs }: PipelineConfig): Uint8Array {
  return Uint8Array.from(Object.values(outputs), ({ takes, to }) => {
    if (!to.filter(isKafkaSink).some(({ kafka }) => kafka === topic)) return MANNERS.NOT_AT_ALL;
    // An output that gets rejected records only by taking `all` passes them on untouched, like the rest.
    return [takes].flat().includes('rejected') ? MANNERS.WITH_REASONS : MANNERS.AS_IT_IS;
  });
}

/** Writes every output that goes to a topic. What it sends becomes durable with the producer's next commit. */
export class KafkaSink implements Sink {
  private constructor(
    private readonly writers: TopicWriter[],
    private readonly producer: Producer,
  ) {}

  static async open(config: PipelineConfig, sourcePartitions: number, cluster: Cluster, producer: Producer) {
    const origin = {
      name: sourceNameOf(config.source),
      partitions: 'kafka' in config.source ? sourcePartitions : undefined,
    };
    const writers = sinkTopicsOf(config).map(async (name) => {
      const [topic, limits] = await Promise.all([cluster.topic(name), limitsOf(cluster, name)]);
      return new TopicWriter(topic, limits, origin, mannersFor(name, config), producer);
    });
    return new KafkaSink(await Promise.all(writers), producer);
  }

  write(batch: Batch, records: Records): void {
    for (const writer of this.writers) writer.write(batch, records);
  }

  ready(): Promise<void> {
    return this.producer.ready();
  }

  async flush(): Promise<SinkState> {
    for (const writer of this.writers) writer.seal();
    return {};
  }

  async close(): Promise<void> {}
}
