import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isKafkaSink, sinksOf } from '../../shared/pipeline-parts.ts';
import type { Progress } from '../core/checkpoint.ts';
import type { Cluster } from '../kafka/cluster.ts';
import type { Producer } from '../kafka/producer.ts';

/** A worker's right to some partitions, from what was last committed until any doubt arises. */
export interface Claim {
  partitions: number[];
  /** How many partitions were shared out, and among which workers. */
  total: number;
  members: string[];
  saved: Progress;
  /** Aborts, with the cause, when the partitions must be handed back. One more commit may be tried. */
  ended?: AbortSignal;
  /** Where the commit point is a transaction: what sinks must write through to be part of it. */
  kafka?: { cluster: Cluster; producer: Producer };
  /** Covers exactly what was written before the call, even though `changes` may come later. */
  commit(changes: Promise<Progress>): Promise<void>;
  close(): void;
}

/** A pipeline's one commit point, as one worker uses it. */
export interface Store {
  claim(signal: AbortSignal): Promise<Claim>;
  /** After the last claim. */
  leave(): Promise<void>;
}

/** A pipeline without sinks only watches, and commits nothing. */
export function commitPointOf(config: PipelineConfig): 'kafka' | 'file' | 'none' {
  const sinks = sinksOf(config);
  if (sinks.some(isKafkaSink)) return 'kafka';
  return sinks.length > 0 ? 'file' : 'none';
}

/** Only from topic to topics can the work be shared. */
export const needsOneWorker = (config: PipelineConfig): boolean =>
  !('kafka' in config.source && commitPointOf(config) === 'kafka' && sinksOf(config).every(isKafkaSink));
