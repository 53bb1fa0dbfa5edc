import { ownKeyCount } from '../../shared/draft.ts';
import type { Rule } from '../../shared/rule.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { grown } from '../base/typed-arrays.ts';
import { REJECTED } from './batch.ts';
import type { KeyTable } from './key-table.ts';
import { ownThresholdsOf, type Packed } from './packed-keys.ts';

/** The columns that routing works on: those of a batch, or of a window. */
export interface Routable {
  length: number;
  /** Needed only if the rule `hasKeys`. */
  key: Int32Array;
  value: Float64Array;
  band: Uint8Array;
}

/** A rule laid out for the key ids of one table. */
export class CompiledRule {
  readonly hasKeys: boolean;
  readonly thresholdCount: number;
  private readonly equalGoesUp: boolean;
  /** `thresholdCount` numbers for each key id that is known; without `hasKeys`, one such row for all. */
  private thresholds: Float64Array;
  private knownKeys = 0;
  /** The known key ids that have no thresholds of their own. */
  private commonKeys: number[] = [];

  /** `earlier` saves looking every key up again, if it has the same table and the very same thresholds of keys. */
  constructor(
    readonly rule: Packed<Rule>,
    readonly keys: KeyTable,
    earlier?: CompiledRule,
  ) {
    this.thresholds = Float64Array.from(thresholdsOf(rule.threshold));
    this.thresholdCount = this.thresholds.length;
    this.equalGoesUp = rule.equal === 'high';
    const isAlike =
      earlier?.keys === keys && earlier.rule.keys === rule.keys && earlier.rule.packedKeys === rule.packedKeys;
    this.hasKeys = ownKeyCount(rule) > 0 || rule.packedKeys !== undefined;
    if (!isAlike || !this.hasKeys) return;
    const common = this.thresholds;
    this.thresholds = earlier.thresholds.slice();
    this.knownKeys = earlier.knownKeys;
    this.commonKeys = earlier.commonKeys.slice();
    for (const key of this.commonKeys) this.thresholds.set(common, key * common.length);
  }

  /** Looks up the keys that the table has met since the last call. Must precede `bandOf` and `thresholdOf`. */
  learnKeys(): void {
    if (!this.hasKeys) return;
    const { rule, keys, thresholdCount } = this;
    const needed = keys.size * thresholdCount;
    if (needed > this.thresholds.length) this.thresholds = grown(this.thresholds, needed * 2);
    for (; this.knownKeys < keys.size; this.knownKeys++) {
      const own = ownThresholdsOf(rule, keys.textOf(this.knownKeys));
      if (!own) this.commonKeys.push(this.knownKeys);
      this.thresholds.set(own ?? thresholdsOf(rule.threshold), this.knownKeys * thresholdCount);
    }
  }

  /** The threshold between the bands `index` and `index + 1`. */
  thresholdOf(key: number, index: number): number {
    return this.thresholds[this.hasKeys ? key * this.thresholdCount + index : index]!;
  }

  isAbove(value: number, threshold: number): boolean {
    return this.equalGoesUp ? value >= threshold : value > threshold;
  }

  bandOf(key: number, value: number): number {
    let band = 0;
    // Adding, not branching: real values fall on either side at random, which a processor cannot predict.
    for (let index = 0; index < this.thresholdCount; index++)
      band += +this.isAbove(value, this.thresholdOf(key, index));
    return band;
  }
}

/** Fills `band`. Rejected readings keep the mark that the reader gave them. */
export function route({ length, key, value, band }: Routable, rule: CompiledRule): void {
  rule.learnKeys();
  for (let row = 0; row < length; row++) {
    if (band[row] !== REJECTED) band[row] = rule.bandOf(key[row]!, value[row]!);
  }
}
