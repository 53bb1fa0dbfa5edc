import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter, writeNumber } from './bytes.ts';

// Runs of these bytes spell NaNs of every kind, and infinities, whose bits a copy through doubles must keep.
const bytes = fc.array(fc.constantFrom(0, 1, 0x7f, 0xf0, 0xf7, 0xf8, 0xff), { maxLength: 700, size: 'max' });

test('any range is copied exactly, also within one writer', () => {
  const property = fc.property(bytes, fc.nat(), fc.nat(), (content, one, other) => {
    const [start, end] = [one % (content.length + 1), other % (content.length + 1)].sort((a, b) => a - b);
    const writer = new ByteWriter(1);
    writer.writeBytes(Uint8Array.from(content));
    writer.writeRange(writer, start, end);
    expect([...writer.written()]).toEqual([...content, ...content.slice(start, end)]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('text is written as UTF-8', () => {
  const property = fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary', maxLength: 40 })), (text) => {
    const writer = new ByteWriter(1);
    writer.writeText(text);
    expect(writer.written()).toEqual(Buffer.from(text));
  });
  fc.assert(property, { seed: 1 });
});

test('a number is written as String writes it', () => {
  const nearBillions = fc.tuple(fc.nat(9_007_199), fc.integer({ min: -1, max: 1 })).map(([n, off]) => n * 1e9 + off);
  const property = fc.property(fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.double(), nearBillions), (number) => {
    const out = new ByteWriter(1);
    writeNumber(out, number);
    expect(out.written().toString()).toBe(String(number));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
