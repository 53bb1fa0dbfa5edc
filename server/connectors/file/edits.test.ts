import { appendFileSync, copyFileSync, renameSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SEEDED } from '../../read/reading.rig.ts';
import { fileOf, opened, START, tail } from './source.rig.ts';

const WAIT = { timeout: 20_000, interval: 10 };
const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const rows = (from, to) => range(from, to).map((v) => `a,${1_700_000_000 + v},${v}`);
const textOf = (lines) => `k,time,v\n${lines.map((line) => `${line}\n`).join('')}`;

const deliver = (source, cursor = START, resume = false) => tail(source, cursor, undefined, { resume });

async function choicesOf(run) {
  const { problem } = await run.done.then(
    () => expect.unreachable('It was not refused'),
    (error) => error,
  );
  expect(problem).toMatchObject({ code: 'source_changed', message: expect.stringMatching(/^readings\.csv(\.1)? /) });
  return Object.keys(problem.choices);
}

/** As `sed -i` and most editors do. */
function save(file, contents) {
  writeFileSync(`${file}.tmp`, contents);
  renameSync(`${file}.tmp`, file);
}

async function delivered(contents, given = {}) {
  const file = fileOf(contents);
  const { source } = await opened(file, given);
  return { file, source, cursor: (await deliver(source).done).cursor };
}

describe('a delivered file', () => {
  test('is refused after any edit, and a resume gives exactly the added rows or is not offered', async () => {
    const edit = fc.record({ at: fc.nat(), removed: fc.nat(2), added: fc.nat(2), keepsLength: fc.boolean() });
    const check = async (count, { at, removed, added, keepsLength }, appended) => {
      const lines = rows(0, count);
      const { file, source, cursor } = await delivered(textOf(lines));
      const row = at % count;
      if (keepsLength || removed + added === 0) lines[row] = lines[row].replace('a', 'b');
      else lines.splice(row, removed, ...rows(9000, 9000 + added));
      save(file, textOf([...lines, ...rows(count, count + appended)]));

      const refused = deliver(source, cursor);
      const choices = await choicesOf(refused);
      expect(refused.cursor).toBe(cursor);
      const resumed = deliver(source, cursor, true);
      if (lines.at(-1) !== rows(0, count).at(-1)) return void expect(await choicesOf(resumed)).toEqual(['reset']);
      expect(choices).toEqual(['resume', 'reset']);
      expect(await resumed.done).toMatchObject({ outcomes: range(count, count + appended), gaps: [] });
      expect((await deliver(source, resumed.cursor).done).outcomes).toEqual([]);
    };
    const counts = fc.constantFrom(4, 12, 1000);
    await fc.assert(fc.asyncProperty(counts, edit, fc.nat(3), check), { ...SEEDED, numRuns: 150 });
  });

  test.each([
    ['is sorted the other way', textOf(rows(0, 20)), textOf(rows(0, 20).reverse())],
    ['has another key in every row', textOf(rows(0, 20)), textOf(rows(0, 20)).replaceAll('a,', 'b,')],
    ['repeats its rows', `k,v\nc,3\n${'a,1\nb,2\n'.repeat(20)}`, `k,v\n${'a,1\nb,2\n'.repeat(22)}`],
  ])('cannot be resumed when it %s', async (_, before, after) => {
    const { file, source, cursor } = await delivered(before);
    save(file, after);
    expect(await choicesOf(deliver(source, cursor, true))).toEqual(['reset']);
  });

  test('is resumed after the last element of a JSON array', async () => {
    const arrayOf = (count) => JSON.stringify(range(0, count).map((v) => ({ v })));
    const { file, source, cursor } = await delivered(arrayOf(20));
    save(file, arrayOf(22));
    expect((await deliver(source, cursor, true).done).outcomes).toEqual([20, 21]);
  });

  test('that now holds other rows is delivered only on request', async () => {
    const { file, source, cursor } = await delivered(textOf(rows(0, 20)));
    save(file, textOf(rows(20, 22)));
    expect(await choicesOf(deliver(source, cursor))).toEqual(['resume', 'reset']);
    expect((await deliver(source, cursor, true).done).outcomes).toEqual([20, 21]);
  });

  test('goes on from a mark of format 1, and is guarded in full from then on', async () => {
    const lines = rows(0, 1000);
    const { file, source } = await delivered(textOf(lines));
    const [{ end, mark }] = await source.extents();
    const { cursor, outcomes } = await deliver(source, { position: end, mark }).done;
    expect(outcomes).toEqual([]);
    save(file, textOf([...lines.with(500, lines[500].replace('a', 'b')), ...rows(1000, 1001)]));
    expect(await choicesOf(deliver(source, cursor))).toEqual(['resume', 'reset']);
    save(file, textOf(lines.slice(1)));
    expect(await choicesOf(deliver(source, { position: end, mark }, true))).toEqual(['reset']);
  });
});

describe('a followed file', () => {
  const lines = rows(0, 1000);
  const edited = textOf(lines.with(500, lines[500].replace('a', 'b')));

  async function follow(delivery) {
    const file = fileOf(textOf(lines));
    const { source } = await opened(file, {}, { follow: true });
    const seen = tail(source, START, undefined, delivery);
    await expect.poll(() => seen.outcomes.length, WAIT).toBe(1000);
    return { file, seen };
  }

  test.each(
    Object.entries({
      'sed -i': (file) => save(file, edited),
      'sed -i on every row': (file) => save(file, edited.replaceAll('a,', 'pump,')),
      'a save in place': (file) => writeFileSync(file, edited),
      'an edit beside a numbered backup': (file) => {
        copyFileSync(file, `${file}.1`);
        save(file, edited);
      },
      'cutting off its top': (file) => save(file, textOf(lines.slice(-2))),
      'cutting off both its ends': (file) => save(file, textOf(lines.slice(100, 900))),
      'a change to every row but those cut off': (file) => save(file, textOf(lines.slice(9)).replaceAll('a,', 'b,')),
    }),
  )('stops after %s, although the start was a resume', async (_, edit) => {
    const { file, seen } = await follow({ resume: true });
    edit(file);
    expect(await choicesOf(seen)).toContain('reset');
    expect(seen.outcomes).toHaveLength(1000);
  });

  test.each([save, writeFileSync])('goes on after a save that keeps what was delivered (%#)', async (write) => {
    const { file, seen } = await follow({ resume: false });
    write(file, textOf(rows(0, 1001)));
    await expect.poll(() => seen.outcomes.length, WAIT).toBe(1001);
    appendFileSync(file, `${rows(1001, 1002)}\n`);
    await expect.poll(() => seen.outcomes, WAIT).toEqual(range(0, 1002));
    expect(seen.gaps).toEqual([]);
  });

  const untimed = (values) => `k,v\n${values.map((value) => `a,${value}\n`).join('')}`;

  test('without times is taken for a new one only on request', async () => {
    const file = fileOf(untimed(range(0, 50)));
    const { source } = await opened(file, {}, { follow: true });
    const seen = deliver(source);
    await expect.poll(() => seen.outcomes.length, WAIT).toBe(50);
    save(file, untimed(range(20, 30)));
    expect(await choicesOf(seen)).toEqual(['resume', 'reset']);
    const resumed = deliver(source, seen.cursor, true);
    await expect.poll(() => resumed.outcomes, WAIT).toEqual(range(20, 30));
  });

  test('without times is a new one once it has been seen empty', async () => {
    const { file, source, cursor } = await stopped(untimed(range(0, 50)), 50);
    writeFileSync(file, '');
    const seen = deliver(source, cursor);
    await expect.poll(() => seen.sourceEnd, WAIT).not.toBeNaN();
    writeFileSync(file, untimed([70, 71]));
    await expect.poll(() => seen.outcomes, WAIT).toEqual([70, 71]);
    expect(seen.gaps).toMatchObject([{ kind: 'reset' }]);
  });

  async function stopped(contents, count) {
    const file = fileOf(contents);
    const { source } = await opened(file, {}, { follow: true });
    const first = deliver(source);
    await expect.poll(() => first.outcomes.length, WAIT).toBe(count);
    return { file, source, cursor: (await first.stop()).cursor };
  }

  async function expectResumed({ source, cursor }, expected) {
    expect(await choicesOf(deliver(source, cursor))).toEqual(['resume', 'reset']);
    const resumed = deliver(source, cursor, true);
    await expect.poll(() => resumed.outcomes, WAIT).toEqual(expected);
    return resumed;
  }

  test('that was edited and then rotated is resumed in the rotated file', async () => {
    const run = await stopped(textOf(rows(0, 50)), 50);
    writeFileSync(`${run.file}.1`, textOf(rows(1, 55)));
    save(run.file, textOf(rows(55, 60)));
    expect((await expectResumed(run, range(50, 60))).gaps).toEqual([]);
  });

  test('whose rows repeat is resumed as a new one, where it may have been copied and truncated', async () => {
    const stuck = (count) => new Array(count).fill(7);
    const run = await stopped(untimed(stuck(20)), 20);
    copyFileSync(run.file, `${run.file}.1`);
    writeFileSync(run.file, untimed(stuck(30)));
    await expectResumed(run, stuck(30));
  });

  test('whose last rows repeat is not resumed at a place that fits by chance', async () => {
    const cycle = (from, to) => range(from, to).map((n) => n % 3);
    const run = await stopped(untimed([...range(50, 70), ...cycle(0, 40)]), 60);
    save(run.file, untimed(cycle(40, 50)));
    await expectResumed(run, cycle(40, 50));
  });

  test('that was seen empty is no new one if its times go back', async () => {
    const { file, source, cursor } = await stopped(textOf(rows(0, 50)), 50);
    writeFileSync(file, '');
    const seen = deliver(source, cursor);
    await expect.poll(() => seen.sourceEnd, WAIT).not.toBeNaN();
    writeFileSync(file, textOf(rows(10, 30)));
    expect(await choicesOf(seen)).toContain('reset');
  });

  test('that is only watched is read again', async () => {
    const { file, seen } = await follow(undefined);
    save(file, textOf(lines.slice(1)));
    await expect.poll(() => seen.outcomes.length, WAIT).toBe(1999);
    expect(seen.gaps).toMatchObject([{ kind: 'reset' }]);
  });
});
