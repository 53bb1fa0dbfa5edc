import { appendFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { CHUNK_BYTES } from '../connectors/file/rows.ts';
import { fileOf, START, tail } from '../connectors/file/source.rig.ts';
import { openFile } from '../connectors/file/source.ts';
import { createTextReader } from './reader.ts';
import { alone, batchOf, readWith, rowsOf, SEEDED } from './reading.rig.ts';
import { RepeatedHour } from './repeated-hour.ts';

const READ = { format: 'csv', key: 1, time: 2, value: 3, zone: 'Europe/Berlin', repeatedHour: 'ordered' };
const linesOf = (...clocks) => clocks.map((clock) => `a,2024-10-27 ${clock}:00,5`);
const keyedLines = (shown) => shown.split(' ').map((each) => `${each[0]},2024-10-27 ${each.slice(1)}:00,5`);
const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
const clocksOf = (rows) => rows.map(({ time }) => time?.slice(11, 16));
const timesOf = (rows) => rows.map(({ time }) => Date.parse(time));

const placed = async (messages, { read = READ, hour } = {}) => (await readWith(read, messages, hour)).rows;

/** Five hours around the change, for one key at each step. Every third row has quotes, and takes the reader's other way. */
function night(minutes) {
  const readings = minutes
    .flatMap((step, key) =>
      Array.from({ length: 300 / step }, (_, at) => ({ key, time: Date.UTC(2024, 9, 26, 22, at * step) })),
    )
    .sort((a, b) => a.time - b.time);
  return readings.map(({ key, time }, at) => {
    const clock = DateTime.fromMillis(time, READ).toFormat('yyyy-MM-dd HH:mm:ss');
    return { key, time, line: `${key},${clock},${at % 3 ? 5 : '"5"'}` };
  });
}

const steps = (...minutes) => fc.array(fc.constantFrom(...minutes), { minLength: 1, maxLength: 3 });

test('each key gets its instants, at any even step and however the rows are batched', async () => {
  const holds = async (minutes, isOneMessage) => {
    const readings = night(minutes);
    const lines = readings.map(({ line }) => line);
    expect(timesOf(await placed(isOneMessage ? [lines.join('\n')] : lines))).toEqual(readings.map(({ time }) => time));
  };
  await fc.assert(fc.asyncProperty(steps(1, 7, 10, 15, 30, 45, 60), fc.boolean(), holds), { ...SEEDED, numRuns: 20 });
});

test.each([
  ['oldest first', (readings) => readings],
  ['newest first', (readings) => readings.toReversed()],
  ['grouped by key', (readings) => readings.toSorted((a, b) => a.key - b.key)],
])('a file that runs %s gives the same instants from any row on', async (_, order) => {
  const readings = order(night([15, 30, 60]));
  const lines = readings.map(({ line }) => line);
  const { source } = await openFile({ file: fileOf(textOf(lines)) }, READ);
  for (const row of lines.keys()) {
    const { rows } = await tail(source, { ...START, position: textOf(lines.slice(0, row)).length }, 1e9).done;
    expect(timesOf(rows), lines[row]).toEqual(readings.slice(row).map(({ time }) => time));
  }
});

test.each([
  ['02:10 02:40 03:10', '01:10 01:40 02:10'],
  ['02:40 02:10 02:40 03:10', '00:40 01:10 01:40 02:10'],
  ['02:40 02:10 01:40', '00:40 00:10 23:40'],
  ['02:10 02:40 02:10 01:40 01:10 00:40', '01:10 00:40 00:10 23:40 23:10 22:40'],
])('a file that begins within the hour, with %s, is known by how it leaves it', async (shown, utc) => {
  const { source } = await openFile({ file: fileOf(textOf(linesOf(...shown.split(' ')))) }, READ);
  expect(clocksOf((await tail(source).done).rows).join(' ')).toBe(utc);
});

const readAll = async (file, follow, read = READ) =>
  tail((await openFile({ file, follow }, read)).source, START, 1e9).done;
const writtenAt = (file, utc) => utimesSync(file, 0, new Date(`2024-10-27T${utc}Z`));

describe.each([true, false])('a file that begins within the hour, where follow is %s,', (follow) => {
  test.each([
    ['a02:58 a02:59 a03:00', '01:58 01:59 02:00'],
    ['a02:58 a02:59 a02:00 a03:00', '00:58 00:59 01:00 02:00'],
    ['a02:00 a03:00 a04:00', '01:00 02:00 03:00'],
    ['a02:00 b02:00 a02:00 b02:00 a03:00', '00:00 00:00 01:00 01:00 02:00'],
    ['a02:50 b02:51 a02:55 a03:00', '01:50 01:51 01:55 02:00'],
    ['a02:10 b02:20 a02:50 a02:10 a02:50 a03:10 b03:20', '00:10 00:20 00:50 01:10 01:50 02:10 02:20'],
    ['a02:40 a03:10 b02:40 b02:10 b02:40 b03:10 c02:40 c03:10', '01:40 02:10 00:40 01:10 01:40 02:10 01:40 02:10'],
    ['a00:10 a02:40 a02:50 a03:00', '22:10 01:40 01:50 02:00'],
    ['a00:30 a02:30 a04:30', '22:30 00:30 03:30'],
  ])('with %s gets its pass from what follows', async (shown, utc) => {
    const { rows } = await readAll(fileOf(textOf(keyedLines(shown))), follow);
    expect(rows.map(({ key }) => key)).toEqual(shown.split(' ').map(([key]) => key));
    expect(clocksOf(rows).join(' ')).toBe(utc);
  });

  test('is read ahead for more than a chunk', async () => {
    const lines = [...Array(CHUNK_BYTES >> 4).fill(linesOf('02:59')[0]), ...linesOf('03:00')];
    const { rows } = await readAll(fileOf(textOf(lines)), follow);
    expect([...new Set(clocksOf(rows))]).toEqual(['01:59', '02:00']);
  });

  test.each([
    ['00:20:01', '00:10 00:20'],
    ['00:50:00', '00:10 00:20'],
    ['01:20:01', '01:10 01:20'],
  ])('and ends there gets its pass from being written at %s', async (written, utc) => {
    const file = fileOf(textOf(linesOf('02:10', '02:20')));
    writtenAt(file, written);
    expect(clocksOf((await readAll(file, follow)).rows).join(' ')).toBe(utc);
  });

  test('and shows no pass has no times there, until the pass is given', async () => {
    const file = fileOf(textOf(linesOf('02:10', '02:20', '08:00')));
    const { rows, untimed } = await readAll(file, follow);
    expect([clocksOf(rows), untimed]).toEqual([[undefined, undefined, '07:00'], 2]);
    const given = async (repeatedHour) => clocksOf((await readAll(file, follow, { ...READ, repeatedHour })).rows);
    expect(await given('from-first')).toEqual(['00:10', '00:20', '07:00']);
    expect(await given('from-second')).toEqual(['01:10', '01:20', '07:00']);
  });
});

test('a followed file that begins in the second pass stays there as it grows, and once it is rotated', async () => {
  const file = fileOf(textOf(linesOf('02:10')));
  writtenAt(file, '01:10:01');
  const { source } = await openFile({ file, follow: true }, READ);
  const live = tail(source);
  await expect.poll(() => live.rows.length).toBe(1);
  appendFileSync(file, textOf(linesOf('02:30')));
  await expect.poll(() => clocksOf(live.rows)).toEqual(['01:10', '01:30']);
  await live.stop();

  renameSync(file, `${file}.1`);
  writeFileSync(file, textOf(linesOf('02:50', '03:10')));
  expect(clocksOf((await readAll(file, true)).rows)).toEqual(['01:50', '02:10']);
});

test('a file that is rotated within the hour goes on from the old one, also after a restart and in a window', async () => {
  const file = fileOf(textOf(linesOf('01:30', '02:00', '02:30')));
  const { source } = await openFile({ file, follow: true }, READ);
  const first = tail(source);
  await expect.poll(() => first.rows.length).toBe(3);
  renameSync(file, `${file}.1`);
  writeFileSync(file, textOf(linesOf('02:00')));
  await expect.poll(() => clocksOf(first.rows)).toEqual(['23:30', '00:00', '00:30', '01:00']);
  await first.stop();

  appendFileSync(file, textOf(linesOf('02:30')));
  const second = tail(source, first.cursor);
  await expect.poll(() => clocksOf(second.rows)).toEqual(['01:30']);
  expect(clocksOf((await tail(source, START, 1e9).done).rows)).toEqual(['01:00', '01:30']);
});

test('keys that report now and then get their instants beside one that reports often, from any row on', async () => {
  const holds = async (minutes, share) => {
    const seldom = minutes.map((minute, at) => ({ key: 1 + (at % 4), time: Date.UTC(2024, 9, 26, 23, minute, 30) }));
    const readings = [...night([10]), ...seldom].sort((a, b) => a.time - b.time);
    const lines = readings.map(
      ({ key, time }) => `${key},${DateTime.fromMillis(time, READ).toFormat('yyyy-MM-dd TT')},5`,
    );
    const row = Math.floor(share * lines.length);
    const { source } = await openFile({ file: fileOf(textOf(lines)) }, READ);
    const { rows } = await tail(source, { ...START, position: textOf(lines.slice(0, row)).length }, 1e9).done;
    expect(timesOf(rows)).toEqual(readings.slice(row).map(({ time }) => time));
  };
  const minutes = fc.uniqueArray(fc.integer({ min: 0, max: 200 }), { maxLength: 12 });
  await fc.assert(fc.asyncProperty(minutes, fc.constantFrom(0, 0.5, 0.7), holds), { ...SEEDED, numRuns: 60 });
});

test('a duplicate or a reading that is a little late does not begin the second pass', async () => {
  const rows = await placed(linesOf('01:50', '02:00', '02:00', '02:10', '02:08'));
  expect(clocksOf(rows)).toEqual(['23:50', '00:00', '00:00', '00:10', '00:08']);
});

test.each([
  ['first reports in the second pass', 'a01:50 a02:50 a02:10 b02:12', '23:50 00:50 01:10 01:12'],
  ['reports once in each pass', 'b02:10 a02:50 a02:10 a02:35 b02:40', '00:10 00:50 01:10 01:35 01:40'],
  ['is late with a reading of the first pass', 'a02:55 a02:00 b02:58 a02:05 b02:06', '00:55 01:00 00:58 01:05 01:06'],
  ["follows another key's late reading", 'a02:40 b02:40 a02:20 b02:41', '00:40 00:40 01:20 00:41'],
  ['comes after all rows of another', 'a02:50 a02:10 a03:10 b02:20 b02:10', '00:50 01:10 02:10 00:20 01:10'],
  [
    'uploads an hour at a time',
    'a01:10 a01:50 b01:10 b01:50 a02:10 a02:50 a02:10 b02:10 b02:50 b02:10',
    '23:10 23:50 23:10 23:50 00:10 00:50 01:10 00:10 00:50 01:10',
  ],
])('a key that %s gets its own pass, also when it is read again', async (_, shown, utc) => {
  const lines = keyedLines(shown);
  const hour = new RepeatedHour();
  expect(clocksOf(await placed(lines, { hour })).join(' ')).toBe(utc);
  expect(clocksOf(await placed(lines, { hour })).join(' ')).toBe(utc);
});

test('rows that are read again get the same times', async () => {
  const [lines, hour] = [linesOf('02:00', '02:30', '02:00', '02:30'), new RepeatedHour()];
  await placed(lines, { hour });
  expect(clocksOf(await placed(lines, { hour }))).toEqual(['00:00', '00:30', '01:00', '01:30']);
});

test("a broker's stamp that agrees with one pass needs no earlier reading", async () => {
  const batch = batchOf(linesOf('02:30'));
  createTextReader(READ).read(batch);
  batch.messages.timestamp[0] = Date.UTC(2024, 9, 27, 1, 30, 2);
  await new RepeatedHour().place(batch, alone(batch));
  expect(clocksOf(rowsOf(batch))).toEqual(['01:30']);
});

test('settings that were saved without repeatedHour keep to the first pass', async () => {
  const rows = await placed(linesOf('02:00', '02:30', '02:00'), { read: { ...READ, repeatedHour: undefined } });
  expect(clocksOf(rows)).toEqual(['00:00', '00:30', '00:00']);
});
