import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { sourceNameOf } from '../../shared/pipeline-parts.ts';
import { noProgress, type Progress } from '../core/checkpoint.ts';
import { FileJournal } from '../state/file-journal.ts';
import { checkpointFileIn, readProgressFile } from '../state/local-store.ts';
import { type Job, RuleLog } from '../state/rule-log.ts';
import { commitPointOf } from '../state/store.ts';

/** What a pipeline has saved, as the main thread reads it. */
export interface CommitPoint {
  ruleLog: RuleLog;
  progress(job: Job): Promise<Progress>;
}

const openFileLog = (path: string) => RuleLog.open(path, (listener) => FileJournal.open(path, listener));

export const ruleFileIn = (folder: string): string => join(folder, 'rules.jsonl');

/** Watchers are never refused, so those that judge different things must not share a rule. */
export function watchersRuleFile({ source, read, rule }: PipelineConfig, folder: string): string {
  const subject = JSON.stringify([sourceNameOf(source), read.value, rule.bands.length]);
  return join(folder, `watch-${createHash('sha256').update(subject).digest('hex').slice(0, 8)}.jsonl`);
}

export async function openFileCommitPoint(folder: string): Promise<CommitPoint> {
  return {
    ruleLog: await openFileLog(ruleFileIn(folder)),
    progress: ({ run }) => readProgressFile(checkpointFileIn(folder), run),
  };
}

export async function openWatchersCommitPoint(config: PipelineConfig, folder: string): Promise<CommitPoint> {
  return { ruleLog: await openFileLog(watchersRuleFile(config, folder)), progress: async () => noProgress() };
}

export async function openCommitPoint(config: PipelineConfig, folder: string, partitions: number, signal: AbortSignal) {
  const kind = commitPointOf(config);
  if (kind === 'kafka') return (await import('./kafka-setup.ts')).openKafkaCommitPoint(config, partitions, signal);
  return kind === 'file' ? openFileCommitPoint(folder) : openWatchersCommitPoint(config, folder);
}
