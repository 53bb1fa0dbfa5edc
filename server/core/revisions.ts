import type { KeyChanges, Revision, RevisionChange, Rule, Threshold } from '../../shared/rule.ts';
import { withKeyChanges } from '../../shared/rule-parts.ts';

/** The revision that `change` makes of the keys before it. */
export function revisionOf(before: Rule['keys'], change: RevisionChange): Revision {
  const { keyChanges, keyCount: _keyCount, ...revision } = change;
  return { ...revision, keys: withKeyChanges(before, keyChanges) };
}

/** All revisions of a rule. Each is kept as its difference, since one rule may have 200,000 keys. */
export class Revisions {
  /** Oldest first. */
  readonly changes: RevisionChange[] = [];
  private newest: Revision | undefined;

  /** The same object until a change is added. */
  get current(): Revision | undefined {
    const { length } = this.changes;
    if (length > (this.newest?.revision ?? 0)) this.newest = this.at(length, this.newest);
    return this.newest;
  }

  /** Revision `number`, whole. It shares its keys with `near` or the newest where no change lies between. */
  at(number: number, near?: Revision): Revision {
    const hasSameKeys = ({ revision }: Revision) =>
      this.changes
        .slice(Math.min(revision, number), Math.max(revision, number))
        .every(({ keyChanges }) => Object.keys(keyChanges).length === 0);
    const change = this.changes[number - 1]!;
    const alike = [near, this.newest].find((known) => known && hasSameKeys(known));
    if (alike) return revisionOf(alike.keys, { ...change, keyChanges: {} });

    const base = near && near.revision < number ? near : undefined;
    const between = this.changes.slice(base?.revision ?? 0, number).map(({ keyChanges }) => keyChanges);
    const keyChanges: KeyChanges = Object.assign(Object.create(null), ...between);
    return revisionOf(base?.keys ?? {}, { ...change, keyChanges });
  }

  /** A key's thresholds under revision `number`. */
  thresholdOf(key: string | undefined, number: number): Threshold {
    const past = this.changes.slice(0, number);
    const { threshold } = past.at(-1)!;
    if (key === undefined) return threshold;
    return past.findLast(({ keyChanges }) => Object.hasOwn(keyChanges, key))?.keyChanges[key] ?? threshold;
  }
}
