import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { Progress } from '../core/checkpoint.ts';
import type { Log } from '../core/log.ts';
import { FileJournal } from '../state/file-journal.ts';
import type { GroupOffsets } from '../state/group-offsets.ts';
import { readProgressFile } from '../state/local-store.ts';
import { type Job, RuleLog } from '../state/rule-log.ts';
import { commitPointOf } from '../state/store.ts';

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
  close(): Promise<void>;
  /** For messages. */
  places: { ruleLog: string; checkpoints: string };
  /** Only where checkpoints are in a file. */
  checkpointFile?: string;
  /** Up to `written`, it waits for transactions that are open, and so misses no commit. */
  progress(job: Job, upTo?: 'stable' | 'written'): Promise<Progress>;
  traces(): Promise<Traces>;
  /** The workers of all instances that no lock would keep out. */
  members(): Promise<{ name: string; host: string }[]>;
  /** Of the output topics that exist, by name. */
  outputIds(): Promise<Record<string, string>>;
  /** Checks that output topics would keep the records from these positions on, and makes those that are missing. */
  openOutputs(positions: ReadonlyMap<number, number>): Promise<void>;
}

export interface Opening {
  folder: string;
  partitions: number;
  /** Makes no topic and no file. */
  isReadOnly: boolean;
  log: Pick<Log, 'warn'>;
  signal: AbortSignal;
}

async function openFiles(logFile: string, checkpointFile: string, isReadOnly: boolean): Promise<CommitPoint> {
  const ruleLog = await (isReadOnly && !existsSync(logFile)
    ? RuleLog.empty()
    : RuleLog.open(logFile, (listener) => FileJournal.open(logFile, listener)));
  return {
    ruleLog,
    close: () => ruleLog.close(),
    places: { ruleLog: logFile, checkpoints: checkpointFile },
    checkpointFile,
    progress: ({ run }) => readProgressFile(checkpointFile, run),
    traces: async () => ({ offsets: new Map(), signs: existsSync(checkpointFile) ? [`${checkpointFile} exists`] : [] }),
    members: async () => [],
    outputIds: async () => ({}),
    openOutputs: async () => {},
  };
}

export const openFileCommitPoint = (folder: string, isReadOnly: boolean): Promise<CommitPoint> =>
  openFiles(join(folder, 'rules.jsonl'), join(folder, 'checkpoint.json'), isReadOnly);

export const openWatchersCommitPoint = (slot: string, isReadOnly: boolean): Promise<CommitPoint> =>
  openFiles(`${slot}.jsonl`, `${slot}.checkpoint.json`, isReadOnly);

/** Of a pipeline with sinks. */
export async function openCommitPoint(config: PipelineConfig, opening: Opening): Promise<CommitPoint> {
  if (commitPointOf(config) === 'kafka')
    return (await import('./kafka-setup.ts')).openKafkaCommitPoint(config, opening);
  return openFileCommitPoint(opening.folder, opening.isReadOnly);
}
