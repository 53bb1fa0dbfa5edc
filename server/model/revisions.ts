import { ownKeyCount, withKeyChanges } from '../../shared/draft.ts';
import type { KeyChanges, Revision, RevisionChange, Rule } from '../../shared/rule.ts';
import { SidestreamError } from '../base/errors.ts';
import { keysAfter, type Packed, packKeys } from './packed-keys.ts';

/** More than this are packed. */
const MAX_LOOSE_KEYS = 1000;

/** The revision that `change` makes of the keys before it. */
export function revisionOf(before: Rule['keys'], change: RevisionChange): Revision {
  const { keyChanges, keyCount: _keyCount, ...revision } = change;
  return { ...revision, keys: withKeyChanges(before, keyChanges) };
}

/** All revisions of a rule. Each is kept as its difference, since one rule may have 200,000 keys. */
export class Revisions {
  /** Oldest first. */
  readonly changes: RevisionChange[] = [];
  private readonly packedSoFar: Packed<Revision>[] = [];
  private newest: Revision | undefined;

  /** The same object until a change is added. */
  get current(): Revision | undefined {
    const { length } = this.changes;
    if (length > (this.newest?.revision ?? 0)) this.newest = this.at(length, this.newest);
    return this.newest;
  }

  /** There is none until the rule log has been read. */
  requireAny(): void {
    if (this.changes.length > 0) return;
    throw new SidestreamError(
      'transient',
      'starting',
      'The pipeline has not read its rule yet. Try again in a moment.',
    );
  }

  /** Revision `number`, whole. It shares its keys with `near` or the newest where no change lies between. */
  at(number: number, near?: Revision): Revision {
    const keyChangesOf = (from: number, to: number) =>
      this.changes
        .slice(Math.min(from, to), Math.max(from, to))
        .map(({ keyChanges }) => keyChanges)
        .filter((keys) => ownKeyCount({ keys }) > 0);
    const change = this.changes[number - 1]!;
    const alike = [near, this.newest].find((known) => known && keyChangesOf(known.revision, number).length === 0);
    if (alike) return revisionOf(alike.keys, { ...change, keyChanges: {} });

    const base = near && near.revision < number ? near : undefined;
    const [first = {}, ...later] = keyChangesOf(base?.revision ?? 0, number);
    // The first may hold all keys, and the later ones are joined so that those are copied only once.
    const keyChanges: KeyChanges = Object.assign(Object.create(null), ...later);
    return revisionOf(withKeyChanges(base?.keys ?? {}, first), { ...change, keyChanges });
  }

  /** All revisions, oldest first, in the form that is cheap to post to a thread. */
  get packed(): Packed<Revision>[] {
    const { changes, packedSoFar } = this;
    for (const { keyChanges, keyCount: _keyCount, ...revision } of changes.slice(packedSoFar.length)) {
      const { keys = {}, packedKeys } = packedSoFar.at(-1) ?? {};
      const loose = ownKeyCount({ keys }) + ownKeyCount({ keys: keyChanges });
      packedSoFar.push(
        loose > MAX_LOOSE_KEYS
          ? { ...revision, keys: {}, packedKeys: packKeys(this.at(revision.revision)) }
          : { ...revision, keys: keysAfter({ keys, packedKeys }, keyChanges), packedKeys },
      );
    }
    return packedSoFar;
  }
}
