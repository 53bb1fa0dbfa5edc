import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import { Formulas } from '../../model/formulas.ts';
import { connectionOf, sinksOf } from '../../model/plan.ts';
import { createReader } from '../../read/reader.ts';
import type { SinkConnector, SourceConnector } from '../connector.ts';

export const kafkaSource: SourceConnector<{ kafka: string }> = {
  shown: { label: 'Kafka topic', position: 'offset', isPartitioned: true },
  nameOf: ({ kafka }) => kafka,
  traits: ({ kafka }, pipeline) => ({
    name: kafka,
    identity: `topic ${kafka}`,
    // Only all earlier readings give each key its previous one, and its clock.
    backlog:
      sinksOf(pipeline).length > 0 || new Formulas(pipeline).isStateful
        ? Number.POSITIVE_INFINITY
        : DEFAULT_WINDOW_READINGS,
    losesPast: true,
    detectsLate: true,
    topic: kafka,
  }),
  async open({ kafka }, plan, read, given) {
    const [{ KafkaSource }, reader] = await Promise.all([import('./source.ts'), given ?? createReader(read)]);
    return { source: new KafkaSource(connectionOf(plan), kafka, reader), reader };
  },
  sample: async ({ kafka }, plan) =>
    (await import('./source.ts')).sampleTopic(connectionOf(plan), kafka, !Number.isFinite(plan.backlog)),
};

export const kafkaSink: SinkConnector<{ kafka: string }> = {
  traits: { keepsRecords: true, isTransactional: true },
  nameOf: ({ kafka }) => kafka,
  forRejected: ({ name }) => ({ kafka: `${name}.rejected` }),
  async *open(plan, { total, transaction }) {
    yield await (await import('./sink.ts')).KafkaSink.open(plan, total, transaction!);
  },
};
