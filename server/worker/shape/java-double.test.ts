import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../base/bytes.ts';
import { javaDouble, writeJavaDouble } from './java-double.ts';

function written(value) {
  const out = new ByteWriter(0);
  writeJavaDouble(out, value);
  return out.written().toString();
}

test.each([
  [30, '30.0'],
  [-0, '-0.0'],
  [0, '0.0'],
  [-12.5, '-12.5'],
  [0.001, '0.001'],
  [0.00099, '9.9E-4'],
  [1e-4, '1.0E-4'],
  [9999999, '9999999.0'],
  [-9999999.99999999, '-9999999.99999999'],
  [1e7, '1.0E7'],
  [1.5e21, '1.5E21'],
  [2e23, '2.0E23'],
  [123456789.125, '1.23456789125E8'],
  [30.000000000000004, '30.000000000000004'],
  [Number.MIN_VALUE, '4.9E-324'],
  [Number.MAX_VALUE, '1.7976931348623157E308'],
])('%d is written %s', (value, text) => {
  expect(javaDouble(value)).toBe(text);
  expect(written(value)).toBe(text);
});

test('the fast writer agrees with the general one, and both read back', () => {
  const digits = fc.oneof(fc.integer({ min: -99_999, max: 99_999 }), fc.maxSafeInteger());
  const decimal = fc.tuple(digits, fc.nat(12)).map(([whole, places]) => Number(`${whole}e-${places}`));
  const property = fc.property(fc.oneof(decimal, fc.double({ noNaN: true })), (value) => {
    const text = written(value);
    return text === javaDouble(value) && Object.is(Number(text), value);
  });
  fc.assert(property, { seed: 1, numRuns: 50_000 });
});
