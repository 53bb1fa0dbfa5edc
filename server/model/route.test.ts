import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ruleSchema } from '../../shared/rule.ts';
import { batchOf } from './batch.rig.ts';
import { REJECTED } from './batch.ts';
import { KeyTable } from './key-table.ts';
import { CompiledRule, route } from './route.ts';

function bandsOf(readings, rule) {
  const compiled = new CompiledRule(ruleSchema.parse(rule), new KeyTable());
  const batch = batchOf(readings);
  compiled.keys.identify(batch);
  route(batch, compiled);
  return [...batch.band.subarray(0, batch.length)];
}

const readingsOf = (...values) => values.map((value) => ['a', value]);

test('an equal value goes low unless the rule says high, and a rejected one is never low', () => {
  const readings = readingsOf(29.999999999999996, 30, 30.000000000000004, null);
  expect(bandsOf(readings, { threshold: 30 })).toEqual([0, 0, 1, REJECTED]);
  expect(bandsOf(readings, { threshold: 30, equal: 'high' })).toEqual([0, 1, 1, REJECTED]);
});

test('a key has its own thresholds, and names of built-in properties are keys like any other', () => {
  const readings = ['a', 'constructor', 'toString', ''].map((key) => [key, 35]);
  expect(bandsOf(readings, { threshold: [0, 30], keys: { a: [40, 50], constructor: [30, 40] } })).toEqual([0, 1, 2, 2]);
});

test('two keys share an id only if their bytes are the same, however many there are', () => {
  const key = fc.string({ unit: fc.constantFrom('a', 'b', '\0', 'é'), maxLength: 9 });
  const property = fc.property(fc.array(key, { minLength: 3000, maxLength: 4000 }), (keys) => {
    const [table, batch] = [new KeyTable(), batchOf(keys.map((text) => [text, 0]))];
    table.identify(batch);
    expect(keys.map((_, row) => table.textOf(batch.key[row]))).toEqual(keys);
    expect(table.size).toBe(new Set(keys).size);
  });
  fc.assert(property, { seed: 1, numRuns: 5 });
});
