import { ownKeyCount, withKeyChanges } from '../../shared/draft.ts';
import type { KeyChanges, Revision, Rule } from '../../shared/rule.ts';
import type { Threshold } from '../../shared/thresholds.ts';

/** More changes than this are merged into a copy of all the keys. */
const MAX_LAYERED = 1000;

/** The keys that have thresholds of their own. Changes lie in a layer on top, so that one does not copy 200,000 keys. */
export class OwnKeys {
  constructor(
    private readonly base: Rule['keys'],
    private readonly layer: KeyChanges = {},
    readonly count = ownKeyCount({ keys: base }),
  ) {}

  get(key: string): Threshold | null {
    if (Object.hasOwn(this.layer, key)) return this.layer[key] ?? null;
    return Object.hasOwn(this.base, key) ? this.base[key]! : null;
  }

  names(): string[] {
    return Object.keys(withKeyChanges(this.base, this.layer));
  }

  with(changes: KeyChanges): OwnKeys {
    const changed = Object.keys(changes);
    if (changed.length === 0) return this;
    const layer = { ...this.layer, ...changes };
    if (Object.keys(layer).length > MAX_LAYERED) return new OwnKeys(withKeyChanges(this.base, layer));
    const added = changed.reduce((sum, key) => sum + +(changes[key] !== null) - +(this.get(key) !== null), 0);
    return new OwnKeys(this.base, layer, this.count + added);
  }
}

/** A revision as the page holds it. */
export interface LiveRule extends Omit<Revision, 'keys'> {
  keys: OwnKeys;
}
