import type { Instance } from './instance.ts';
import type { Judge } from './judge.ts';
import { expect } from './vitest.ts';
import { waitFor } from './wait-for.ts';

/** For a broker. By default its cleaner looks for work every 15 s. */
export const EAGER_CLEANER = { 'log.cleaner.backoff.ms': 100 };
/** For a topic, so that each write lets the cleaner at the one before. */
export const COMPACTED = { 'cleanup.policy': 'compact', 'segment.ms': 1, 'min.cleanable.dirty.ratio': 0 };

/**
 * Has three high readings replaced by low ones in a new compacted topic, and expects the windows to lose them.
 * `start` runs a pipeline that splits the topic at 30.
 */
export async function expectCompactionInWindows(
  judge: Judge,
  topic: string,
  time: number,
  start: () => Promise<Instance>,
): Promise<void> {
  await judge.createTopic(topic, 1, COMPACTED);
  const round = (value: number) => ['a', 'b', 'c'].map((key) => ({ key, value: `${key},${time},${value}` }));
  await judge.send(topic, round(99));
  const app = await start();
  await app.waitFor(({ totals }) => totals.in === 3);
  const highs = async () => (await app.call('POST', 'totals', { all: true })).bands.high;
  expect(await highs()).toBe(3);
  await waitFor(async () => {
    await judge.send(topic, round(1));
    return (await judge.read(topic)).every(({ value }) => value!.endsWith(',1'));
  });
  await waitFor(highs, (count) => count === 0);
}
