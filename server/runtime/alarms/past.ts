// A `silent` watch that is added must know the keys that are dead already, and a pipeline that starts at its newest
// readings the episodes that began before those. Workers say which watches lack their past, and history has it.

import { once } from 'node:events';
import { pause } from '../../base/backoff.ts';
import type { Past, PastEpisode } from '../../model/watch/past.ts';
import { isOutOfService } from '../../state/annotations.ts';
import type { Task } from '../../window/queries/query.ts';
import type { WindowThread } from '../../window/thread.ts';
import type { Prepared } from '../start/prepare.ts';
import type { WorkerPool } from '../worker-pool.ts';

/** For the workers to commit what they were told. If they lose it, they are told again. */
const COMMIT_MS = 2000;
const RETRY_MS = 30_000;
/** Bounds the read, however much the source holds. */
const PAST_READINGS = 10_000_000;

/** Runs until the pool stops. */
export async function recallPast(pool: WorkerPool, prepared: Prepared, windows: WindowThread): Promise<void> {
  const { committed, signal } = pool;
  const { ruleLog, log } = prepared;

  const isInService = ({ key, lastSeen }: PastEpisode) =>
    !isOutOfService(ruleLog.annotations.retired.get(Buffer.from(key, 'base64').toString()), lastSeen);

  async function recall(partitions: number[]): Promise<void> {
    const watches = [...new Set(partitions.flatMap((partition) => committed.episodes.get(partition)!.lackingPast!))];
    const query: Task = { kind: 'past', body: { last: PAST_READINGS, watches } };
    for await (const json of windows.ask(query, signal)) {
      const { revision, found }: Past = JSON.parse(json);
      for (const each of found) each.episodes = each.episodes.filter(isInService);
      for (const partition of partitions)
        pool.tell(partition, { past: { revision, found: found.filter((each) => each.partition === partition) } });
    }
    await pause(COMMIT_MS, signal);
  }

  while (!signal.aborted) {
    const partitions = [...committed.episodes].flatMap(([partition, { lackingPast }]) =>
      lackingPast?.length && pool.isOwn(partition) ? partition : [],
    );
    if (partitions.length === 0 || pool.isCatchingUp || committed.inForce !== ruleLog.current!.revision) {
      await once(committed, 'accepted', { signal }).catch(() => {});
      continue;
    }
    await recall(partitions).catch((error: Error) => {
      if (!signal.aborted) log.warn(`Alarms that began earlier are not known yet. ${error.message}`);
      return pause(RETRY_MS, signal);
    });
  }
}
