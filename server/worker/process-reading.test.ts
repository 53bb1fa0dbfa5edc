import { expect, test } from 'vitest';
import { readWith } from '../read/reading.rig.ts';
import { Readings } from './process.ts';

test('texts are whole beside other scripts, and after the batch is filled again', async () => {
  const { batch, reader } = await readWith({ format: 'csv', key: 1, time: 2, value: 3 }, [
    'Küche 温度,1,5',
    'hall,2,6',
  ]);
  const readings = new Readings(reader);
  const textsOf = (row) => ['key', 'timeText', 'text'].map((name) => readings.at(batch, row)[name]);
  expect([0, 1].map(textsOf)).toEqual([
    ['Küche 温度', '1', 'Küche 温度,1,5'],
    ['hall', '2', 'hall,2,6'],
  ]);

  batch.clear();
  batch.data.writeText('roof,3,7');
  batch.messages.add(0, batch.data.size, 2, Number.NaN);
  await reader.read(batch);
  expect(textsOf(0)).toEqual(['roof', '3', 'roof,3,7']);
});
