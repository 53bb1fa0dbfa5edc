import { expect, test } from 'vitest';
import { overlaid } from './overlay.ts';

const counts = { keys: 3, fine: 1, quiet: 1, unwatched: 0 };
const tiles = Object.entries({ a: 'fine', b: 'warning', c: 'quiet' }).map(([key, state]) => ({ key, state }));
const data = { ...counts, groups: [{ ...counts, tiles }] };
const alarms = [
  { key: 'a', severity: 'critical', muted: true },
  { key: 'a', severity: 'warning' },
  { key: 'c', severity: 'critical' },
];
const statesOf = ({ groups }) => groups[0].tiles.map(({ state }) => state);

test('old tiles follow the list of alarms, and a key turns fine only if the list is whole', () => {
  expect(statesOf(overlaid(data, { alarms, open: 3 }))).toEqual(['warning', 'fine', 'critical']);
  const ofPart = overlaid(data, { alarms, open: 500 });
  expect(statesOf(ofPart)).toEqual(['warning', 'warning', 'critical']);
  expect(ofPart).toMatchObject({ fine: 0, quiet: 0, groups: [{ fine: 0, quiet: 0 }] });
});
