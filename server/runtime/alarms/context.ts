import { openEpisodesIn } from '../../worker/watch/live.ts';
import type { Prepared } from '../start/prepare.ts';
import type { WorkerPool } from '../worker-pool.ts';
import type { AlarmContext } from './alarms.ts';
import type { AlarmSource, PartitionList } from './lists.ts';

/** Asks the workers for a pool's alarms, and the commit point for those that they do not have. */
function alarmSourceOf(pool: WorkerPool, prepared: Prepared): AlarmSource {
  const { committed, supervisors } = pool;
  const { plan, commitPoint, job, signal } = prepared;
  const summaries = committed.episodes;

  async function fromWorkers(): Promise<Record<number, PartitionList>> {
    // A worker is at least as far as its last summary. One without an assignment lists nothing.
    const before = new Map(summaries);
    const answers = await Promise.all(supervisors.map((supervisor) => supervisor.ask((worker) => worker.alarms())));
    const lists: Record<number, PartitionList> = {};
    for (const alarm of answers.flatMap((alarms) => alarms ?? [])) {
      lists[alarm.partition] ??= { longest: [], digest: before.get(alarm.partition)?.digest ?? Number.NaN };
      lists[alarm.partition]!.longest.push(alarm);
    }
    return lists;
  }

  async function read(): Promise<Record<number, PartitionList>> {
    const wanted = [...summaries].flatMap(([partition, { count, longest }]) =>
      count > longest.length ? partition : [],
    );
    const own = wanted.every((partition) => pool.isOwn(partition)) ? await fromWorkers() : {};
    if (wanted.every((partition) => own[partition])) return own;
    return openEpisodesIn(await commitPoint.progress(job), plan.name, Number.POSITIVE_INFINITY);
  }

  return { summaries, read, signal };
}

export const alarmContextOf = (pool: WorkerPool, prepared: Prepared): AlarmContext => ({
  ruleLog: prepared.ruleLog,
  run: prepared.job.run,
  source: alarmSourceOf(pool, prepared),
  hasGroups: prepared.plan.read.group !== undefined,
  isCounted: () => pool.committed.inForce > 0,
  isCatchingUp: () => pool.isCatchingUp,
  isLookingBack: () => [...pool.committed.episodes.values()].some(({ lackingPast }) => lackingPast?.length),
  catchUp: () => pool.catchUp(),
  closeRetired: (partition, retired) => pool.tell(partition, { retired }),
});
