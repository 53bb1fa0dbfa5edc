import { expect, test } from 'vitest';
import { detectFile, fileOf } from '../connectors/file/source.rig.ts';
import { checkPipeline } from '../runtime/plan/check.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { EPOCH } from './sources.rig.ts';
import { timeOrderOf } from './time-order.ts';

const YEAR_2099 = Date.UTC(2099, 0) / 1000 - EPOCH;

async function orderOf(rows) {
  const file = fileOf(`device,time,value\n${rows.map(([key, seconds]) => `${key},${EPOCH + seconds},1\n`).join('')}`);
  const { read } = await detectFile(file, { key: 'device', time: 'time', timeUnit: 's' }, true);
  return timeOrderOf(planOf(checkPipeline({ name: 'order', source: { file }, rule: { threshold: 1 } }, '.')), read);
}

const seconds = (count) => Array.from({ length: count }, (_, second) => second);
const byTime = (keys, count) => seconds(count).flatMap((second) => [...keys].map((key) => [key, second]));
const byKey = (keys, times) => [...keys].flatMap((key) => times.map((second) => [key, second]));

test.each([
  ['keys that take turns', byTime('abc', 9), 'oldest-first'],
  ['the same from the end', byTime('abc', 9).reverse(), 'newest-first'],
  ['one key from the end', byKey('a', [3, 2, 1]), 'newest-first'],
  ['keys that never repeat, from the end', seconds(9).map((n) => [`k${n}`, -n]), 'newest-first'],
  ['groups that each run newest first', byKey('abc', seconds(9).reverse()), 'newest-first'],
  ['a wrong time in a newest-first file', byKey('a', [9, 8, 7, YEAR_2099, 5, 4, 3]), 'newest-first'],
  ['a wrong first time', byKey('a', [YEAR_2099, 1, 2]), 'oldest-first'],
  ['only a wrong time and one more', byKey('a', [YEAR_2099, 1]), 'oldest-first'],
  ['some late readings', byKey('a', [1, 3, 2, 5, 4, 7, 6]), 'oldest-first'],
  ['groups', byKey('abc', seconds(3)), 'grouped'],
  ['groups that are longer than a chunk', byKey('ab', seconds(50_000)), 'grouped'],
  ['a key that takes over from another', [...byKey('a', [1, 2, 3]), ...byKey('b', [4, 5, 6])], 'oldest-first'],
  ['keys that send in bursts', [...byKey('ab', [1, 2, 3]), ...byKey('ab', [4, 5, 6])], 'oldest-first'],
])('the order of %s', async (_name, rows, order) => {
  expect(await orderOf(rows)).toBe(order);
});
