import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_TICK_POINTS, NEWEST_COUNT } from '../../shared/protocol.ts';
import { ruleSchema } from '../../shared/rule.ts';
import { batchOf } from '../model/batch.rig.ts';
import { KeyTable } from '../model/key-table.ts';
import { CompiledRule, route } from '../model/route.ts';
import { firstCheckpoint } from './checkpoints.ts';
import { Meter } from './meter.ts';

function measure(batches) {
  const rule = new CompiledRule(ruleSchema.parse({ threshold: 30 }), new KeyTable());
  const [meter, checkpoint] = [new Meter(2, []), firstCheckpoint(0, { position: 0, mark: '' }, 2)];
  for (const values of batches) {
    const batch = batchOf(values.map((value) => ['a', value]));
    route(batch, rule);
    meter.measure(batch, checkpoint);
  }
  return { ...meter.take(0), counts: checkpoint.counts };
}

test('every reading is counted once, the envelope keeps every spike, and only a sample is called one', () => {
  const batches = fc.array(fc.array(fc.option(fc.integer({ min: -100, max: 100 })), { maxLength: 40 }), {
    maxLength: 6,
  });
  const property = fc.property(batches, (values) => {
    const { counts, bands, points, sampled, newest, rejected } = measure(values);
    const read = values.flat().filter((value) => value !== null);
    const sides = [read.filter((value) => value <= 30), read.filter((value) => value > 30)];

    expect(counts.bands).toEqual(sides.map((side) => side.length));
    expect([counts.reasons.value_missing ?? 0, rejected]).toEqual(
      new Array(2).fill(values.flat().length - read.length),
    );
    expect(bands.map((band) => band && [band.min, band.max])).toEqual(
      sides.map((side) => (side.length ? [Math.min(...side), Math.max(...side)] : null)),
    );
    expect(newest.bands.map((band) => band.map(({ value }) => value))).toEqual(
      sides.map((side) => side.toReversed().slice(0, NEWEST_COUNT)),
    );
    expect(sampled).toBe(read.length > MAX_TICK_POINTS);
    if (!sampled) expect(points.map(([, value]) => value)).toEqual(read);
  });
  fc.assert(property, { seed: 1 });
});

test('a summary is no larger for a million readings than for a thousand', () => {
  const sizeAt = (count) => JSON.stringify(measure([Array.from({ length: count }, (_, n) => 10 + (n % 50))])).length;
  expect(sizeAt(1_000_000)).toBeLessThan(sizeAt(1000) * 1.1);
});
