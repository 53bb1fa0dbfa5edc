import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { detect } from '../detect/propose.ts';
import { CsvScanner } from './csv/scanner.ts';
import { pick } from './fields.ts';
import { JsonScanner } from './json/scanner.ts';
import { parseSpelledNumber, scanNumber } from './numbers.ts';
import { batchOf, readWith, SEEDED } from './reading.rig.ts';

const soup = (pieces, maxLength = 16) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(''));
const attempt = (run) => {
  try {
    return run();
  } catch {
    return undefined;
  }
};

/** The text, with one piece put in, taken out or changed. */
const damaged = (text, pieces) =>
  fc
    .tuple(text, fc.nat(), fc.nat(1), fc.constantFrom('', ...pieces))
    .map(([whole, where, cut, piece]) => [...whole].toSpliced(where % (whole.length + 1), cut, piece).join(''));

describe('numbers', () => {
  const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
  const digits = soup([...'0123456789'], 24);
  const texts = fc.oneof(
    fc.double().map(String),
    fc.tuple(digits, digits).map((parts) => parts.join('.')),
    soup([...'0019.-+eE x', '999999999']),
  );

  test('are rounded as Number() does', () => {
    const agree = (text) => {
      const expected = DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : Number.NaN;
      expect(scanNumber(Buffer.from(`${text}1`), 0, text.length, 0x2e)).toBe(expected);
    };
    const examples = [['9007199254740993'], ['9007199254740.993'], ['-0'], ['0.00000000000000000000001']];
    fc.assert(fc.property(texts, agree), { ...SEEDED, numRuns: 4000, examples });
  });

  test.each([
    ['en-US', '.'],
    ['en-IN', '.'],
    ['de-CH', '.'],
    ['de-DE', ','],
    ['fr-FR', ','],
    ['sv-SE', ','],
  ])('are read back as %s writes them', (locale, mark) => {
    const { format } = new Intl.NumberFormat(locale);
    const readsBack = (cents) => parseSpelledNumber(format(cents / 100), mark) === cents / 100;
    fc.assert(fc.property(fc.integer(), readsBack), SEEDED);
  });

  test.each([
    ['$1,234.50', 1234.5],
    ['-€3', -3],
    ['12 %', 12],
    ['(4.5)', -4.5],
    ['7-', -7],
    ['３５.５', 35.5],
    ['1,23', Number.NaN],
    ['0,123', Number.NaN],
    ['10²', Number.NaN],
  ])('%s is %d', (text, number) => {
    expect(parseSpelledNumber(text, '.')).toBe(number);
  });
});

describe('CSV', () => {
  const PIECES = ['a', 'é', '1', '35.5', '1700000000', ',', ',', ',', '"', '""', ' ', '\t', '\n', '\r\n', '\r', '!'];
  const OPTIONS = { relax_column_count: true, record_delimiter: ['\r\n', '\n', '\r'], to: 1 };
  const library = (text, options) =>
    attempt(() => parse(text, { ...OPTIONS, ...options })[0]?.map((cell) => cell.trim()));

  function scanned(text) {
    const { data } = batchOf([text, '","']);
    const scanner = new CsvScanner(',');
    if (scanner.scan(data, 0, Buffer.byteLength(text)) < 0) return undefined;
    return Array.from({ length: scanner.count }, (_, cell) => scanner.textOf(cell, data.bytes));
  }

  test('the scanner and csv-parse agree on any text', () => {
    const agree = (text) => {
      const strict = library(text, { trim: true });
      // csv-parse also takes `"" ""` for one cell.
      if (strict && !/"[ \t]+"/.test(text)) expect(scanned(text)).toEqual(strict);
      // What the scanner takes beyond that is a quote inside a bare cell, which csv-parse takes when relaxed.
      else if (scanned(text) && !/"[ \t]|[ \t]"/.test(text))
        expect(scanned(text)).toEqual(library(text, { relax_quotes: true }));
    };
    fc.assert(
      fc.property(
        soup(PIECES).map((text) => `x,${text}`),
        agree,
      ),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  test('any cells come back from their quoted form', () => {
    const comeBack = (cells) => {
      const text = cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(' , ');
      expect(scanned(text)).toEqual(cells.map((cell) => cell.trim()));
    };
    fc.assert(fc.property(fc.array(soup(PIECES), { minLength: 1 }), comeBack), SEEDED);
  });

  test('the path for plain rows gives what the full one does', async () => {
    const read = { format: 'csv', key: 1, time: 2, value: 3, header: true, columns: ['k', 't', 'v', 'x'] };
    const line = fc.constantFrom('a b,1700000000,35.5', 'é,2024-03-01 09:00:00,-1e3,x', ',,7\nb,1,2,3,4');
    const messages = fc.array(fc.oneof(damaged(line, PIECES), soup(PIECES)), { maxLength: 4 });
    const agree = async (texts) => {
      const plain = await readWith(read, texts);
      // A list of missing values turns the plain path off.
      const full = await readWith({ ...read, missing: [] }, texts);
      expect([plain.rows, plain.batch.untimed]).toEqual([full.rows, full.batch.untimed]);
    };
    await fc.assert(fc.asyncProperty(messages, agree), SEEDED);
  });
});

describe('JSON', () => {
  const PIECES = [...'{}[]":,\\ \n0-1.eEu\0é', '"a"', '"\\u0061"', '"b":', 'null', 'true', '\\n'];
  const PATHS = ['a', 'b', 'a.b', 'b.0', 'b.1.a'];
  const leaf = fc.oneof(fc.constantFrom(null, true, false), fc.float({ noNaN: true }), fc.nat(99), soup(PIECES, 4));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'a longer name'), tie('value')),
    ),
  }));
  const record = fc.tuple(value, value, fc.nat(1)).map(([a, b, indent]) => JSON.stringify({ a, b }, null, indent));

  /** One scanner sees the texts in turn, so the later ones meet the layout of the first. */
  async function agree(texts) {
    const { batch, reader } = await readWith({ format: 'json' }, []);
    const fields = PATHS.map((path) => reader.field(path));
    const scanner = new JsonScanner(PATHS);
    for (const text of texts) {
      batch.clear();
      batch.data.writeText(`${text}"}1`);
      const end = Buffer.byteLength(text);
      const expected = attempt(() => JSON.parse(text));
      const stop = scanner.scan(batch.data, 0, end);
      expect(stop >= 0 && /^[ \n]*$/.test(batch.data.bytes.toString('utf8', stop, end))).toBe(expected !== undefined);
      if (expected === undefined || /\d{16}/.test(text.replace(/\.\d+/g, ''))) continue;
      batch.addRow(0, 0, end);
      expect(fields.map((field) => field(batch, 0))).toEqual(
        PATHS.map((path) => pick(expected, path.split('.')) ?? undefined),
      );
    }
  }

  test('the scanner and JSON.parse agree on any text', async () => {
    const texts = fc.array(
      fc.oneof(record, soup(PIECES)).map((text) => text.trim()),
      { maxLength: 3 },
    );
    await fc.assert(fc.asyncProperty(texts, agree), SEEDED);
  });

  test('and on records that differ a little from the one before', async () => {
    const near = (text) => damaged(fc.constant(text), PIECES).map((changed) => changed.trim());
    const texts = record.chain((text) => fc.tuple(fc.constant(text), near(text), near(text), near(text), near(text)));
    await fc.assert(fc.asyncProperty(texts, agree), SEEDED);
  });

  test('and on names that are escaped or occur twice', async () => {
    const twice = ['{"a":{"b":1},"a":{"c":2}}', '{"a":1,"\\u0061":2}', '{"b":[1],"b":null}'];
    for (const text of twice) await agree([text, text]);
  });
});

test.each(['csv', 'json'])('any bytes give every %s message a row inside it, and no crash', async (format) => {
  const bytes = fc.oneof(
    fc.uint8Array(),
    soup([...'{}[]",:\n\r 1\0\ufeff', '"v"', '"rows"', '{"rows":[']),
    fc.constant(null),
  );
  const holds = async (messages) => {
    const { batch } = await readWith(
      { format, value: 'v', key: 1, time: [1, 2], rows: 'rows', columns: ['v'] },
      messages,
    );
    expect([...new Set(batch.message.subarray(0, batch.length))]).toEqual(messages.map((_, index) => index));
    for (let row = 0; row < batch.length; row++) {
      expect(batch.start[row]).toBeGreaterThanOrEqual(batch.messages.start[batch.message[row]]);
      expect(batch.end[row]).toBeLessThanOrEqual(batch.messages.end[batch.message[row]]);
    }
    await detect(batchOf(messages), {}, true).catch((error) => expect(error.kind, error.stack).toBe('usage'));
  };
  await fc.assert(fc.asyncProperty(fc.array(bytes, { maxLength: 4 }), holds), { ...SEEDED, numRuns: 300 });
});

test.each([
  ['csv', { key: 1, time: 2, value: 3 }, ['a,1700000000,35.5', 'é b,2024-03-01T09:00:00Z,-1e3,x']],
  ['json', { key: 'k', time: 't', value: 'v' }, ['{"k":"a","t":1700000000,"v":35.5,"on":true}', '{"v":"5", "k":7}\n']],
])('the one-pass %s reader gives what the full one does', async (format, fields, samples) => {
  const pieces = [...'{}[]":,\\ \n0-1.e\0é', 'null', '""'];
  const messages = fc.constantFrom(...samples).chain((sample) => {
    const variant = fc.oneof(fc.constant(sample), damaged(fc.constant(sample), pieces), fc.constant(null));
    return fc.array(variant, { maxLength: 8 }).map((variants) => [sample, ...variants]);
  });
  const agree = async (sent) => {
    const quick = await readWith({ format, ...fields }, sent);
    // A stand-in that never occurs makes every record take the full path.
    const full = await readWith({ format, ...fields, missing: ['never'] }, sent);
    expect([quick.rows, quick.batch.untimed]).toEqual([full.rows, full.batch.untimed]);
  };
  await fc.assert(fc.asyncProperty(messages, agree), SEEDED);
});
