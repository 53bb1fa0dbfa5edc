import type { Log } from '../base/log.ts';
import type { KafkaTransaction } from '../kafka/producer.ts';
import type { Plan } from '../model/plan.ts';
import type { Source } from '../model/source.ts';
import type { Store } from '../model/store.ts';
import { type CommitPoint, filesIn, type OpenOptions, type StateFiles } from './commit-point.ts';
import { LocalStore, openLocalCommitPoint } from './local.ts';
import type { Job } from './rule-log.ts';

/** Only for a pipeline that needs it, as kafkajs is large. */
const onKafka = () => import('./kafka.ts');

export async function openCommitPoint(plan: Plan, options: OpenOptions): Promise<CommitPoint> {
  if (plan.commitsTo === 'kafka') return (await onKafka()).openKafkaCommitPoint(plan, options);
  return openLocalCommitPoint(options.files, options.isReadOnly);
}

/** Opens what a pipeline with sinks has saved, and makes no topic and no file. */
export function readCommitPoint(plan: Plan, folder: string, log: Pick<Log, 'warn'>): Promise<CommitPoint> {
  const { signal } = new AbortController();
  return openCommitPoint(plan, { files: filesIn(folder), partitions: 1, isReadOnly: true, log, signal });
}

export async function openStore(
  plan: Plan,
  files: StateFiles,
  worker: string,
  job: Job,
  source: Pick<Source, 'extents'>,
): Promise<Store<KafkaTransaction>> {
  if (plan.commitsTo === 'kafka') return new (await onKafka()).KafkaStore(plan, worker, job);
  return new LocalStore(source, worker, job.run, files.checkpoints);
}
