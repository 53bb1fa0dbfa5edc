import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { compress } from '@mongodb-js/zstd';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { expect, test } from 'vitest';
import { Batch } from '../model/batch.ts';
import { Codec, compressLz4, inflate, MAX_INFLATED_BYTES, TooLargeError } from './codecs.ts';
import { committedBatches, HEADER_BYTES, RecordBatch, signBatch } from './record-batch.ts';
import { addRecords, RecordWriter } from './records.ts';

const CODEC_AT = 22;
const COMPRESSORS = {
  none: (bytes) => bytes,
  gzip: gzipSync,
  snappy: compressSync,
  lz4: (bytes) => Buffer.concat(compressLz4(bytes)),
  zstd: compress,
};

function write(records, maxBatchBytes = 1 << 20) {
  const batches = [];
  const writer = new RecordWriter(maxBatchBytes, (bytes) => batches.push(bytes));
  for (const { key, value, timestamp } of records) writer.appendText(key, value, timestamp);
  writer.seal();
  for (const bytes of batches) signBatch(bytes);
  return batches;
}

async function read(batches) {
  const batch = new Batch();
  const damages = [];
  for (const bytes of batches)
    damages.push(await addRecords(batch, new RecordBatch(bytes), 0, Number.POSITIVE_INFINITY));
  const { messages, data } = batch;
  const text = (start, end) => (start < 0 ? null : data.bytes.toString('utf8', start, end));
  const records = Array.from({ length: messages.length }, (_, at) => ({
    key: text(messages.keyStart[at], messages.keyEnd[at]),
    value: text(messages.start[at], messages.end[at]),
    timestamp: messages.timestamp[at],
  }));
  return { records, damages: damages.filter(Boolean), batch };
}

test('records of any size and time read back as they were written', async () => {
  const text = fc.option(fc.string({ unit: 'grapheme', maxLength: 80 }));
  const record = fc.record({
    key: text,
    value: text,
    timestamp: fc.oneof(fc.nat(300), fc.nat(2 ** 31 - 1), fc.integer({ min: 0, max: 2 ** 50 })),
  });
  const property = fc.asyncProperty(fc.array(record, { maxLength: 200, size: 'large' }), async (records) => {
    const batches = write(records, 2000);
    expect(Math.max(0, ...batches.map(({ length }) => length))).toBeLessThanOrEqual(2000);
    expect(await read(batches)).toMatchObject({ records, damages: [] });
  });
  await fc.assert(property, { seed: 1 });
});

test.each(Object.keys(Codec))(
  'no damage to a %s batch crashes or hangs the reader, or leads outside its bytes',
  async (codec) => {
    const [plain] = write(
      Array.from({ length: 12 }, (_, n) => ({ key: 'k', value: `a,170000000${n},35`, timestamp: n })),
    );
    const intact = Buffer.concat([
      plain.subarray(0, HEADER_BYTES),
      await COMPRESSORS[codec](plain.subarray(HEADER_BYTES)),
    ]);
    intact[CODEC_AT] = Codec[codec];
    signBatch(intact);
    expect((await read([intact])).records).toHaveLength(12);

    const edits = fc.array(fc.tuple(fc.nat(intact.length - 1), fc.oneof(fc.nat(255), fc.constant(255))), {
      minLength: 1,
      maxLength: 6,
    });
    const property = fc.asyncProperty(edits, fc.nat(20), fc.boolean(), async (changes, cut, isSignedAgain) => {
      const bytes = Buffer.from(intact.subarray(0, intact.length - cut));
      for (const [at, byte] of changes) bytes[at] = byte;
      // A producer can put a right checksum on wrong bytes.
      if (isSignedAgain) signBatch(bytes);
      expect(committedBatches({ bytes, aborted: [] }, 0)[1]).toBeGreaterThanOrEqual(0);
      const { damages, batch } = await read([bytes]);
      if (damages.length > 0) expect([batch.messages.length, batch.data.size]).toEqual([0, 0]);
      expect(batch.messages.recordEnd.subarray(0, batch.messages.length).every((end) => end <= batch.data.size)).toBe(
        true,
      );
    });
    await fc.assert(property, { seed: 2, numRuns: 1500 });
  },
);

test.each(['gzip', 'snappy', 'lz4', 'zstd'])('a %s batch that inflates past the limit is refused', async (codec) => {
  const bomb = await COMPRESSORS[codec](Buffer.alloc(MAX_INFLATED_BYTES + 1));
  await expect(async () => inflate(Codec[codec], bomb)).rejects.toThrow(TooLargeError);
});

test('an LZ4 frame holds blocks that compress beside blocks that do not', async () => {
  const noise = createHash('shake256', { outputLength: 70_000 }).update('seed').digest();
  const bytes = Buffer.concat([noise, Buffer.alloc(70_000), noise]);
  const frame = COMPRESSORS.lz4(bytes);
  for (const _time of ['first', 'again']) expect(Buffer.concat(inflate(Codec.lz4, frame)).equals(bytes)).toBe(true);
});

test('an LZ4 frame may have checksums, larger blocks, or blocks that refer to the one before', () => {
  const text = Buffer.from('sensor_1,1700000000,35.8\n'.repeat(20_000));
  const checked = compressFrameSync(text, { contentChecksum: true, blockChecksums: true });
  expect(Buffer.concat(inflate(Codec.lz4, checked)).equals(text)).toBe(true);
  // A stored block `abcd`, and one that copies those four bytes and adds `hello`.
  const linked = Buffer.from('04224d184040c0' + '0400008061626364' + '090000000004005068656c6c6f' + '00000000', 'hex');
  expect(Buffer.concat(inflate(Codec.lz4, linked)).toString()).toBe('abcdabcdhello');
});

test('the sequence wraps and keeps the remainder', () => {
  const [bytes] = write(new Array(5).fill({ key: null, value: 'a', timestamp: 0 }));
  expect(signBatch(bytes, { producerId: '1', producerEpoch: 0 }, 2 ** 31 - 2)).toBe(3);
});
