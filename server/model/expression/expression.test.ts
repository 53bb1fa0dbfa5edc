import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createReader } from '../../read/reader.ts';
import { batchOf, SEEDED } from '../../read/reading.rig.ts';
import { Computer } from '../compute.ts';
import { Formulas } from '../formulas.ts';

async function results(expression, messages, read = { format: 'json' }) {
  const settings = { ...read, compute: { result: expression } };
  const formulas = new Formulas({ read: settings });
  expect(formulas.mistakes).toEqual([]);
  const computer = new Computer(formulas);
  const reader = computer.around(await createReader(formulas.forReader(settings)));
  const batch = batchOf(messages);
  await reader.read(batch);
  computer.run(batch, computer.newState());
  return messages.map((_, row) => reader.field('result')(batch, row));
}

// The language as the manual describes it, one record at a time.
const numberOf = (value) => {
  if (typeof value !== 'string') return Number(value);
  if (/^(true|false)$/i.test(value)) return +(value.toLowerCase() === 'true');
  return value === '' ? Number.NaN : Number(value);
};
const finite = (number) => (Number.isFinite(number) ? number + 0 : undefined);
const isText = (value) => typeof value === 'string';
const isTrue = (value) => (Number.isNaN(numberOf(value)) ? Boolean(value) : numberOf(value) !== 0);
const equal = (a, b) => (isText(a) && isText(b) ? a === b : numberOf(a) === numberOf(b));
const isWord = (value) => isText(value) && value !== '' && Number.isNaN(numberOf(value));
const ordered = (holds) => (a, b) => (isWord(a) && isWord(b) ? holds(a, b) : holds(numberOf(a), numberOf(b)));
const numeric =
  (calculate) =>
  (...values) =>
    finite(calculate(...values.map(numberOf)));
const lacks = (value) => value === undefined || value === '';
const BINARY = {
  '+': numeric((a, b) => a + b),
  '-': numeric((a, b) => a - b),
  '*': numeric((a, b) => a * b),
  '/': numeric((a, b) => a / b),
  '%': numeric((a, b) => a % b),
  '==': equal,
  '!=': (a, b) => (isText(a) && isText(b) ? a !== b : !lacks(a) && !lacks(b) && !equal(a, b)),
  '<': ordered((a, b) => a < b),
  '<=': ordered((a, b) => a <= b),
  '>': ordered((a, b) => a > b),
  '>=': ordered((a, b) => a >= b),
  '&&': (a, b) => (isTrue(a) ? b : a),
  '||': (a, b) => (isTrue(a) ? a : b),
};
const CALLS = {
  abs: [1, numeric(Math.abs)],
  min: [3, numeric(Math.min)],
  max: [2, numeric(Math.max)],
  round: [1, numeric((a) => Math.sign(a) * Math.round(Math.abs(a)))],
  startsWith: [2, (a, b) => a !== undefined && b !== undefined && String(a).startsWith(String(b))],
};

const TEXTS = ['', 'EUR', 'EU', 'ü', 'a"b', 'n/a', '0', '7', '007', '2.5', '-3', '1e2', 'true', 'False'];
const scalar = fc.oneof(fc.constantFrom(0, 1, 2, 7, 2.5, 100, 1e300, true, false), fc.constantFrom(...TEXTS));
const cell = fc.oneof({ arbitrary: scalar, weight: 5 }, fc.constantFrom(undefined, null, -3, -0.5));
const node = (text, parts, calculate) => ({ text, of: (record) => calculate(...parts.map(({ of }) => of(record))) });
const { expression } = fc.letrec((tie) => {
  const part = tie('expression');
  const name = fc.constantFrom(['a', 'a'], ['class', 'b'], ['inner.c', 'c'], ["field('T (degC)')", 'd']);
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      name.map(([text, field]) => ({ text, of: (record) => record[field] ?? undefined })),
      // As an operand of ||, since a bare word in arithmetic is refused.
      scalar.map((value) => ({ text: `(${JSON.stringify(value)} || ${JSON.stringify(value)})`, of: () => value })),
      {
        weight: 5,
        arbitrary: fc
          .tuple(fc.constantFrom(...Object.keys(BINARY)), part, part)
          .map(([sign, a, b]) => node(`(${a.text} ${sign} ${b.text})`, [a, b], BINARY[sign])),
      },
      fc.tuple(fc.constantFrom(...Object.keys(CALLS)), part, part, part).map(([call, ...all]) => {
        const parts = all.slice(0, CALLS[call][0]);
        return node(`${call}(${parts.map(({ text }) => text)})`, parts, CALLS[call][1]);
      }),
      part.map((a) => node(`(!${a.text})`, [a], (value) => !isTrue(value))),
      part.map((a) =>
        node(
          `(-${a.text})`,
          [a],
          numeric((value) => 0 - value),
        ),
      ),
      fc
        .tuple(part, part, part)
        .map(([a, b, c]) =>
          node(`(${a.text} ? ${b.text} : ${c.text})`, [a, b, c], (...all) => (isTrue(all[0]) ? all[1] : all[2])),
        ),
      fc
        .tuple(part, part, part)
        .map(([a, b, c]) =>
          node(`(${a.text} in [${b.text}, ${c.text}])`, [a, b, c], (value, ...list) =>
            list.some((item) => equal(value, item)),
          ),
        ),
    ),
  };
});
const records = fc.array(fc.record({ a: cell, b: cell, c: cell, d: cell }), { minLength: 1, maxLength: 12 });

test('a column has what a plain evaluator gives for each record, in JSON and in CSV', async () => {
  const property = fc.asyncProperty(
    expression,
    records,
    fc.constantFrom(1, 1, 1, 60),
    async ({ text, of }, some, times) => {
      const all = Array.from({ length: times }, () => some).flat();
      const json = all.map(({ a, b, c, d }) => JSON.stringify({ v: 1, a, class: b, inner: { c }, 'T (degC)': d }));
      expect(await results(text, json, { format: 'json', value: 'v' })).toEqual(all.map(of));

      const texts = all.map((record) =>
        Object.fromEntries(Object.entries(record).map(([name, value]) => [name, String(value ?? '')])),
      );
      const csv = texts.map(({ a, b, c, d }) => [1, a, b, c, d].join());
      const columns = ['v', 'a', 'class', 'inner.c', 'T (degC)'];
      expect(await results(text, csv, { format: 'csv', value: 'v', columns })).toEqual(texts.map(of));
    },
  );
  await fc.assert(property, SEEDED);
});

test.for([
  ['1 + 2 * 3 - 4 / 2', 5],
  ['round(1.005, 2)', 1.01],
  ['round(-2.5)', -3],
  ['round(1250, -2)', 1300],
  ['items[1].n + items[0]["n"]', 3],
  ["id == '12345678901234567891'", false],
  ["id == '12345678901234567890'", true],
  ['discount || 0', 0],
  ['constructor', undefined],
  ['__proto__.polluted', undefined],
  ['process.env.HOME', undefined],
  ["day >= '2024-01-31'", true],
  ['price * 2', 2469],
])('%s is %s', async ([text, expected]) => {
  const record = '{"items":[{"n":1},{"n":2}],"id":12345678901234567890,"day":"2024-02-01","price":"$1,234.50"}';
  expect(await results(text, [record])).toEqual([expected]);
});

test('line protocol and CSV with decimal commas give the same fields', async () => {
  const text = "host == 'a b' && up ? n * load : 0";
  expect(
    await results(text, ['cpu,host=a\\ b n=3i,load=1.5,up=t', 'cpu,host=a\\ b n=3i,load=1.5,up=F'], {
      format: 'influx',
    }),
  ).toEqual([4.5, 0]);
  const read = { format: 'csv', delimiter: ';', decimal: ',', columns: ['Host', 'N', 'Load', 'Up'] };
  expect(await results(text, ['"a b";3;1,5;TRUE', 'a b;3;1,5;FALSE'], read)).toEqual([4.5, 0]);
});

const mistakesOf = (settings) =>
  new Formulas({ read: {}, ...settings }).mistakes.map(({ message }) => message).join('\n');

test.for([
  ['', /^At character 1: .*ends too early/],
  ['price *', /^At character 8: .*ends too early/],
  ['(a + b', /ends too early/],
  ["currency = 'EUR'", /^At character 9: Write ==/],
  ['a > 1 and b', /^At character 7: Write &&/],
  ["a == 'EUR", /^At character 6: This quote is not closed/],
  ['a == ‘EUR’', /plain quotes/],
  ['unit price', /^At character 6: .*field\('T/],
  ['1 < a < 5', /Join two comparisons/],
  ['a ^ 2', /no operator \^/],
  ['a // 2', /^At character 3/],
  ['abz(a)', /Did you mean abs\?/],
  ['abs(a, b)', /abs takes 1 argument$/],
  ["'price' * 2", /text is no number/],
  ['zip == 01234', /in quotes/],
  ["a in 'abc'", /Write a list/],
  ['a == null', /There is no null/],
  ['previous(a + 1)', /previous takes a name/],
  ['price * 0,9', /^At character 10: .*with a point/],
  ["!a in ['x']", /in parentheses/],
  ["a == 'x' || 'y'", /always true/],
  ["time > '2024-03-14'", /^At character 8: time is a number/],
  ['band', /band is not known yet/],
  ["a.constructor.constructor('return 1')()", /no such function/],
  ['a[b]', /is expected here/],
  ['(() => 1)', /is expected here/],
  ['`a`', /is expected here/],
  ['a; b', /not expected/],
  [`${'('.repeat(51)}a${')'.repeat(51)}`, /at most 50 levels/],
  [`${'('.repeat(999)}a${')'.repeat(999)}`, /at most 50 levels/],
  [`${'!'.repeat(1999)}a`, /at most 50 levels/],
])('%s is a mistake', ([text, message]) => {
  expect(mistakesOf({ read: { compute: { result: text } } })).toMatch(message);
});

test('the deepest and the longest expression are evaluated', async () => {
  expect(await results(`${'(1+'.repeat(50)}a${')'.repeat(50)}`, ['{"a":1}'])).toEqual([51]);
  expect(await results(Array(1000).fill('a').join('+'), ['{"a":1}'])).toEqual([1000]);
});

test('names are checked by where an expression stands', () => {
  expect(mistakesOf({ read: { compute: { a: 'b + 1', b: 'previous(a)' } } })).toMatch(/in a circle: a, b, a/);
  expect(mistakesOf({ read: { value: 'Temp', compute: { temp: 'Temp - 32' } } })).toMatch(
    /^Write temp for the computed/,
  );
  const where = (text) =>
    mistakesOf({ rule: { bands: ['low', 'high'] }, outputs: { o: { takes: 'all', where: text } } });
  expect(where("band in ['low', 'hihg']")).toMatch(/^At character 17: .*Did you mean high\?/);
  expect(where("'lat' == reason")).toMatch(/Did you mean late\?/);
  expect(mistakesOf({ read: { compute: { time: '1' } } })).toMatch(/cannot be called time/);
  expect(mistakesOf({ read: { key: 'k', compute: { k: '1' } } })).toMatch(/key .* cannot be computed/);
  expect(mistakesOf({ outputs: { o: { takes: 'high', where: 'previous(a) > 1' } } })).toMatch(/only in read.compute/);
  expect(mistakesOf({ outputs: { o: { takes: 'episodes', where: 'duration > 1' } } })).toMatch(
    /Did you mean durationMs\?/,
  );
});
