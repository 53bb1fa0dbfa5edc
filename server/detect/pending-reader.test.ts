import { expect, test } from 'vitest';
import { MAX_RECORD_BYTES } from '../read/limits.ts';
import { batchOf, rowsOf } from '../read/reading.rig.ts';
import { PendingReader } from './pending-reader.ts';

const inDoubt = { read: { format: 'json', value: 'battery' }, ends: [] };
const outcomesOf = (batch) => rowsOf(batch).map(({ outcome }) => outcome);

test('before anything is detected, each message is rejected for its own reason', async () => {
  const batch = batchOf([null, '', 'x'.repeat(MAX_RECORD_BYTES + 1), 'hello']);
  await new PendingReader({ ends: [4] }).read(batch);
  expect(outcomesOf(batch)).toEqual(['tombstone', 'empty', 'too_large', 'malformed']);
});

test('a batch in doubt is read only by the final settings', async () => {
  const batch = batchOf(['{"battery":99,"load":5}']);
  const reader = new PendingReader(inDoubt);
  const reading = reader.read(batch);
  reader.use({ ...inDoubt, ends: [0] });
  reader.use({ read: { format: 'json', value: 'load' } });
  await reading;
  expect(outcomesOf(batch)).toEqual([5]);
});

test('a wait that is ended leaves the batch unread', async () => {
  const ending = new AbortController();
  const batch = batchOf(['{"battery":99}']);
  const reading = new PendingReader(inDoubt).read(batch, ending.signal);
  ending.abort();
  await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
  expect(batch.length).toBe(0);
});
