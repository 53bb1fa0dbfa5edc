// A pipeline as the engine sees it. The engine asks these traits, and never what kind a source is.
import type { Connection } from '../../shared/connection.ts';
import type {
  FileSinkConfig,
  OutputConfig,
  PipelineConfig,
  ReceiverConfig,
  SinkConfig,
} from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { PipelineInfo } from '../../shared/status.ts';

export interface SourceTraits {
  /** The topic, the file's path or the generator. */
  name: string;
  /** What the saved job knows it by. */
  identity: string;
  /** How many readings before its end a pipeline starts when nothing is saved and `from` is not given. */
  backlog: number;
  isFinite?: boolean;
  /** It could be read ahead of its pace, but what the pipeline has not committed has not happened yet. */
  isPaced?: boolean;
  /** It is meant to be far from its end, so being behind is not catching up. */
  isReplay?: boolean;
  /** Its oldest readings are deleted in time. */
  losesPast?: boolean;
  /** Its rows can be edited, or added to after it was finished. */
  isEditable?: boolean;
  /** It can be opened before it is known how to read it. Its records then wait. */
  detectsLate?: boolean;
  /** How it is read, where that needs no detection. */
  read?: ReadSettings;
  /** Makes it shareable: a consumer group shares out this topic's partitions, and positions are its offsets. */
  topic?: string;
}

export interface SinkTraits {
  /** Each record must arrive exactly once. */
  keepsRecords?: boolean;
  /** It is written in the commit's own transaction, so any number of workers can share it. */
  isTransactional?: boolean;
}

/** The checked settings, and all that follows from them. Plain data, so that it can be posted to a thread. */
export interface Plan extends PipelineConfig {
  traits: SourceTraits;
  /** What anyone who can open the page may see. */
  shown: Pick<PipelineInfo, 'source' | 'outputs'>;
  /** How many readings before the end of the source it starts when no position is saved. */
  backlog: number;
  /** A pipeline without sinks only watches, and commits to memory. */
  commitsTo: 'kafka' | 'file' | 'memory';
  /** Whether any sink does. */
  keepsRecords: boolean;
  /** Whether it can have several workers. */
  isShared: boolean;
  /** Nothing of a whole file that is only watched was sent anywhere, so each revision splits all of it again. */
  splitsAgain: boolean;
  /** Where people open the page, for the links in events. Left out where none is served. */
  pageUrl?: string;
}

/** The sinks of all outputs. */
export const sinksOf = ({ outputs }: PipelineConfig): SinkConfig[] => Object.values(outputs).flatMap(({ to }) => to);

export const isFileSink = (sink: SinkConfig) => sink !== 'console' && 'file' in sink;

/** One for each file, however many outputs share it. */
export const fileSinksOf = (pipeline: PipelineConfig): FileSinkConfig[] => [
  ...new Map(sinksOf(pipeline).flatMap((sink) => (isFileSink(sink) ? [[sink.file, sink]] : []))).values(),
];

export const isKafkaSink = (sink: SinkConfig) => sink !== 'console' && 'kafka' in sink;

export const sinkTopicsOf = (pipeline: PipelineConfig): string[] => [
  ...new Set(sinksOf(pipeline).flatMap((sink) => (isKafkaSink(sink) ? sink.kafka : []))),
];

/** A receiver is told of events by the notifier, after their commit. Workers do not write to it. */
export const isReceiver = (sink: SinkConfig): sink is ReceiverConfig =>
  sink !== 'console' && ('webhook' in sink || 'alertmanager' in sink);

/** Whether its shape is that of messages alone, and not of any record. */
export const hasOnlyReceivers = ({ to }: OutputConfig): boolean => to.length > 0 && to.every(isReceiver);

/** The band names, `rejected` or `episodes` that an output takes. None if only the process function feeds it. */
export function takesOf({ takes = [] }: OutputConfig, bands: string[]): string[] {
  const names = [takes].flat();
  return names.includes('all') ? [...bands, 'rejected'] : [...new Set(names)];
}

export const sendsEvents = ({ shown }: Plan): boolean => shown.outputs.some(({ takes }) => takes.includes('episodes'));

/** Only for a pipeline that names a topic: the others may have no brokers. */
export const connectionOf = ({ brokers = [], tls, sasl }: Partial<Connection>): Connection => ({ brokers, tls, sasl });
