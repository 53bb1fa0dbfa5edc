import {
  appendFileSync,
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SEEDED } from '../../read/reading.rig.ts';
import { fileOf, opened, tail } from './source.rig.ts';

const WAIT = { timeout: 20_000, interval: 10 };
const HEADER = 'k,time,v\n';
const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const rows = (from, to) =>
  range(from, to)
    .map((v) => `a,${1_700_000_000 + v},${v}\n`)
    .join('');

/** Follows `in.csv` for delivery, over stops and starts. */
async function follow(contents = HEADER + rows(0, 10), sinks = []) {
  const file = fileOf(contents, 'in.csv');
  const beside = (name) => join(dirname(file), name);
  const { source } = await opened(file, {}, { follow: true, sinks: sinks.map(beside) });
  const runs = [];
  const all = (what) => runs.flatMap((run) => run[what]);
  const start = (cursor = runs.at(-1)?.cursor) => runs.push(tail(source, cursor, undefined, { resume: false }));
  const values = (expected) => expect.poll(() => all('outcomes'), WAIT).toEqual(expected);
  start();
  await expect.poll(() => all('outcomes'), WAIT).not.toEqual([]);
  return { file, beside, source, start, values, all, stop: () => runs.at(-1).stop() };
}

function shift(file) {
  for (const number of range(1, 20).reverse())
    for (const end of ['', '.gz'])
      if (existsSync(`${file}.${number}${end}`)) renameSync(`${file}.${number}${end}`, `${file}.${number + 1}${end}`);
}

const dated = (file, turn) => file.replace(/\.csv$/, `-2024-03-${10 + turn}.csv`);

/** Each puts the file's contents aside. */
const ROTATIONS = {
  numbered(file) {
    shift(file);
    renameSync(file, `${file}.1`);
  },
  dated: (file, turn) => renameSync(file, dated(file, turn)),
  copytruncate(file) {
    shift(file);
    copyFileSync(file, `${file}.1`);
  },
  'dated copytruncate': (file, turn) => copyFileSync(file, `${file}-202403${10 + turn}`),
  compressed(file) {
    shift(file);
    writeFileSync(`${file}.1.gz`, gzipSync(readFileSync(file)));
  },
};

describe.each(Object.keys(ROTATIONS))('%s rotation', (kind) => {
  test('gives every line once and in order, whenever the reader stops', async () => {
    const step = fc.record({ rotations: fc.nat(3), lines: fc.nat(3), stops: fc.boolean() });
    const check = async (steps) => {
      const { file, start, stop, values, all } = await follow();
      let [count, turn] = [10, 0];
      const append = (lines) => {
        appendFileSync(file, rows(count, count + lines));
        count += lines;
      };
      for (const { rotations, lines, stops } of steps) {
        if (stops) await stop();
        for (const _ of range(0, rotations)) {
          append(lines);
          ROTATIONS[kind](file, turn++);
          writeFileSync(file, HEADER);
        }
        append(lines);
        if (stops) start();
        await values(range(0, count));
      }
      append(1);
      await values(range(0, count));
      expect(all('gaps')).toEqual([]);
      await stop();
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 4 }), check), {
      ...SEEDED,
      numRuns: 8,
      endOnFailure: true,
    });
  });
});

test('a writer that misses many rotations loses no line', async () => {
  const { file, values } = await follow();
  for (const turn of range(1, 8)) {
    const count = 8 + 2 * turn;
    ROTATIONS.numbered(file);
    writeFileSync(file, HEADER + rows(count, count + 1));
    await values(range(0, count + 1));
    appendFileSync(`${file}.${turn}`, rows(count + 1, count + 2));
    await values(range(0, count + 2));
  }
});

test('lines that a writer adds to a rotated file are read, by its own header and also after a restart', async () => {
  const { file, start, stop, values, all } = await follow();
  renameSync(file, `${file}.1`);
  writeFileSync(file, 'v,time,k\n10,1700000010,a\n');
  await values(range(0, 11));
  appendFileSync(`${file}.1`, rows(11, 13));
  await values(range(0, 13));
  await stop();
  renameSync(`${file}.1`, `${file}.2`);
  appendFileSync(`${file}.2`, rows(13, 15));
  appendFileSync(file, '15,1700000015,a\n');
  start();
  await values(range(0, 16));
  expect(all('gaps')).toEqual([]);
});

function compress(path) {
  writeFileSync(`${path}.gz`, gzipSync(readFileSync(path)));
  rmSync(path);
}

test('late lines of a file that was compressed while stopped are read', async () => {
  const { file, start, stop, values } = await follow();
  renameSync(file, `${file}.1`);
  writeFileSync(file, HEADER + rows(10, 12));
  await values(range(0, 12));
  await stop();
  appendFileSync(`${file}.1`, rows(12, 14));
  compress(`${file}.1`);
  start();
  await values(range(0, 14));
});

test('a file that is compressed while it is open is followed by those rotated after it', async () => {
  const { file, values, all } = await follow();
  renameSync(file, `${file}.3`);
  compress(`${file}.3`);
  writeFileSync(`${file}.2.gz`, gzipSync(HEADER + rows(10, 12)));
  writeFileSync(`${file}.1`, HEADER + rows(12, 14));
  writeFileSync(file, HEADER + rows(14, 16));
  await values(range(0, 16));
  expect(all('gaps')).toEqual([]);
});

test('a file without times that is compressed while it is open is followed by the next', async () => {
  const { file, values } = await follow('k,v\na,1\nb,2\n');
  renameSync(file, `${file}.1`);
  compress(`${file}.1`);
  writeFileSync(file, 'k,v\na,3\n');
  await values([1, 2, 3]);
});

test('a file that lacks the header of the one before loses no line', async () => {
  const { file, values } = await follow();
  renameSync(file, `${file}.1`);
  writeFileSync(file, rows(10, 12));
  await values(range(0, 12));
});

test('a file that is moved back is not read again', async () => {
  const { file, values } = await follow();
  renameSync(file, `${file}.1`);
  writeFileSync(file, HEADER + rows(10, 12));
  await values(range(0, 12));
  renameSync(`${file}.1`, file);
  appendFileSync(file, rows(12, 14));
  await values(range(0, 14));
});

test('a rotated file is found by a mark of format 1', async () => {
  const { file, source, start, stop, values, all } = await follow();
  await stop();
  const [{ end, mark }] = await source.extents();
  expect(mark).toMatch(/^\d+:[\w-]{16}$/);
  appendFileSync(file, rows(10, 12));
  renameSync(file, `${file}.1`);
  writeFileSync(file, HEADER + rows(12, 14));
  start({ position: end, mark });
  await values(range(0, 14));
  expect(all('gaps')).toEqual([]);
});

test.each([
  ['the same rows without times', 'k,v\na,1\nb,2\n', 'k,v\na,1\nb,2\n', [1, 2, 1, 2]],
  ['the same date', 'k,date,v\na,2024-03-01,1\n', 'k,date,v\na,2024-03-01,2\n', [1, 2]],
])('a next file with %s is no edit', async (_, first, second, expected) => {
  const { file, values } = await follow(first);
  renameSync(file, `${file}.1`);
  writeFileSync(file, second);
  await values(expected);
});

test('older files, unrelated ones and sinks are not read', async () => {
  const { file, beside, start, stop, values } = await follow(undefined, ['in-2.csv']);
  await stop();
  for (const name of ['in-1.csv', 'in-4.csv']) {
    writeFileSync(beside(name), HEADER + rows(-5, 0));
    utimesSync(beside(name), 1e9, 1e9);
  }
  appendFileSync(file, rows(10, 12));
  renameSync(file, beside('in-3.csv'));
  for (const name of ['in-2.csv', 'in.csv.1', 'in-low.csv', 'in.csv.bak', 'inn-1.csv'])
    writeFileSync(beside(name), HEADER + rows(100, 102));
  writeFileSync(file, HEADER + rows(12, 14));
  start();
  await values(range(0, 14));
});

describe('lines that may be lost make a gap', () => {
  test('when the rotated file is gone, although a sink has the same contents', async () => {
    const { file, beside, start, stop, values, all } = await follow(undefined, ['in.csv.1']);
    await stop();
    writeFileSync(beside('in.csv.1'), HEADER + rows(0, 12));
    rmSync(file);
    writeFileSync(file, HEADER + rows(20, 22));
    start();
    await values([...range(0, 10), 20, 21]);
    expect(all('gaps')).toMatchObject([{ kind: 'reset', to: 0 }]);
  });

  test.each([
    ['is gone', () => {}],
    ['cannot be read', (file) => writeFileSync(`${file}.1.xz`, 'packed')],
  ])('when a file in between %s', async (_, leave) => {
    const { file, start, stop, values, all } = await follow();
    await stop();
    renameSync(file, `${file}.2`);
    leave(file);
    writeFileSync(file, HEADER + rows(20, 22));
    start();
    await values([...range(0, 10), 20, 21]);
    expect(all('gaps')).toHaveLength(1);
  });
});
