// The one place where a pipeline commits: a Kafka transaction, a file or memory. Its rule log lies in the same place.

import type { Log } from '../base/log.ts';
import type { KafkaTransaction } from '../kafka/producer.ts';
import type { Progress } from '../model/checkpoint.ts';
import type { Plan } from '../model/plan.ts';
import type { Source } from '../model/source.ts';
import type { Store } from '../model/store.ts';
import type { GroupOffsets } from './group-offsets.ts';
import { LocalStore, openLocalCommitPoint, type StateFiles } from './local.ts';
import type { Job, RuleLog } from './rule-log.ts';
import type { SummaryFeed, SummaryListener } from './summary-feed.ts';

/** What a run leaves beside its job. */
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
  /** Up to `written`, it waits for transactions that are open, and so misses no commit. */
  progress(job: Job, upTo?: 'stable' | 'written'): Promise<Progress>;
  traces(): Promise<Traces>;
  /** The workers of all instances that no lock would keep out. */
  members(): Promise<{ name: string; host: string }[]>;
  /** Of the output topics that exist, by name. */
  outputIds(): Promise<Record<string, string>>;
  /** Checks that output topics would keep the records from these positions on, and makes those that are missing. */
  openOutputs(positions: ReadonlyMap<number, number>): Promise<void>;
  /** Only where there may be other instances. */
  shareSummaries?(run: string, listener: SummaryListener): SummaryFeed;
  close(): Promise<void>;
}

export interface Opening {
  files: StateFiles;
  partitions: number;
  /** Makes no topic and no file. */
  isReadOnly: boolean;
  log: Pick<Log, 'warn'>;
  signal: AbortSignal;
}

/** Only for a pipeline that needs it, as kafkajs is large. */
const onKafka = () => import('./kafka.ts');

export async function openCommitPoint(plan: Plan, opening: Opening): Promise<CommitPoint> {
  if (plan.commitsTo === 'kafka') return (await onKafka()).openKafkaCommitPoint(plan, opening);
  return openLocalCommitPoint(opening.files, opening.isReadOnly);
}

export async function openStore(
  plan: Plan,
  files: StateFiles,
  worker: string,
  job: Job,
  source: Source,
): Promise<Store<KafkaTransaction>> {
  if (plan.commitsTo === 'kafka') return new (await onKafka()).KafkaStore(plan, worker, job);
  return new LocalStore(source, worker, job.run, files.checkpoints);
}
