import { expect, onTestFinished, test } from 'vitest';
import { ruleSchema } from '../../../shared/rule.ts';
import { folderWith } from '../../base/folder.rig.ts';
import { FileJournal } from '../../state/local.ts';
import { RuleLog } from '../../state/rule-log.ts';
import { RuleChanges } from '../rule-changes.ts';
import { applyGivenRule, describeChange } from './given-rule.ts';

const GIVEN = { threshold: 30, keys: { a: 1, b: 2 }, watch: { band: 'high', deadband: 1, hold: '1m' } };
const TUNED = { threshold: 38, keys: { a: 7, b: 2, c: 3 }, watch: { band: 'low', deadband: 5, hold: '1m' } };

/** The rule after a start with `edit`, when the pipeline was given `GIVEN` and then tuned. */
async function afterStart(edit, tuned = TUNED, given = GIVEN) {
  const path = folderWith()('rules.jsonl');
  const log = await RuleLog.open(path, (listener) => FileJournal.open(path, listener));
  onTestFinished(() => log.close());
  await applyGivenRule(log, ruleSchema.parse(given), undefined);
  await new RuleChanges(log, { group: 'type' }).make({ basedOn: 1, ...tuned });
  for (const _time of ['first', 'again']) await applyGivenRule(log, ruleSchema.parse({ ...GIVEN, ...edit }), undefined);
  const { revision, threshold, bands, keys, groups, watch } = log.current;
  return { revision, threshold, bands, keys, groups, watch };
}

test.for([
  ['nothing', {}, { revision: 2 }],
  ['the threshold', { threshold: 35 }, { threshold: 35 }],
  ['one key', { keys: { a: 1, b: 9 } }, { keys: { a: 7, b: 9, c: 3 } }],
  ['a key away', { keys: { b: 2 } }, { keys: { b: 2, c: 3 } }],
  ['the hold', { watch: { ...GIVEN.watch, hold: '1h' } }, { watch: { ...TUNED.watch, hold: '1h' } }],
  ['the watch away', { watch: undefined }, { watch: undefined }],
  [
    "the bands' names",
    { bands: ['cold', 'hot'], watch: { ...GIVEN.watch, band: 'hot' } },
    { bands: ['cold', 'hot'], watch: { ...TUNED.watch, band: 'cold' } },
  ],
])('a start that edits %s changes only that, once', async ([, edit, expected]) => {
  expect(await afterStart(edit)).toEqual({ revision: 3, bands: ['low', 'high'], ...TUNED, ...expected });
});

test('a watch that was removed in the page comes back only if it is edited', async () => {
  expect((await afterStart({ threshold: 35 }, { watch: null })).watch).toBeUndefined();
  const watch = { ...GIVEN.watch, hold: '1h' };
  expect((await afterStart({ watch }, { watch: null })).watch).toEqual(watch);
});

test('a watch that is added keeps what was tuned and it does not name', async () => {
  const { watch } = await afterStart({ watch: { band: 'high', hold: '9s' } }, TUNED, { ...GIVEN, watch: undefined });
  expect(watch).toEqual({ band: 'high', deadband: 5, hold: '9s' });
});

test('a start that edits one group keeps the others as they were tuned', async () => {
  const given = { ...GIVEN, groups: { freezer: -15, pump: 80, fan: 3 } };
  const tuned = { groupChanges: { freezer: -18, chiller: 8 } };
  const { revision, groups } = await afterStart({ groups: { freezer: -15, pump: 85 } }, tuned, given);
  expect([revision, groups]).toEqual([3, { freezer: -18, chiller: 8, pump: 85 }]);
  expect((await afterStart(given, tuned, given)).revision).toBe(2);
});

test('a start that edits one watch of a list keeps the others as they were tuned', async () => {
  const whole = (watch) => ({ deadband: 0, hold: '0s', ...watch });
  const [hot, cold, quiet] = [
    { name: 'hot', above: 9, unless: 'door' },
    { name: 'cold', below: 1 },
    { name: 'quiet', silent: '5m' },
  ];
  const tuned = [{ ...hot, above: 8 }, { ...cold, below: 2 }, quiet, { name: 'own', stuck: '1h' }].map(whole);
  const edited = [{ name: 'hot', above: 9, hold: '1m' }, cold, { name: 'new', when: 'door' }];
  const { revision, watch } = await afterStart(
    { watch: edited },
    { watch: tuned },
    { ...GIVEN, watch: [hot, cold, quiet] },
  );
  expect([revision, watch]).toEqual([3, [whole({ ...edited[0], above: 8 }), tuned[1], tuned[3], whole(edited[2])]]);
});

test("an edit of the file's one watch reaches it after the page has named it", async () => {
  const tuned = [
    { name: 'high', ...GIVEN.watch },
    { name: 'quiet', silent: '5m', deadband: 0, hold: '0s' },
  ];
  const { watch } = await afterStart({ watch: { ...GIVEN.watch, hold: '1h' } }, { watch: tuned });
  expect(watch).toEqual([{ ...tuned[0], hold: '1h' }, tuned[1]]);
});

test.for([
  [{ threshold: 35 }, 'threshold 30 → 35'],
  [{ groups: { pump: 80, freezer: -15 } }, 'groups.pump not set → 80; groups.freezer not set → -15'],
  [{ watch: [{ name: 'quiet', silent: '5m' }] }, 'watch.quiet not set → silent 5m'],
  [{ keyChanges: { a: 1, b: null } }, 'the thresholds of 2 keys'],
  [{}, 'no change'],
])('the log says what a revision changed: %j', ([settings, words]) => {
  const before = { threshold: 30, bands: ['low', 'high'], equal: 'low', keyChanges: {} };
  expect(describeChange({ ...before, revision: 2, author: 'ann', ...settings }, before)).toBe(
    `Revision 2 by ann: ${words}.`,
  );
});
