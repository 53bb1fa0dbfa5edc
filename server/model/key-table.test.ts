import { expect, test } from 'vitest';
import { CACHED_KEYS } from '../base/typed-arrays.ts';
import { Batch } from './batch.ts';
import { KeyTable } from './key-table.ts';

test('keys of any length keep their ids and texts while the table grows', () => {
  const keys = [
    '',
    '\0',
    '\0\0',
    'Küche',
    ...Array.from({ length: CACHED_KEYS * 3 }, (_, n) => 'k'.repeat(n % 40) + n),
  ];
  const rows = [...keys, ...keys.toReversed()];
  const batch = new Batch();
  for (const key of rows) {
    const start = batch.data.size;
    batch.data.writeText(key);
    batch.addRow(0, start, batch.data.size, start, batch.data.size);
  }

  const table = new KeyTable();
  table.identify(batch);

  expect(table.size).toBe(keys.length);
  expect(rows.map((_, row) => table.textOf(batch.key[row]))).toEqual(rows);
  expect(table.idOfText('Küche')).toBe(3);
});
