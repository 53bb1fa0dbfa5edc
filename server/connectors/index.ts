// The list of connectors, each under the word that names it in a pipeline file.

import type { SinkConfig, SourceConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { KafkaTransaction } from '../kafka/producer.ts';
import { Formulas } from '../model/formulas.ts';
import { type Plan, sinksOf } from '../model/plan.ts';
import type { Reader } from '../model/source.ts';
import type { Assignment } from '../model/store.ts';
import type { Input } from '../model/watch/inputs.ts';
import type { OpenSource, SinkConnector, SourceConnector } from './connector.ts';
import { consoleSink } from './console/connector.ts';
import { fileSink, fileSource } from './file/connector.ts';
import { generatorSource } from './generator/connector.ts';
import { kafkaSink, kafkaSource } from './kafka/connector.ts';
import { alertmanagerSink, webhookSink } from './receivers.ts';

const SOURCES = { kafka: kafkaSource, file: fileSource, generator: generatorSource };
const SINKS = {
  console: consoleSink,
  file: fileSink,
  kafka: kafkaSink,
  webhook: webhookSink,
  alertmanager: alertmanagerSink,
};

const kindIn = <Kinds extends object>(kinds: Kinds, settings: SourceConfig | SinkConfig) =>
  (typeof settings === 'string' ? [settings] : Object.keys(settings)).find((word) => word in kinds) as keyof Kinds;

export function sourceConnectorOf(source: SourceConfig) {
  const kind = kindIn(SOURCES, source);
  return { kind, ...(SOURCES[kind] as SourceConnector<SourceConfig>) };
}

export function sinkConnectorOf(sink: SinkConfig) {
  const kind = kindIn(SINKS, sink);
  return { kind, ...(SINKS[kind] as SinkConnector<SinkConfig>) };
}

/** The reader also fills the fields that `inputs` need. */
export const openSource = (plan: Plan, read: ReadSettings, reader?: Reader, inputs?: Input[]): Promise<OpenSource> =>
  sourceConnectorOf(plan.source).open(plan.source, plan, new Formulas({ ...plan, inputs }).forReader(read), reader);

/** Yields each sink as it is opened, so that the caller can close those that came before a failure. */
export async function* openSinks(plan: Plan, assignment: Assignment<KafkaTransaction>) {
  const kinds = new Set<string>(sinksOf(plan).map((sink) => kindIn(SINKS, sink)));
  for (const [kind, connector] of Object.entries(SINKS))
    if (kinds.has(kind) && connector.open) yield* connector.open(plan, assignment);
}
