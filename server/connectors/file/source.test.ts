import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Batch } from '../../model/batch.ts';
import { batchOf, rowsOf, SEEDED } from '../../read/reading.rig.ts';
import { Pace } from './pace.ts';
import { FileRows } from './rows.ts';
import { fileOf, opened, readFile, START, tail } from './source.rig.ts';

const WAIT = { timeout: 20_000 };
const numbers = (count) => Array.from({ length: count }, (_, n) => n);
const records = (count) => numbers(count).map((v) => ({ k: 'a', v, more: [{ v: -1 }] }));

/** Each has lines that look like readings inside its records. */
const AWKWARD = {
  csv: (count) =>
    `k,v,note\r\n${numbers(count)
      .map((v) => `a,${v},"x\r\nb,-1,y\r\nb,-1,"\r\n`)
      .join('')}`,
  indented: (count) => JSON.stringify(records(count), null, 2),
  oneLine: (count) => JSON.stringify(records(count)),
};

describe('positions', () => {
  test.each(Object.keys(AWKWARD))('%s resumes at any row, and stops at any', async (kind) => {
    const { source, rows, cursor } = await readFile(AWKWARD[kind](4), { value: 'v' });
    for (const [index, { position }] of rows.entries()) {
      expect((await tail(source, { position, mark: cursor.mark }).done).rows).toEqual(rows.slice(index));
      expect((await tail(source, START, position).done).rows).toEqual(rows.slice(0, index));
    }
    expect(await tail(source, cursor).done).toMatchObject({ rows: [], gaps: [] });
    expect(await source.extents()).toEqual([{ partition: 0, first: 0, end: cursor.position, mark: cursor.mark }]);
  });

  test('the elements of one record share its position', async () => {
    const { source, rows } = await readFile('{"r":[{"v":1},{"v":2}]}\n{"r":[{"v":3},{"v":4}]}\n');
    expect(rows.map((row) => row.position)).toEqual([0, 0, 24, 24]);
    expect((await tail(source, { position: 24, mark: '' }).done).outcomes).toEqual([3, 4]);
  });

  test.each(Object.keys(AWKWARD))('`before` finds a true boundary far into %s', async (kind) => {
    const count = 90_000;
    const { source } = await opened(fileOf(AWKWARD[kind](count)), { value: 'v' });
    const [{ end, mark }] = await source.extents();
    for (const readings of [1, 7, 9000]) {
      const position = await source.before(0, { position: end, mark }, readings);
      expect((await tail(source, { position, mark }).done).outcomes).toEqual(numbers(count).slice(-readings));
    }
    expect(await source.before(0, { position: end, mark }, count * 2)).toBe(0);
  });

  test.each([
    ['csv', ['a,1', ',', '"', '""', '\n', '\r\n', ' ', 'x', '\ufeff']],
    ['json', ['{"v":1}', '{"v":', '{\n "v":2\n}', '{"r":[{"v":3},4]}', ...'{}[],"\n\n x\ufeff', 'tru', '1']],
  ])('where chunks end changes no %s row', async (format, pieces) => {
    async function rowsIn(bytes, chunkBytes) {
      const text = {
        append: (to, at, length) => to.writeBytes(bytes.subarray(at, at + length)),
        size: () => bytes.length,
      };
      const file = new FileRows({ format, value: format === 'csv' ? 2 : 'v', rows: 'r' }, false);
      const [batch, rows] = [new Batch(), []];
      for (let sawEnd = false; !sawEnd; rows.push(...rowsOf(batch))) {
        sawEnd = await file.fill(batch, text, batch.next, chunkBytes);
      }
      return rows;
    }
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((all) => Buffer.from(all.join('')));
    const same = async (bytes, size) => void expect(await rowsIn(bytes, size)).toEqual(await rowsIn(bytes, 1000));
    await fc.assert(fc.asyncProperty(texts, fc.integer({ min: 1, max: 12 }), same), { ...SEEDED, numRuns: 1000 });
  });
});

describe('a followed file', () => {
  async function follow(contents) {
    const file = fileOf(contents);
    const open = await opened(file, {}, { follow: true });
    const seen = tail(open.source);
    const outcomes = (expected) => expect.poll(() => seen.outcomes, WAIT).toEqual(expected);
    return { file, seen, outcomes, ...open };
  }

  test.each([
    ['k,v\na,35\na,1', '2\n'],
    ['k,v\na,35\n"a\n', 'b",12\n'],
    ['{"v":35}\n{\n  "v": 1', '2\n}\n'],
  ])('waits for the rest of %j, and counts as caught up', async (start, rest) => {
    const { file, seen, outcomes, source } = await follow(start);
    await outcomes([35]);
    expect(seen.sourceEnd).toBe(seen.cursor.position);
    expect((await tail(source, START, (await source.extents())[0].end).done).outcomes).toEqual([35]);
    appendFileSync(file, rest);
    await outcomes([35, 12]);
    expect(seen.gaps).toEqual([]);
  });

  test.each(['v,k\n5,a\n', 'v,k\n5,ab\n', 'Title\nv,k\n5,a longer one\n'])(
    'takes the header of its rewrite %j',
    async (rewrite) => {
      const { file, seen, outcomes, reader } = await follow('k,v\na,35\n');
      const key = reader.field('k');
      await outcomes([35]);
      writeFileSync(file, rewrite);
      await outcomes([35, 5]);
      expect(seen.gaps).toMatchObject([{ kind: 'reset', from: 9, to: 0 }]);
      const batch = batchOf(['5,a']);
      expect(key(batch, batch.addRow(0, 0, 3))).toBe('a');
    },
  );

  test('is read from the top after being emptied', async () => {
    const { file, seen, outcomes } = await follow('k,v\na,35\n');
    await outcomes([35]);
    writeFileSync(file, 'v');
    await expect.poll(() => seen.gaps, WAIT).toHaveLength(1);
    appendFileSync(file, ',k\n5,a\n');
    await outcomes([35, 5]);
  });

  test('is read to its last byte when it is rotated', async () => {
    const { file, seen, outcomes } = await follow('k,v\na,35\n');
    await outcomes([35]);
    renameSync(file, `${file}.1`);
    appendFileSync(`${file}.1`, 'a,36\na,37');
    writeFileSync(file, 'v,k\n5,a\n');
    await outcomes([35, 36, 37, 5]);
    expect(seen.gaps).toEqual([]);
  });

  test('goes on where it was when an editor saves it with more rows', async () => {
    const { file, seen, outcomes } = await follow('k,v\na,35\n');
    await outcomes([35]);
    writeFileSync(`${file}.new`, 'k,v\na,35\na,5\n');
    renameSync(`${file}.new`, file);
    await outcomes([35, 5]);
    expect(seen.gaps).toEqual([]);
  });

  test('may be UTF-16', async () => {
    const { file, seen, outcomes } = await follow(Buffer.from('\ufeffk,v\r\na,35\r\n', 'utf16le'));
    await outcomes([35]);
    appendFileSync(file, 'a,5\r\n', 'utf16le');
    await outcomes([35, 5]);
    expect(seen.gaps).toEqual([]);
  });
});

test('a file that changed between two runs is noticed by its mark', async () => {
  const file = fileOf('k,v\na,35\n');
  const { source } = await opened(file);
  const { cursor } = await tail(source).done;
  appendFileSync(file, 'a,36\n');
  expect(await tail(source, cursor).done).toMatchObject({ outcomes: [36], gaps: [] });
  writeFileSync(file, 'v,k\n5,a\n6,a\n');
  expect(await tail(source, cursor).done).toMatchObject({ outcomes: [5, 6], gaps: [{ kind: 'reset' }] });
});

describe('a replay', () => {
  test('holds back what is not due, except when reading up to a position', async () => {
    const { source } = await opened(fileOf('t,v\n1700000000,1\nsoon,2\n1800000000,3\nlater,4\n'), {}, { speed: 10 });
    const seen = tail(source);
    await expect.poll(() => seen.outcomes, WAIT).toEqual([1, 2]);
    expect(seen.untimed).toBe(1);
    expect((await tail(source, seen.cursor, seen.sourceEnd).done).outcomes).toEqual([3, 4]);
  });

  test('gives every row once, and ends', async () => {
    const lines = numbers(3000).map((n) => `${1700000000 + n},${n}\n`);
    const { source } = await opened(fileOf(lines.join('')), {}, { speed: 20_000 });
    expect((await tail(source).done).outcomes).toEqual(numbers(3000));
  });

  /** When each reading passes, in seconds, at double speed. */
  function schedule(seconds, keys = '') {
    const pace = new Pace(2);
    let now = 0;
    return seconds.map((second, row) => {
      const batch = batchOf([keys[row] ?? 'x']);
      batch.time[batch.addRow(0, 0, 1, 0, 1)] = second * 1000;
      while (pace.admit(batch, now) === 0) now = pace.nextDueAt;
      return now / 1000;
    });
  }

  test("runs on the readings' own time", () => {
    expect(schedule([10, 30, 20, 40])).toEqual([0, 10, 10, 15]);
    expect(schedule([Number.NaN, Number.NaN, Number.NaN])).toEqual([0, 0.5, 1]);
  });

  test('takes up the pace again when time restarts for another key', () => {
    const [beforeLast, last] = schedule([1000, ...numbers(50)]).slice(-2);
    expect(last - beforeLast).toBe(0.5);
  });

  test('plays a file that is grouped by key one key after another', () => {
    expect(schedule([10, 20, 30, 10, 20, 30, 10, 20], 'aaabbbcc')).toEqual([0, 5, 10, 10, 15, 20, 20, 25]);
  });

  test('does not wait twice where keys take turns', () => {
    expect(schedule([10, 20, 10, 20, 30, 40, 30, 40], 'aabbaabb').slice(-4)).toEqual([15, 20, 20, 20]);
    expect(schedule([20, 10, 30, 20, 40], 'ababa')).toEqual([0, 0, 5, 5, 10]);
  });

  test('passes a clock that is a year ahead of the readings after it, and waits out a gap that they share', () => {
    const year = 365 * 86_400;
    const passedBy = (now, seconds) => {
      const batch = batchOf(['x']);
      for (const second of seconds) {
        const message = batch.messages.add(0, 1, batch.messages.length, Number.NaN);
        batch.addRow(message, 0, 1, 0, 1, 0, 0, second * 1000);
      }
      const pace = new Pace(1);
      pace.admit(batchOf(['x']), 0);
      return pace.admit(batch, now * 1000);
    };
    expect(passedBy(20, [0, 10, year + 10, year + 11, 20, year + 20, 30])).toBe(6);
    expect(passedBy(20, [0, 10, year + 10, year + 20, year + 30])).toBe(2);
  });

  describe.each(['2099-01-01', '1970-01-01'])('with a time of %s', (date) => {
    const odd = Date.parse(date) / 1000;
    const sound = (second) => 1_700_000_000 + second;

    test('neither stalls nor rushes, wherever it is', () => {
      expect(schedule([odd, sound(0), sound(10), sound(20)])).toEqual([0, 0, 5, 10]);
      expect(schedule([sound(0), odd, sound(10), sound(20)])).toEqual([0, 0, 5, 10]);
      expect(schedule([sound(0), sound(10), odd, sound(20)])).toEqual([0, 5, 5, 10]);
      expect(schedule([sound(0), sound(10), sound(20), odd])).toEqual([0, 5, 10, 10]);
    });

    test("keeps the pace beside a key whose clock stays there, or if that key's rows come first", () => {
      expect(schedule([sound(0), odd, sound(10), odd + 10, sound(20)], 'ababa')).toEqual([0, 0, 5, 5, 10]);
      expect(schedule([odd, odd + 10, sound(0), sound(10), sound(20)], 'aabbb')).toEqual([0, 5, 5, 10, 15]);
    });

    test('follows a clock that has really gone there, without the wait', () => {
      const due = schedule([...numbers(30).map(sound), ...numbers(30).map((second) => odd + second)]);
      expect(due.at(-1) - due.at(-2)).toBe(0.5);
      expect(due.at(-1)).toBeLessThan(30);
    });
  });
});
