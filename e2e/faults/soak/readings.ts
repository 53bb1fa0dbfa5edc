import { setInterval } from 'node:timers/promises';
import type { Rig } from '../../support/rig.ts';

export const KEYS_A_SECOND = 1000;
/** Long, so that a worker's table of keys fills and is begun anew several times in half an hour. */
const KEY_LENGTH = 250;

/** Each key opens an episode, and recovers a second later. One key a second is never heard of again. */
function readingsOf(second: number): string {
  const line = (number: number, value: number) => {
    const key = `sensor_${number}_`.padEnd(KEY_LENGTH, 'x');
    return `${key}|${key},${Date.now()},${value}\n`;
  };
  const numbers = Array.from({ length: KEYS_A_SECOND }, (_, index) => second * KEYS_A_SECOND + index);
  const recovering = numbers.slice(1).map((number) => line(number - KEYS_A_SECOND, 29 - (number % 97) / 10));
  return [...recovering, ...numbers.map((number) => line(number, 31 + (number % 89) / 10))].join('');
}

/** Resolves to how many readings it wrote. */
export async function feedNewKeys(rig: Rig, topic: string, seconds: number): Promise<number> {
  const deadline = performance.now() + seconds * 1000;
  let rounds = 0;
  for await (const _ of setInterval(1000)) {
    await rig.kcat(['-P', '-t', topic, '-K', '|', '-z', 'lz4', '-X', 'enable.idempotence=true'], readingsOf(++rounds));
    if (performance.now() >= deadline) break;
  }
  return rounds * (2 * KEYS_A_SECOND - 1);
}
