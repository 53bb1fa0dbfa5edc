import { expect, test } from 'vitest';
import { detectFile, fileOf } from '../connectors/file/source.rig.ts';
import { checkPipeline } from '../runtime/plan/check.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { EPOCH } from './sources.rig.ts';
import { checkOrder, checkWatch, timeOrderOf } from './time-order.ts';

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
  [
    'a clock that is set back once, with odd times',
    byKey('abc', [...seconds(40).map((n) => n + 99), ...seconds(60).map((n) => (n % 20 === 9 ? -n : n))]),
    'oldest-first',
  ],
  [
    'an hour that is repeated each year',
    byKey(
      'a',
      seconds(1000).map((n) => n - 12 * Math.floor(n / 200)),
    ),
    'oldest-first',
  ],
  [
    'shuffled times',
    byKey(
      'a',
      seconds(20).map((n) => (n * 7) % 20),
    ),
    'unsorted',
  ],
  ['times sorted as text', byKey('a', seconds(1000).sort()), 'unsorted'],
  ['the same from the end', byKey('a', seconds(1000).sort().reverse()), 'unsorted'],
  [
    'days in the wrong order',
    byKey(
      'a',
      [3, 0, 4, 1, 5, 2, 1.5].flatMap((day) => seconds(500).map((n) => day * 1000 + n)),
    ),
    'unsorted',
  ],
])('the order of %s', async (_name, rows, order) => {
  expect(await orderOf(rows)).toBe(order);
});

test('what must take an unsorted file as it comes is refused, or warned of', async () => {
  const file = fileOf(
    `time,value\n${seconds(20)
      .map((n) => `${EPOCH + ((n * 7) % 20)},1\n`)
      .join('')}`,
  );
  const { read } = await detectFile(file, {}, true);
  const notesOf = async (check, given, source = {}) => {
    const notes = [];
    const plan = planOf(
      checkPipeline({ name: 'order', source: { file, ...source }, read: given, rule: { threshold: 1 } }, '.'),
    );
    await check(plan, read, (note) => notes.push(note));
    return notes.join();
  };
  await expect(notesOf(checkOrder, { compute: { rise: 'value - previous(value)' }, value: 'rise' })).rejects.toThrow(
    'not in time order',
  );
  expect(await notesOf(checkOrder, { late: '5s' })).toContain('not in time order');
  expect(await notesOf(checkWatch, {}, { follow: true })).toContain('not in time order');
  expect(await notesOf(checkWatch, {})).toBe('');
});
