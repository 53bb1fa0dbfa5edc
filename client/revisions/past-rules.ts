// Rules of the past, from the list of all revisions with the oldest first.
import { formatCountOf } from '../../shared/format.ts';
import type { RevisionChange } from '../../shared/rule.ts';
import { watchesOf } from '../../shared/watch.ts';
import { watchText } from '../../shared/watch-text.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { RuleDraft } from '../rule/rule-draft.ts';
import { differenceText, thresholdText } from '../rule/rule-text.ts';
import { editsBetween, groupCount, type Settings } from '../rule/settings.ts';

/** A key is looked up when it is asked for, so that no revision has to be put together whole. */
export function ruleAt(revisions: RevisionChange[], number: number): Settings {
  const get = (key: string) =>
    revisions.findLast(({ revision, keyChanges }) => revision <= number && Object.hasOwn(keyChanges, key))?.keyChanges[
      key
    ] ?? null;
  return { ...revisions[number - 1]!, keys: { get } };
}

const changedKeys = new WeakMap<RevisionChange, string[]>();

/** Remembered, since a revision may change 200,000. */
function keysChangedBy(revision: RevisionChange): string[] {
  if (!changedKeys.has(revision)) changedKeys.set(revision, Object.keys(revision.keyChanges));
  return changedKeys.get(revision)!;
}

export function revisionText(revisions: RevisionChange[], number: number): string {
  const revision = revisions[number - 1]!;
  if (number === 1) {
    const groups = groupCount(ruleAt(revisions, number));
    const watches = watchesOf(revision);
    return [
      `threshold ${thresholdText(revision.threshold)}${groups ? `, except for ${formatCountOf(groups, 'group')}` : ''}`,
      watches.length > 0 &&
        (watches.length === 1
          ? `watch “${watchText(watches[0]!)}”`
          : `watches ${watches.map(({ name }) => name).join(', ')}`),
    ]
      .filter(Boolean)
      .join('; ');
  }
  return (
    differenceText(ruleAt(revisions, number - 1), ruleAt(revisions, number), keysChangedBy(revision)) || 'no change'
  );
}

/** Takes back what the listed revisions after `number` changed, and nothing that `newest` has gained since. */
export function draftBackTo(revisions: RevisionChange[], number: number, newest: LiveRule): RuleDraft {
  const [target, seen] = [ruleAt(revisions, number), ruleAt(revisions, revisions.length)];
  const keys = new Set(revisions.slice(number).flatMap(keysChangedBy));
  return new RuleDraft(newest)
    .with(editsBetween(seen, target, [...keys]))
    .overriding({ ...seen, revision: revisions.length });
}
