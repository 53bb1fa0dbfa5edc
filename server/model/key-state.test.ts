import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Batch } from './batch.ts';
import { KeyState } from './key-state.ts';
import { KeyTable } from './key-table.ts';

function batchOf(keys) {
  const batch = new Batch();
  for (const key of keys) {
    const start = batch.data.size;
    batch.data.writeText(`key-${key}`);
    batch.addRow(0, start, batch.data.size, start, batch.data.size);
  }
  return batch;
}

test("routing's ids lead to the right key, though keys change their partition and are forgotten", () => {
  const batches = fc.array(fc.tuple(fc.nat(1), fc.array(fc.nat(11), { size: 'medium' })), { size: 'medium' });
  const holds = (steps) => {
    const routing = new KeyTable();
    const states = [0, 1].map(() => new KeyState({ hasClock: true, names: [] }, 8));
    for (const [partition, keys] of steps) {
      const [batch, state, ids] = [batchOf(keys), states[partition], new Int32Array(keys.length)];
      routing.identify(batch);
      for (let row = 0; row < keys.length; ) {
        const end = state.identify(batch, row, keys.length, ids);
        for (; row < end; row++) expect(state.keys.textOf(ids[row])).toBe(batch.keyOf(row));
      }
    }
  };
  fc.assert(fc.property(batches, holds), { seed: 1 });
});
