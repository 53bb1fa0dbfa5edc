import { expect, test } from 'vitest';
import { loadReportOf } from './load-report.ts';

const [A, B] = [
  { from: 10, to: 20, note: 'seal' },
  { from: 30, to: 40 },
];

test.each([
  [[{ from: 20, to: 30 }], 'Loaded 1 incident.'],
  [[{ from: 10, to: 20 }, B], 'Loaded 0 incidents, and passed over 2 repeats.'],
  [[{ ...A, note: 'bearing' }, B], 'Loaded 0 incidents, changed 1 note, and passed over 1 repeat.'],
  [[{ ...A, key: 'pump' }], 'Loaded 1 incident.'],
  [
    [{ ...A, from: 12 }],
    'Loaded 1 incident. 1 new incident overlaps an earlier one. Both count, so remove the earlier one if it was corrected.',
  ],
])('loading %j', (add, report) => {
  expect(loadReportOf([A, B], add)).toBe(report);
});
