import { expect, test } from 'vitest';
import { fileOf } from '../connectors/file/source.rig.ts';
import { fileRig } from './windows.rig.ts';

const [START, MINUTE] = [Date.UTC(2024, 0), 60_000];
const rows = Array.from({ length: 20_000 }, (_, n) => {
  const value = n % 997 === 0 ? 'oops' : Math.round(50 + 40 * Math.sin(n / 300) + (n % 7));
  return [n % 2 ? 'a' : 'b', new Date(START + n * MINUTE).toISOString(), value, n % 11];
});
const WATCHES = [
  { name: 'hot', above: 80, hold: '20m' },
  { name: 'load', value: 'load', above: 9 },
  { name: 'gone', silent: '3m' },
];
const incidents = [{ from: START + 200 * MINUTE, to: START + 800 * MINUTE }];

async function answersFor(ordered) {
  const file = fileOf(['device,time,value,load', ...ordered].join('\n'));
  const given = { key: 'device', time: 'time', value: 'value' };
  const { ask } = await fileRig({ file }, { threshold: 70, watch: WATCHES }, given, { sizes: { chunkRows: 3000 } });
  const answers = [
    await ask('episodes', { all: true, take: 50 }),
    await ask('episodes', { from: START + 500 * MINUTE, to: START + 9000 * MINUTE, only: ['a'], take: 50 }),
    await ask('score', { all: true, watch: { above: 80 }, incidents }),
    await ask('suggest', { all: true, incidents, falseAlarms: 30 }),
    await ask('keys', { all: true }),
    await ask('score', { last: 40, watch: { above: 0 } }),
  ];
  const differs = ['id', 'offset', 'position', 'pin', 'readings'];
  return JSON.parse(JSON.stringify(answers, (name, value) => (differs.includes(name) ? undefined : value)));
}

test.each([
  ['value', rows.toSorted((one, other) => String(one[2]).localeCompare(String(other[2])))],
  ['hour of the day', rows.toSorted((one, other) => one[1].slice(11, 13) - other[1].slice(11, 13))],
])('a file that is sorted by %s has the episodes, scores and suggestions of one in time order', async (_, unsorted) => {
  const expected = await answersFor(rows);
  expect(expected[0].byWatch.hot.count).toBeGreaterThan(10);
  expect(await answersFor(unsorted)).toEqual(expected);
});
