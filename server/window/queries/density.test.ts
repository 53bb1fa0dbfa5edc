import { expect, test } from 'vitest';
import { topicRig } from '../windows.rig.ts';

const MINUTE = 60_000;
/** 20 keys that report together at these minutes. */
const fleet = (minutes) =>
  minutes.flatMap((minute) =>
    Array.from({ length: 20 }, (_, key) => [`k${key}`, Date.UTC(2024, 0) + minute * MINUTE, key]),
  );

test('keys that report together leave no empty columns', async () => {
  const { ask } = topicRig([fleet([...Array(60).keys()])]);
  const { columnMs, counts } = await ask('density', { edges: [0, 9, 30], columns: 400 });
  expect(columnMs).toBe(MINUTE);
  expect(counts[0]).toEqual(Array(60).fill([10, 10]));
  await expect(ask('density', { edges: [1, 1] })).rejects.toThrow('Each edge must be greater');
});

test('the pace is that of a usual key, whatever an outage or one busy key does', async () => {
  const busy = Array.from({ length: 5000 }, (_, second) => ['busy', Date.UTC(2024, 0) + second * 1000, 1]);
  const { ask } = topicRig([fleet([0, 1, 2, 600, 601]), busy]);
  expect((await ask('pace')).intervalMs).toBe(MINUTE);
  expect((await topicRig([fleet([0])]).ask('pace')).intervalMs).toBeNull();
});
