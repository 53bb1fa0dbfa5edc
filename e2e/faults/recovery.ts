import { waitFor } from '../support/wait-for.ts';
import { nameOf, PARTITIONS, type Seat, TOPICS } from './fleet.ts';
import type { Stage } from './stage.ts';

export const RECOVERY_LIMITS_MS = { restarted: 3000, neverReturned: 10_000 };

/** Kills an instance at the worst moment, when its open transaction hides the outputs from their readers. */
async function timeOutage({ rig, brokers, fleet }: Stage, seat: Seat, afterKill: () => Promise<unknown>) {
  await fleet.running();
  const options = ['-C', '-u', '-o', 'end', '-X', 'isolation.level=read_committed', '-X', 'fetch.wait.max.ms=20'];
  const reader = rig.spawn('kcat', ['-b', rig.brokers, '-t', TOPICS.high, '-f', '%p %T\n', ...options]);
  // Records keep the time at which they were written to the source.
  const flowsSince = (time: number) => {
    const records = reader.stdout.split('\n').map((line) => line.split(' ').map(Number));
    return new Set(records.filter(([, stamp]) => stamp! > time).map(([partition]) => partition)).size === PARTITIONS;
  };
  await waitFor(() => flowsSince(0));

  const held = await brokers.wire.hold('TxnOffsetCommit', nameOf(seat));
  await seat.instance.kill();
  held.release();
  const killedAt = Date.now();
  const [resumedAt] = await Promise.all([waitFor(() => flowsSince(killedAt)).then(Date.now), afterKill()]);
  await reader.kill();
  return resumedAt - killedAt;
}

/** How long it takes until a reader of committed output gets new readings on every partition, for each instance. */
export async function timeRecovery(stage: Stage): Promise<Record<keyof typeof RECOVERY_LIMITS_MS, number[]>> {
  const times = { restarted: [] as number[], neverReturned: [] as number[] };
  for (const seat of stage.fleet.seats) {
    times.restarted.push(await timeOutage(stage, seat, () => seat.instance.restart()));
    times.neverReturned.push(await timeOutage(stage, seat, async () => {}));
    await seat.instance.restart();
  }
  return times;
}
