// Merges the rule that a command or a file gives with the saved one.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  keyChangesBetween,
  ownKeyCount,
  type RuleSettings,
  settingsAfter,
  withKeyChanges,
} from '../../../shared/draft.ts';
import { formatCount, formatCountOf } from '../../../shared/format.ts';
import type { KeyChanges, Revision, RevisionChange, Rule } from '../../../shared/rule.ts';
import { ruleDifferences } from '../../../shared/rule-differences.ts';
import { thresholdsOf } from '../../../shared/thresholds.ts';
import { kindOf, testedBy, watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { printable } from '../../detect/question.ts';
import type { RuleEntry, RuleLog } from '../../state/rule-log.ts';

const CHANGES_IN_THE_LOG = 10;

/** What a watch that is added is compared with, so that the defaults it leaves out are no edits. */
const NO_WATCH: Watch = { deadband: 0, hold: '0s' };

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
  return { ...settings, watch: withEditedWatches(base, given, earlier, settings.bands) };
}

/** Watches are matched by name, and one without a name by what it tests. Each setting is an edit of its own. */
function withEditedWatches(base: RuleSettings, given: RuleSettings, earlier: RuleSettings[], bands: string[]) {
  // A watch follows its band through a change of names.
  const renamed = (rule: RuleSettings): Watch[] => {
    const nameOf = (band: string) => bands[rule.bands.indexOf(band)]!;
    return watchesOf(rule).map(({ band, ...rest }) =>
      band === undefined ? rest : { ...rest, band: Array.isArray(band) ? band.map(nameOf) : nameOf(band) },
    );
  };
  const [kept, wanted, before] = [renamed(base), renamed(given), earlier.map(renamed)];
  const named = (list: Watch[], { name }: Watch) => list.find((each) => each.name === name);
  let watches = kept.filter((watch) => named(wanted, watch) || !before.every((list) => named(list, watch)));
  for (const watch of wanted) {
    const formers = before.map((list) => named(list, watch));
    if (formers.some((former) => isDeepStrictEqual(former, watch))) continue;
    const isAlike = (other: Watch) => kindOf(other) === kindOf(watch) && testedBy(other) === testedBy(watch);
    const own = named(watches, watch) ?? (watch.name === undefined ? watches.find(isAlike) : undefined);
    // Settings that the file has dropped are edits too.
    const dropped = Object.fromEntries(
      formers.flatMap((former) => Object.keys(former ?? {})).map((name) => [name, undefined]),
    );
    const edited =
      own && isAlike(own)
        ? withEdits(
            own,
            { ...dropped, ...watch },
            formers.map((each) => each ?? NO_WATCH),
          )
        : watch;
    watches = own ? watches.with(watches.indexOf(own), JSON.parse(JSON.stringify(edited))) : [...watches, watch];
  }
  if (watches.length > 1) return watches.map((watch) => ({ name: 'unnamed', ...watch }));
  const isList = Array.isArray(given.watch ?? base.watch) && watches.every(({ name }) => name !== undefined);
  return isList && (watches.length > 0 || given.watch) ? watches : watches[0];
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

/** What would be in force after a start with this rule. The pipeline must have a revision. */
export function ruleAfterStart(ruleLog: RuleLog, rule: Rule, own: Rule | undefined): Rule {
  const current = ruleLog.current!;
  const entry = entryOf(ruleLog, rule, own);
  return entry ? { ...settingsAfter(entry), keys: withKeyChanges(current.keys, entry.keyChanges) } : current;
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

/** What the log says when a revision is made. */
export function describeChange(change: RevisionChange, before: RevisionChange): string {
  // Keys are only counted, as comparing them would cost as much as there are.
  const { differences, total } = ruleDifferences({ ...before, keys: {} }, { ...change, keys: {} });
  const listed = differences.slice(0, CHANGES_IN_THE_LOG);
  const keys = ownKeyCount({ keys: change.keyChanges });
  const parts = [
    ...listed.map(({ setting, from, to }) => `${setting} ${from ?? 'not set'} → ${to ?? 'not set'}`),
    ...(total > listed.length ? [`${formatCount(total - listed.length)} more`] : []),
    ...(keys > 0 ? [`the thresholds of ${formatCountOf(keys, 'key')}`] : []),
  ];
  return printable(`Revision ${change.revision} by ${change.author}: ${parts.join('; ') || 'no change'}.`);
}

export function describeRevision({ revision, threshold, author }: Revision, given: Rule): string {
  const [inForce, asGiven] = [threshold, given.threshold].map((each) => thresholdsOf(each).join(', '));
  const tuned =
    inForce === asGiven
      ? ''
      : `, set by ${author}. The ${asGiven} given at start-up has not changed, so it is not applied again`;
  return `Revision ${revision} is in force, with threshold ${inForce}${tuned}.`;
}
