import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_LIVE_GROUPS, MAX_TICK_POINTS } from '../../shared/protocol.ts';
import { batchOf } from '../model/batch.rig.ts';
import { KeyTable } from '../model/key-table.ts';
import { GroupMeter } from './group-meter.ts';

function measure(meter, batches, isNumbered = false) {
  for (const readings of batches) {
    const batch = batchOf(readings);
    for (const [row, [, value]] of readings.entries()) if (value !== null) batch.band[row] = +(value > 30);
    if (isNumbered) {
      new KeyTable().identifyGroups(batch);
      // Routing's ids may lie far apart, as its table has the keys too.
      batch.group = batch.group.map((id) => id * 32);
    }
    meter.measure(batch, 1);
  }
  return meter.take(0);
}

test('each interval has every reading of the groups that it lists, and says when it leaves some groups out', () => {
  const group = fc.oneof(fc.constantFrom('', 'constructor'), fc.nat(20).map(String));
  const reading = fc.tuple(fc.constantFrom('a', 'b'), fc.option(fc.integer({ min: -100, max: 100 })), group);
  const interval = fc.record({
    chosen: fc.uniqueArray(group, { maxLength: 3 }),
    isNumbered: fc.boolean(),
    batches: fc.array(fc.array(reading, { minLength: 1, maxLength: 60, size: 'medium' }), {
      minLength: 1,
      maxLength: 4,
    }),
  });
  const property = fc.property(fc.array(interval, { maxLength: 3 }), (intervals) => {
    let choice: string[];
    const meter = new GroupMeter(2, () => choice);
    for (const { chosen, batches, isNumbered } of intervals) {
      choice = chosen;
      const { groups, isLimited } = measure(meter, batches, isNumbered);
      const read = batches.flat().filter(([, value]) => value !== null);
      const names = [...new Set([...chosen, ...read.map(([, , name]) => name)])];
      expect(isLimited).toBe(names.length > chosen.length + MAX_LIVE_GROUPS);
      expect(groups.map(([name]) => name)).toEqual(isLimited ? chosen : names);
      for (const [name, { bands, points, newest }] of groups) {
        const own = read.filter(([, , its]) => its === name).map(([key, value]) => [key, value, +(value > 30)]);
        const sides = [0, 1].map((side) => own.filter(([, , band]) => band === side).map(([, value]) => value));
        expect(bands.map((band) => band && [band.count, band.min, band.max])).toEqual(
          sides.map((side) => (side.length ? [side.length, Math.min(...side), Math.max(...side)] : null)),
        );
        expect(newest.bands.map((band) => band.map(({ value }) => value))).toEqual(
          sides.map((side) => side.toReversed().slice(0, 6)),
        );
        if (own.length <= MAX_TICK_POINTS) expect(points).toEqual(own);
      }
    }
  });
  fc.assert(property, { seed: 1 });
});

test('a summary grows neither with the rate, nor with the number of groups, nor much with long keys', () => {
  const sizeAt = (count, groups, key = 'a') => {
    const readings = Array.from({ length: count }, (_, n) => [key, 10 + (n % 47), `g${n % groups}`]);
    return JSON.stringify(measure(new GroupMeter(2, () => ['g0']), [readings])).length;
  };
  const usual = sizeAt(2000, MAX_LIVE_GROUPS);
  expect(sizeAt(200_000, MAX_LIVE_GROUPS)).toBeLessThan(usual * 1.1);
  expect(sizeAt(200_000, 1000)).toBeLessThan(usual / 5);
  expect(sizeAt(2000, MAX_LIVE_GROUPS, 'k'.repeat(2000))).toBeLessThan(200_000);
});
