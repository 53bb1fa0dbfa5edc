// How the rule of a command or a file meets the saved one.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  keyChangesBetween,
  ownKeyCount,
  type RuleSettings,
  settingsAfter,
  withKeyChanges,
} from '../../../shared/draft.ts';
import type { KeyChanges, Revision, Rule, Watch } from '../../../shared/rule.ts';
import { thresholdsOf } from '../../../shared/thresholds.ts';
import type { RuleEntry, RuleLog } from '../../state/rule-log.ts';

/** What a watch that is added is compared with, so that the defaults it leaves out are no edits. */
const NO_WATCH: Watch = { band: '', deadband: 0, hold: '0s' };

/** `base`, with each field of `given` that differs from all of `earlier`. */
function withEdits<Fields extends object>(base: Fields, given: Fields, earlier: Fields[]): Fields {
  const edited = (Object.keys(given) as (keyof Fields)[]).filter((name) =>
    earlier.every((fields) => !isDeepStrictEqual(fields[name], given[name])),
  );
  return { ...base, ...Object.fromEntries(edited.map((name) => [name, given[name]])) };
}

function withEditedSettings(base: RuleSettings, given: RuleSettings, earlier: RuleSettings[]): RuleSettings {
  const groupChanges = editedAmong(
    given.groups ?? {},
    earlier.map(({ groups = {} }) => groups),
  );
  const edited = withEdits(settingsAfter(base), settingsAfter(given), earlier);
  const settings = settingsAfter({ ...edited, groups: base.groups }, { groupChanges });
  // A watch follows its band through a change of names.
  const renamed = ({ watch, bands }: RuleSettings): Watch | undefined =>
    watch && { ...watch, band: settings.bands[bands.indexOf(watch.band)]! };
  const [watch, givenWatch, earlierWatches] = [renamed(base), renamed(given), earlier.map(renamed)];
  if (watch && givenWatch) {
    return {
      ...settings,
      watch: withEdits(
        watch,
        givenWatch,
        earlierWatches.map((each) => each ?? NO_WATCH),
      ),
    };
  }
  const isEdited = earlierWatches.every((each) => !isDeepStrictEqual(each, givenWatch));
  return { ...settings, watch: isEdited ? givenWatch : watch };
}

/** The thresholds of keys or groups that differ from all of `earlier`. */
function editedAmong(given: Rule['keys'], earlier: Rule['keys'][]): KeyChanges {
  const [changes = {}, ...others] = earlier.map((keys) => keyChangesBetween(keys, given));
  return Object.fromEntries(
    Object.entries(changes).filter(([key]) => others.every((each) => Object.hasOwn(each, key))),
  );
}

/** The revision that a start with this rule makes, if any. */
function entryOf({ current, given: last }: RuleLog, rule: Rule, own: Rule | undefined): RuleEntry | undefined {
  const signature = { id: randomUUID(), author: 'start-up', note: '', time: new Date().toISOString() };
  // Nothing that was tuned fits another number of bands.
  if (!current || !last || current.bands.length !== rule.bands.length) {
    const from = (before: Rule | undefined) => keyChangesBetween(before?.keys ?? {}, rule.keys);
    const given = { ...settingsAfter(rule), keyChanges: last && from(last) };
    return { ...settingsAfter(rule), keyChanges: from(current), keyCount: ownKeyCount(rule), ...signature, given };
  }
  const earlier = own?.bands.length === rule.bands.length ? [last, own] : [last];
  const given = withEditedSettings(last, rule, earlier);
  const keyChanges = editedAmong(
    rule.keys,
    earlier.map(({ keys }) => keys),
  );
  if (isDeepStrictEqual(given, settingsAfter(last)) && Object.keys(keyChanges).length === 0) return undefined;
  const keyCount = ownKeyCount({ keys: withKeyChanges(current.keys, keyChanges) });
  return { ...withEditedSettings(current, rule, earlier), keyChanges, keyCount, ...signature, given };
}

/** Whether the pipeline was given this rule once, and another one since. */
export function isFormerRule({ entries }: RuleLog, rule: Rule): boolean {
  let keys: Rule['keys'] = {};
  const matches = entries.flatMap(({ given, keyChanges }) => {
    if (!given) return [];
    keys = withKeyChanges(keys, given.keyChanges ?? keyChanges);
    const hasSameKeys = Object.keys(keyChangesBetween(keys, rule.keys)).length === 0;
    return hasSameKeys && isDeepStrictEqual(settingsAfter(given), settingsAfter(rule));
  });
  return matches.includes(true) && !matches.at(-1);
}

/**
 * Lays what was edited over the newest revision. A setting counts as edited if it differs both from what the pipeline
 * was last given and from `own`, which this instance was last given. So neither an old instance that restarts nor a
 * second new one undoes what was tuned meanwhile.
 */
export async function applyGivenRule(ruleLog: RuleLog, rule: Rule, own: Rule | undefined): Promise<void> {
  for (let entry = entryOf(ruleLog, rule, own); entry; entry = entryOf(ruleLog, rule, own)) {
    if (await ruleLog.proposeRule(ruleLog.entries.length, entry)) return;
  }
}

export function describeRevision({ revision, threshold, author }: Revision, given: Rule): string {
  const [inForce, asGiven] = [threshold, given.threshold].map((each) => thresholdsOf(each).join(', '));
  const tuned =
    inForce === asGiven
      ? ''
      : `, set by ${author}. The ${asGiven} given at start-up has not changed, so it is not applied again`;
  return `Revision ${revision} is in force, with threshold ${inForce}${tuned}.`;
}
