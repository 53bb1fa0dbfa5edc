import { expect, test } from 'vitest';
import { newestRecordsOf } from './newest-records.ts';

const BANDS = ['low', 'high'];
const newest = {
  bands: [[{ at: 1, offset: 0, text: 'a,10' }], [{ at: 2, offset: 1, text: 'b,40' }]],
  rejected: [],
  outputs: {},
};

test('an output that forwards records lists those of its bands, newest first', () => {
  expect(newestRecordsOf({ name: 'all', takes: BANDS }, newest, BANDS)).toEqual(['b,40', 'a,10']);
});

test.each(['hot', 'constructor'])('the shaped output %s has no records until it has written some', (name) => {
  expect(newestRecordsOf({ name, takes: ['high'], shaped: true }, newest, BANDS)).toEqual([]);
});
