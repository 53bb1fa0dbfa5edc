import { ownKeyCount } from '../../shared/draft.ts';
import { MAX_GROUPS } from '../../shared/read-defaults.ts';
import type { Rule } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { grown } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from './batch.ts';
import type { KeyTable } from './key-table.ts';
import { ownThresholdsOf, type Packed } from './packed-keys.ts';

/** The columns that routing works on: those of a batch, or of a window. */
export interface Routable {
  length: number;
  /** Needed only if the rule `hasKeys`. */
  key: Int32Array;
  /** Needed only if the rule `hasGroups`. */
  group: Int32Array;
  value: Float64Array;
  band: Uint8Array;
}

/** The place of the thresholds of readings whose key and group have none. */
export const COMMON = 0;

/** A rule laid out for the ids of one table, which numbers both keys and groups. */
export class CompiledRule {
  readonly hasKeys: boolean;
  readonly hasGroups: boolean;
  readonly thresholdCount: number;
  private readonly equalGoesUp: boolean;
  /** `thresholdCount` numbers at each place: the common ones, then room for those of groups, then those of keys. */
  private thresholds: Float64Array;
  private usedPlaces = 1 + MAX_GROUPS;
  /** By id. Each is `COMMON` for one that has no thresholds of its own. */
  private keyPlaces = new Int32Array(0);
  private readonly groupPlaces: Int32Array;
  private knownKeys = 0;

  /** `earlier` saves looking every key up again, if it has the same table and the very same thresholds of keys. */
  constructor(
    readonly rule: Packed<Rule>,
    readonly keys: KeyTable,
    earlier?: CompiledRule,
  ) {
    const common = thresholdsOf(rule.threshold);
    this.thresholdCount = common.length;
    this.equalGoesUp = rule.equal === 'high';
    this.hasKeys = ownKeyCount(rule) > 0 || rule.packedKeys !== undefined;
    const isAlike =
      earlier?.keys === keys && earlier.rule.keys === rule.keys && earlier.rule.packedKeys === rule.packedKeys;
    this.thresholds = isAlike ? earlier.thresholds.slice() : new Float64Array(this.usedPlaces * common.length);
    if (isAlike)
      [this.keyPlaces, this.knownKeys, this.usedPlaces] = [
        earlier.keyPlaces.slice(),
        earlier.knownKeys,
        earlier.usedPlaces,
      ];
    this.thresholds.set(common);

    const groups = Object.entries(rule.groups ?? {}).map(([name, own]) => ({ id: keys.idOfText(name), own }));
    this.hasGroups = groups.length > 0;
    this.groupPlaces = new Int32Array(Math.max(0, ...groups.map(({ id }) => id + 1)));
    for (const [index, { id, own }] of groups.entries()) {
      this.groupPlaces[id] = index + 1;
      this.thresholds.set(thresholdsOf(own), (index + 1) * common.length);
    }
  }

  /** Fills the ids that routing needs. */
  identify(batch: Batch): void {
    if (this.hasKeys) this.keys.identify(batch);
    if (this.hasGroups) this.keys.identifyGroups(batch);
  }

  /** Looks up the keys that the table has met since the last call. Must precede `placeOf`. */
  learnKeys(): void {
    if (!this.hasKeys) return;
    const { rule, keys, thresholdCount } = this;
    if (keys.size > this.keyPlaces.length) this.keyPlaces = grown(this.keyPlaces, keys.size * 2);
    for (; this.knownKeys < keys.size; this.knownKeys++) {
      const own = ownThresholdsOf(rule, keys.textOf(this.knownKeys));
      if (!own) continue;
      if (this.usedPlaces * thresholdCount === this.thresholds.length)
        this.thresholds = grown(this.thresholds, this.thresholds.length * 2);
      this.thresholds.set(own, this.usedPlaces * thresholdCount);
      this.keyPlaces[this.knownKeys] = this.usedPlaces++;
    }
  }

  /** Where a row's thresholds are: its key's own come first, then its group's, then the common ones. */
  placeOf({ key, group }: Pick<Routable, 'key' | 'group'>, row: number): number {
    const own = this.hasKeys ? this.keyPlaces[key[row]!]! : COMMON;
    return own === COMMON && this.hasGroups ? this.placeOfGroup(group[row]!) : own;
  }

  hasOwnThresholds(key: number): boolean {
    return this.hasKeys && this.keyPlaces[key] !== COMMON;
  }

  placeOfGroup(group: number): number {
    return group < this.groupPlaces.length ? this.groupPlaces[group]! : COMMON;
  }

  /** The threshold between the bands `index` and `index + 1`. */
  thresholdAt(place: number, index: number): number {
    return this.thresholds[place * this.thresholdCount + index]!;
  }

  isAbove(value: number, threshold: number): boolean {
    return this.equalGoesUp ? value >= threshold : value > threshold;
  }

  bandAt(place: number, value: number): number {
    let band = 0;
    // Adding, not branching: real values fall on either side at random, which a processor cannot predict.
    for (let index = 0; index < this.thresholdCount; index++)
      band += +this.isAbove(value, this.thresholdAt(place, index));
    return band;
  }
}

/** Fills `band`. Rejected readings keep the mark that the reader gave them. */
export function route(readings: Routable, rule: CompiledRule): void {
  const { length, key, group, value, band } = readings;
  const ids = { key, group };
  rule.learnKeys();
  for (let row = 0; row < length; row++) {
    if (band[row] !== REJECTED) band[row] = rule.bandAt(rule.placeOf(ids, row), value[row]!);
  }
}
