import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { Rig } from './rig.ts';

/** A new input topic, and the command that splits it at 30 into two others. */
export async function routing(rig: Rig, partitions = 1, config = {}) {
  const topic = await rig.topic('in', partitions, config);
  const [high, low] = [rig.name('high'), rig.name('low')];
  const watch = ['run', '--brokers', rig.brokers, '--topic', topic, '--threshold', '30'];
  return { topic, high, low, rejected: `${topic}.rejected`, watch, route: [...watch, '--high', high, '--low', low] };
}

export const valuesOf = (records: { value: string | null }[]) => records.map(({ value }) => value);

export const eventsIn = async (rig: Rig, topic: string): Promise<EpisodeEvent[]> =>
  (await rig.judge.read(topic)).map(({ value }) => JSON.parse(value!));

export const counted = (count: number) => (status: { totals: { in: number } }) => status.totals.in >= count;
