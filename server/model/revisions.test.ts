import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyChangesBetween } from '../../shared/draft.ts';
import { withDraft } from './draft.ts';
import { ownThresholdsOf } from './packed-keys.ts';
import { Revisions } from './revisions.ts';

const FEW = ['a', 'ab', '', 'Zürich', '😀', 'constructor', 'key-1', 'key-1400'];
const many = (threshold) => Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`key-${n}`, threshold]));
const threshold = fc.option(fc.integer({ min: 0, max: 9 }));
const keyChanges = fc.oneof(fc.dictionary(fc.constantFrom(...FEW), threshold), threshold.map(many));

const changed = (keys, changes) =>
  Object.fromEntries(Object.entries({ ...keys, ...changes }).filter(([, own]) => own !== null));
const lookUp = (rule) => FEW.map((key) => ownThresholdsOf(rule, key)?.[0]);

test('every revision has the keys that its changes add up to: whole, packed and under a draft', () => {
  const property = fc.property(fc.array(keyChanges, { minLength: 1, maxLength: 6 }), keyChanges, (steps, draft) => {
    const revisions = new Revisions();
    const expected = [];
    for (const [index, step] of steps.entries()) {
      const before = expected.at(-1) ?? {};
      expected.push(changed(before, step));
      const difference = keyChangesBetween(before, expected.at(-1));
      revisions.changes.push({ revision: index + 1, threshold: 5, bands: ['low', 'high'], keyChanges: difference });
      if (index % 2 === 0) expect(revisions.current.keys).toEqual(expected[index]);
    }
    for (const [index, keys] of expected.entries()) {
      const packed = structuredClone(revisions.packed[index]);
      expect(revisions.at(index + 1).keys).toEqual(keys);
      expect(lookUp(packed)).toEqual(lookUp({ keys }));
      expect(lookUp(withDraft(packed, { keyChanges: draft }, {}))).toEqual(lookUp({ keys: changed(keys, draft) }));
      expect(lookUp(withDraft(packed, { keys: { a: 1 } }, {}))).toEqual(lookUp({ keys: { a: 1 } }));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
