// Gives workers the open episodes that they could not see begin, found by a window query. They are needed when a
// `silent` watch is added, when a pipeline starts at its newest readings, and when a file runs newest first.

import { once } from 'node:events';
import { formatCount } from '../../../shared/format.ts';
import { pause } from '../../base/backoff.ts';
import type { PastEpisode, PastReply } from '../../model/watch/past.ts';
import { isOutOfService } from '../../state/annotations.ts';
import { parseReply, type Task } from '../../window/queries/query.ts';
import type { WindowThread } from '../../window/thread.ts';
import type { Prepared } from '../start/prepare.ts';
import type { WorkerPool } from '../worker-pool.ts';

/** For the workers to commit what they were told. If they lose it, they are told again. */
const COMMIT_MS = 2000;
const RETRY_MS = 30_000;
/** Bounds the read, however much a topic holds. A file is taken whole, as the pipeline has read all of it too. */
const PAST_READINGS = 10_000_000;

/** Runs until the pool stops. */
export async function recallPast(pool: WorkerPool, prepared: Prepared, windows: WindowThread): Promise<void> {
  const { committed, signal } = pool;
  const { ruleLog, log, plan } = prepared;
  const window = plan.traits.isEditable ? { all: true as const } : { last: PAST_READINGS };

  const isInService = ({ key, lastSeen }: PastEpisode) =>
    !isOutOfService(ruleLog.annotations.retired.get(Buffer.from(key, 'base64').toString()), lastSeen);

  async function recall(partitions: number[]): Promise<void> {
    const watches = [...new Set(partitions.flatMap((partition) => committed.episodes.get(partition)!.lackingPast!))];
    const query: Task = { kind: 'past', body: { ...window, watches } };
    const { revision, found, readings } = await parseReply<PastReply>(windows.ask(query, signal));
    if (readings === window.last)
      log.warn(
        `Looking back has stopped at ${formatCount(PAST_READINGS)} readings. A key that fell silent before those has no alarm.`,
      );
    for (const each of found) each.episodes = each.episodes.filter(isInService);
    for (const partition of partitions)
      pool.tell(partition, { past: { revision, found: found.filter((each) => each.partition === partition) } });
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
