// What works on a pipeline that has been checked. Apart from its schema, so that a worker need not load zod.
import type { Connection } from './connection.ts';
import type { PipelineConfig, SinkConfig, SourceConfig } from './pipeline.ts';

export const isFileSink = (sink: SinkConfig) => sink !== 'console' && 'file' in sink;

export const isKafkaSink = (sink: SinkConfig) => sink !== 'console' && 'kafka' in sink;

export const isWebhookSink = (sink: SinkConfig) => sink !== 'console' && 'webhook' in sink;

/** The sinks of all outputs. */
export const sinksOf = ({ outputs }: PipelineConfig): SinkConfig[] => Object.values(outputs).flatMap(({ to }) => to);

/** The topic, the file's path or the generator. */
export const sourceNameOf = (source: SourceConfig): string =>
  'kafka' in source ? source.kafka : 'file' in source ? source.file : source.generator;

/** A file that is read once and at full speed. */
export const isWholeFile = (source: SourceConfig): boolean => 'file' in source && !source.follow && !source.speed;

/** Only for a pipeline that names a topic: the others may have no brokers. */
export const connectionOf = ({ brokers = [], tls, sasl }: Partial<Connection>): Connection => ({ brokers, tls, sasl });

export function endpointOf(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(':');
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(address.slice(colon + 1)) };
}

/** The environment variable that stands in for a setting: KAFKA_SASL_TOKEN_FILE for `sasl.tokenFile`. */
export const variableOf = (setting: string): string => `KAFKA_${setting.replace(/\.|(?=[A-Z])/g, '_').toUpperCase()}`;
