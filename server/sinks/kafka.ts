import { isKafkaSink, type PipelineConfig, sinksOf, sourceNameOf } from '../../shared/pipeline.ts';
import type { Batch } from '../core/batch.ts';
import type { Records, Sink, SinkState } from '../core/sink.ts';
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

/** Writes every output that goes to a topic. What it sends becomes durable with the producer's next commit. */
export class KafkaSink implements Sink {
  /** By output. */
  private readonly targets: TopicWriter[][];
  /** By output: one that takes everything passes rejected records on untouched. */
  private readonly explains: boolean[];

  private constructor(
    config: PipelineConfig,
    private readonly writers: Map<string, TopicWriter>,
    private readonly producer: Producer,
  ) {
    const outputs = Object.values(config.outputs);
    this.targets = outputs.map(({ to }) => to.filter(isKafkaSink).map(({ kafka }) => writers.get(kafka)!));
    this.explains = outputs.map(({ takes }) => takes !== 'all');
  }

  static async open(config: PipelineConfig, sourcePartitions: number, cluster: Cluster, producer: Producer) {
    const origin = {
      name: sourceNameOf(config.source),
      partitions: 'kafka' in config.source ? sourcePartitions : undefined,
    };
    const writers = sinkTopicsOf(config).map(async (name) => {
      const [topic, limits] = await Promise.all([cluster.topic(name), limitsOf(cluster, name)]);
      return [name, new TopicWriter(topic, limits, origin, producer)] as const;
    });
    return new KafkaSink(config, new Map(await Promise.all(writers)), producer);
  }

  write(batch: Batch, { length, output, row, start, end }: Records): void {
    const { targets, explains } = this;
    const now = Date.now();
    for (const writer of this.writers.values()) writer.setClock(now);
    for (let record = 0; record < length; record++) {
      const index = output[record]!;
      const writers = targets[index]!;
      for (let at = 0; at < writers.length; at++) {
        writers[at]!.write(batch, row[record]!, start[record]!, end[record]!, explains[index]!);
      }
    }
  }

  ready(): Promise<void> {
    return this.producer.ready();
  }

  async flush(): Promise<SinkState> {
    for (const writer of this.writers.values()) writer.seal();
    return {};
  }

  async close(): Promise<void> {}
}
