import { expect, test } from 'vitest';
import { MAX_RECORD_BYTES } from '../read/limits.ts';
import { batchOf, rowsOf } from '../read/reading.rig.ts';
import { DetectingReader } from './detecting-reader.ts';

const inDoubt = { read: { format: 'json', value: 'battery' }, settled: false, doubt: { code: 'awaiting_readings' } };
const outcomesOf = (batch) => rowsOf(batch).map(({ outcome }) => outcome);

test('before anything is detected, each message is rejected for its own reason', async () => {
  const batch = batchOf([null, '', 'x'.repeat(MAX_RECORD_BYTES + 1), 'hello']);
  await new DetectingReader(async () => undefined).read(batch);
  expect(outcomesOf(batch)).toEqual(['tombstone', 'empty', 'too_large', 'malformed']);
});

test('a batch in doubt is read only by the final settings', async () => {
  const detections = [inDoubt, inDoubt, { read: { format: 'json', value: 'load' }, settled: true }];
  const batch = batchOf(['{"battery":99,"load":5}']);
  await new DetectingReader(async () => detections.shift()).read(batch);
  expect(outcomesOf(batch)).toEqual([5]);
});

test('a wait that is ended leaves the batch unread', async () => {
  const ending = new AbortController();
  const batch = batchOf(['{"battery":99}']);
  const reading = new DetectingReader(async () => inDoubt).read(batch, ending.signal);
  ending.abort();
  await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
  expect(batch.length).toBe(0);
});
