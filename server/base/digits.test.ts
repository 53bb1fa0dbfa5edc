import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from './byte-writer.ts';
import { writeNumber } from './digits.ts';

test('a number is written as String writes it', () => {
  const nearBillions = fc.tuple(fc.nat(9_007_199), fc.integer({ min: -1, max: 1 })).map(([n, off]) => n * 1e9 + off);
  const property = fc.property(fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.double(), nearBillions), (number) => {
    const out = new ByteWriter(1);
    writeNumber(out, number);
    expect(out.written().toString()).toBe(String(number));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
