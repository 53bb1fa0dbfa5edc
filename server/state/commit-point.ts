// The one place where a pipeline commits: a Kafka transaction, a file or memory. Its rule log lies in the same place.

import { join } from 'node:path';
import type { Log } from '../base/log.ts';
import type { Progress } from '../model/checkpoint.ts';
import type { GroupOffsets } from './group-offsets.ts';
import type { Job, RuleLog } from './rule-log.ts';
import type { SummaryFeed, SummaryListener } from './summary-feed.ts';

/** Evidence of an earlier run that lies outside the rule log. */
export interface Traces {
  offsets: GroupOffsets;
  /** Each in words. If there is one and no job, the rule log has been lost. */
  signs: string[];
  statePartitions?: number;
}

/** What a pipeline has saved, as the main thread reads it. */
export interface CommitPoint {
  ruleLog: RuleLog;
  /** For messages. */
  places: { ruleLog: string; checkpoints: string };
  /** Up to `stable` it waits for no worker, but may miss a commit. Up to `written` it waits for open transactions. */
  progress(job: Job, upTo?: 'stable' | 'written'): Promise<Progress>;
  traces(): Promise<Traces>;
  /** The consumer group's members, of all instances. Empty for a local commit point, which a file lock guards. */
  members(): Promise<{ name: string; host: string }[]>;
  /** Of the output topics that exist, by name. */
  outputIds(): Promise<Record<string, string>>;
  /** Checks that output topics would keep the records from these positions on, and makes those that are missing. */
  openOutputs(positions: ReadonlyMap<number, number>): Promise<void>;
  /** Only where there may be other instances. */
  shareSummaries?(run: string, listener: SummaryListener): SummaryFeed;
  close(): Promise<void>;
}

/** Where a pipeline without a Kafka sink keeps its state. Without `checkpoints`, they are kept in memory. */
export interface StateFiles {
  ruleLog: string;
  checkpoints?: string;
}

export const filesIn = (folder: string): StateFiles => ({
  ruleLog: join(folder, 'rules.jsonl'),
  checkpoints: join(folder, 'checkpoint.json'),
});

export const watcherFiles = (slot: string, keepsPosition = false): StateFiles => ({
  ruleLog: `${slot}.jsonl`,
  checkpoints: keepsPosition ? `${slot}.checkpoint.json` : undefined,
});

export interface OpenOptions {
  files: StateFiles;
  partitions: number;
  /** Makes no topic and no file. */
  isReadOnly: boolean;
  log: Pick<Log, 'warn'>;
  signal: AbortSignal;
}
