import { expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { fileRig } from '../windows.rig.ts';

test('a trend is what its watch tests, for its key and its range, and breaks at a gap', async () => {
  const seconds = [0, 1, 2, 3, 4, 5, 6, 7, 90];
  const rows = seconds.flatMap((at) => [`a,${1e9 + at},${at},${50 + at},${at === 1}`, `b,${1e9 + at},-1,-1,true`]);
  const file = folderWith({ 'in.csv': `id,time,value,humidity,door\n${rows.join('\n')}\n` })('in.csv');
  const watch = [
    { name: 'humid', value: 'humidity', above: 85 },
    { name: 'door', when: 'door' },
    { name: 'silent', silent: '5m' },
  ];
  const { ask } = await fileRig({ file }, { threshold: 30, watch }, { key: 'id', value: 'value' });
  const line = (name, from, to) => ({ key: 'a', watch: name, from: 1e12 + from * 1000, to: 1e12 + to * 1000 });
  const lines = [line('humid', 1, 2), line('door', 0, 2), line('silent', 0, 90), line('removed', 0, 90)];
  const reply = await ask('trends', { all: true, lines, columns: 200 });
  expect(reply.lines.map((runs) => runs.map((run) => run.filter((_, at) => at % 2)))).toEqual([
    [[51, 52]],
    [[0, 1, 0]],
    [[0, 1, 2, 3, 4, 5, 6, 7], [90]],
    [],
  ]);
});
