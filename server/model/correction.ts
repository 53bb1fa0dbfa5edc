import type { Draft } from '../../shared/rule.ts';
import type { Problem } from '../../shared/status.ts';

/** The positions of a partition, from `from` up to `to`, that one revision routed. */
export interface SentSpan {
  revision: number;
  from: number;
  to: number;
}

/** Some readings by position, which stay the same whatever the source gains and whichever instance reads them. */
export interface Selection {
  /** `end` and `mark` are the partition's when they were chosen, and show whether it has been replaced since. */
  partitions: { partition: number; spans: SentSpan[]; end: number; mark: string }[];
  /** What a reading there must also satisfy. */
  filter: { from?: number; to?: number; only?: string[]; group?: string; isTimed: boolean };
  readings: number;
  /** Whether those that the source has lost are passed over. */
  acceptLoss?: boolean;
}

/** A request for corrections, with all that it left to the moment settled. */
export interface Correction extends Selection {
  id: string;
  run: string;
  topic: string;
  topicId: string;
  revision: number | null;
  basedOn: number;
  draft: Draft;
  /** Its progress lies after this offset of the state topic. */
  stateOffset: number;
}

export interface CorrectionProgress {
  /** By partition: all before it is done. */
  positions: Record<number, number>;
  read: number;
  written: number;
}

export interface CorrectionOutcome extends Pick<CorrectionProgress, 'read' | 'written'> {
  /** Null if it has finished. */
  problem: Problem | null;
}
