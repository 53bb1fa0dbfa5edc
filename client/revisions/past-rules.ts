// Rules of the past, from the list of all revisions with the oldest first.
import type { RevisionChange } from '../../shared/rule.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { RuleDraft } from '../rule/rule-draft.ts';
import { differenceText, thresholdText } from '../rule/rule-text.ts';
import { changedSettings, type Settings, valueIn } from '../rule/settings.ts';

/** A key is looked up when it is asked for, so that no revision has to be put together whole. */
export function ruleAt(revisions: RevisionChange[], number: number): Settings {
  const get = (key: string) =>
    revisions.findLast(({ revision, keyChanges }) => revision <= number && Object.hasOwn(keyChanges, key))?.keyChanges[
      key
    ] ?? null;
  return { ...revisions[number - 1]!, keys: { get } };
}

export function revisionText(revisions: RevisionChange[], number: number): string {
  const { threshold, keyChanges } = revisions[number - 1]!;
  if (number === 1) return `threshold ${thresholdText(threshold)}`;
  return (
    differenceText(ruleAt(revisions, number - 1), ruleAt(revisions, number), Object.keys(keyChanges)) || 'no change'
  );
}

/** Takes back what the listed revisions after `number` changed, and nothing that `newest` has gained since. */
export function draftBackTo(revisions: RevisionChange[], number: number, newest: LiveRule): RuleDraft {
  const [target, seen] = [ruleAt(revisions, number), ruleAt(revisions, revisions.length)];
  const keys = new Set(revisions.slice(number).flatMap(({ keyChanges }) => Object.keys(keyChanges)));
  const settings = changedSettings(seen, target, [...keys]);
  return new RuleDraft(newest)
    .with(settings.map((setting) => [setting, valueIn(target, setting)]))
    .overriding({ ...seen, revision: revisions.length });
}
