// What works on a pipeline that has been checked. Apart from its schema, so that a worker need not load zod.
import type { Connection } from './connection.ts';
import type { FileSinkConfig, GeneratorConfig, PipelineConfig, SinkConfig, SourceConfig } from './pipeline.ts';

export const isFileSink = (sink: SinkConfig) => sink !== 'console' && 'file' in sink;

export const isKafkaSink = (sink: SinkConfig) => sink !== 'console' && 'kafka' in sink;

export const isWebhookSink = (sink: SinkConfig) => sink !== 'console' && 'webhook' in sink;

/** The sinks of all outputs. */
export const sinksOf = ({ outputs }: PipelineConfig): SinkConfig[] => Object.values(outputs).flatMap(({ to }) => to);

/** One for each file, however many outputs share it. */
export const fileSinksOf = (config: PipelineConfig): FileSinkConfig[] => [
  ...new Map(sinksOf(config).flatMap((sink) => (isFileSink(sink) ? [[sink.file, sink]] : []))).values(),
];

/** Whether records go to a topic or a file, where they must arrive exactly once. */
export const keepsRecords = (config: PipelineConfig): boolean =>
  sinksOf(config).some((sink) => isKafkaSink(sink) || isFileSink(sink));

/** The topic, the file's path or the generator. */
export const sourceNameOf = (source: SourceConfig): string =>
  'kafka' in source ? source.kafka : 'file' in source ? source.file : source.generator;

export const sourceKindOf = (source: SourceConfig): 'kafka' | 'file' | 'generator' =>
  'kafka' in source ? 'kafka' : 'file' in source ? 'file' : 'generator';

export const isEndlessGenerator = (source: SourceConfig): source is GeneratorConfig & { count?: undefined } =>
  'generator' in source && source.count === undefined;

export const hasEnd = (source: SourceConfig): boolean =>
  'file' in source ? !source.follow : 'generator' in source && source.count !== undefined;

/** A file that is read once and at full speed. */
export const isWholeFile = (source: SourceConfig): boolean => 'file' in source && !source.follow && !source.speed;

/** Nothing of a whole file that is only watched was sent anywhere, so each revision splits all of it again. */
export const isSplitAgain = (config: PipelineConfig): boolean =>
  isWholeFile(config.source) && sinksOf(config).length === 0;

/** Only for a pipeline that names a topic: the others may have no brokers. */
export const connectionOf = ({ brokers = [], tls, sasl }: Partial<Connection>): Connection => ({ brokers, tls, sasl });

export const addressOf = ({ host, port }: { host: string; port: number }): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

export function endpointOf(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(':');
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(address.slice(colon + 1)) };
}

/** The environment variable that stands in for a setting: KAFKA_SASL_TOKEN_FILE for `sasl.tokenFile`. */
export const variableOf = (setting: string): string => `KAFKA_${setting.replace(/\.|(?=[A-Z])/g, '_').toUpperCase()}`;
