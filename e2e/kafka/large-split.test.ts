import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LEAST_SHARED_BYTES } from '../../server/commands/split/sections.ts';
import { expect, test } from '../support/vitest.ts';

const NOTE = 'n'.repeat(500);
const ROWS = Math.ceil(LEAST_SHARED_BYTES / NOTE.length);

const digestOf = (bytes) => createHash('sha1').update(bytes).digest('hex');
const readingOf = (row) => (row > ROWS / 2 && row % 1000 === 0 ? `ERR${'R'.repeat(row % 7)}` : row % 60);
const bandOf = (value) => (typeof value === 'string' ? 'rejected' : value > 30 ? 'high' : 'low');

test.for([
  { kind: 'CSV', top: 'id,value,note\r\n', lineOf: (row, value) => `${row},${value},${NOTE}\r\n` },
  {
    kind: 'CSV in which later cells hold what looks like rows',
    top: 'id,value,note\n',
    lineOf: (row, value) => `${row},${value},"${NOTE}${row > ROWS / 3 ? '\n1,99,x\n2,99,x' : ''}"\n`,
  },
  { kind: 'JSON', top: '', lineOf: (id, value) => `${JSON.stringify({ id, value, note: NOTE })}\n` },
])('a large file of $kind is split whole and in order', async ({ top, lineOf }, { rig }) => {
  const lines = { all: [], low: [], high: [], rejected: [] };
  for (let row = 0; row < ROWS; row++) {
    const line = lineOf(row, readingOf(row));
    lines.all.push(line);
    lines[bandOf(readingOf(row))].push(line);
  }
  const text = top + lines.all.join('');
  const file = rig.file(top ? 'large.csv' : 'large.jsonl', text);

  const { stdout, stderr } = await rig.run(['split', file, '--value=value', '--threshold=30', '--out=out', '--json']);

  const { low, high, rejected } = lines;
  expect(JSON.parse(stdout)).toEqual({
    in: ROWS,
    bands: { low: low.length, high: high.length },
    rejected: rejected.length,
  });
  expect(stderr).toContain(`first on line ${text.slice(0, text.indexOf(rejected[0])).split('\n').length}:`);
  for (const band of ['low', 'high', 'rejected']) {
    const written = readFileSync(join(rig.folder, 'out', band + (top ? '.csv' : '.jsonl')));
    expect(digestOf(written)).toBe(digestOf(top + lines[band].join('')));
  }
});

test('a large file whose header comes again in another order is split by that header from there on', async ({
  rig,
}) => {
  const isMoved = (row) => row >= ROWS / 2;
  const lines = Array.from({ length: ROWS }, (_, row) =>
    isMoved(row) ? `${row},99,5,${NOTE}\n` : `${row},35,0,${NOTE}\n`,
  );
  const high = lines.findIndex((_, row) => isMoved(row));
  const file = rig.file(
    'large.csv',
    ['id,temp,hum,note\n', ...lines.toSpliced(high, 0, 'id,hum,temp,note\n')].join(''),
  );

  const { stdout } = await rig.run(['split', file, '--threshold=30', '--json']);

  expect(JSON.parse(stdout)).toEqual({ in: ROWS, bands: { low: ROWS - high, high }, rejected: 0 });
});

test('the sections of a large file agree on the repeated hour, and on a value that was guessed', async ({ rig }) => {
  const lineOf = (clock, more) =>
    `${JSON.stringify({ at: `2024-10-27 ${clock}:00`, load: 35, note: NOTE, ...more })}\n`;
  const half = ROWS >> 1;
  const [first, second] = ['02:50', '02:10'].map((clock) => lineOf(clock).repeat(half));
  const stray = lineOf('02:10', { temperature: 5 });
  const where = `--where=time > ${Date.UTC(2024, 9, 27, 1)}`;
  const flags = ['--threshold=30', '--zone=Europe/Berlin', '--key=none', where, '--json'];

  const { stdout } = await rig.run(['split', rig.file('large.jsonl', first + second + stray + second), ...flags]);
  expect(JSON.parse(stdout)).toMatchObject({ rejected: 1, outputs: { high: 2 * half } });

  const contradicted = await rig.run([
    'split',
    rig.file('large.jsonl', first + stray + second + stray + second),
    ...flags,
  ]);
  expect(contradicted).toMatchObject({ code: 2, stderr: expect.stringContaining('also have temperature') });
});
