// The watches `band`, `above` and `below`: each is about the values between two edges.

import type { CloseReason } from '../../../shared/episode-event.ts';
import type { Rule } from '../../../shared/rule.ts';
import { watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import type { CompiledRule } from '../route.ts';
import type { EpisodeTable, NumberColumn } from './table.ts';
import { type Test, VERDICTS, type WatchedReadings } from './test.ts';

const { SKIPPED } = VERDICTS;
const ENDLESS = Number.POSITIVE_INFINITY;

const GOOD_BAND = /^(?:ok|normal|good|fine|safe|healthy|nominal)$/i;
const BAD_BAND = /^(?:critical|danger|severe|emergency)$/i;

/** Of the bands from `first` to `last`. It goes by the names beyond them, then by other watches, then by the nearer end. */
function isWorseAbove(rule: Pick<Rule, 'bands' | 'watch'>, first: number, last: number): boolean {
  const [below, above] = [rule.bands.slice(0, first), rule.bands.slice(last + 1)];
  if (below.length === 0 || above.length === 0) return above.length === 0;
  const lead = (isMeant: (band: string) => boolean) => +above.some(isMeant) - +below.some(isMeant);
  const watched = watchesOf(rule).flatMap(({ band = [] }) => band);
  const byName = lead((band) => BAD_BAND.test(band)) - lead((band) => GOOD_BAND.test(band));
  return (byName || lead((band) => watched.includes(band)) || below.length - above.length) >= 0;
}

export class RangeTest implements Test {
  readonly saved: NumberColumn[] = ['durationMs', 'skippedMs', 'extreme', 'limit', 'low', 'high'];
  readonly countsAtClose = true;
  private rule!: CompiledRule;
  private deadband = 0;
  /** Whether the limit is the lower edge. */
  private risesToWorse = true;
  private includesLow = false;
  private includesHigh = false;
  /** For `band`: a bit for each, and the lowest and the highest. */
  private bands = 0;
  private first = 0;
  private last = 0;
  /** For the others: by group id, and for all groups beyond those. NaN where a group is not watched. */
  private limits = new Float64Array(0);
  private commonLimit = Number.NaN;

  use({ band, above, below, deadband }: Watch, rule: CompiledRule): void {
    this.rule = rule;
    this.deadband = deadband;
    if (band !== undefined) this.useBands([band].flat().map((name) => rule.rule.bands.indexOf(name)));
    else this.useLimit((above ?? below)!, above !== undefined);
  }

  judge({ band, tested, group }: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { bands, risesToWorse } = this;
    if (bands !== 0) {
      for (let row = from; row < to; row++) verdicts[row] = (bands >> band[row]!) & 1;
      return;
    }
    for (let row = from; row < to; row++) {
      const value = tested[row]!;
      const limit = this.limitOf(group, row);
      verdicts[row] = Number.isNaN(value) ? SKIPPED : +(risesToWorse ? value > limit : value < limit);
    }
  }

  begin(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): void {
    table.extreme[slot] = readings.tested[row]!;
    table.band[slot] = readings.band[row]!;
    this.follow(readings, row, table, slot);
  }

  follow(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason | undefined {
    const { rule, bands, risesToWorse, deadband } = this;
    const value = readings.tested[row]!;
    let low = -ENDLESS;
    let high = ENDLESS;
    if (bands !== 0) {
      const place = rule.placeOf(readings, row);
      if (this.first > 0) low = rule.thresholdAt(place, this.first - 1);
      if (this.last < rule.thresholdCount) high = rule.thresholdAt(place, this.last);
    } else if (risesToWorse) low = this.limitOf(readings.group, row);
    else high = this.limitOf(readings.group, row);

    table.value[slot] = value;
    if (Number.isNaN(low) || Number.isNaN(high)) return 'rule_changed';
    table.limit[slot] = risesToWorse ? low : high;
    if (!this.isWithin(value, low - deadband, high + deadband)) {
      if (this.isWithin(value, table.low[slot]!, table.high[slot]!)) return 'rule_changed';
      return value > (low + high) / 2 === risesToWorse && high - low < ENDLESS ? 'worsened' : 'recovered';
    }
    table.low[slot] = low - deadband;
    table.high[slot] = high + deadband;
    if (
      isDeeper(value, table.extreme[slot]!, low, high) &&
      (bands === 0 || ((bands >> readings.band[row]!) & 1) === 1)
    ) {
      table.extreme[slot] = value;
      table.band[slot] = readings.band[row]!;
    }
    return undefined;
  }

  /** Whether a value leaves its key with no open episode. Undefined where that depends on more than the value. */
  endsEpisodes(place: number | undefined): ((value: number) => boolean) | undefined {
    const { rule, bands, first, last, commonLimit, risesToWorse, deadband } = this;
    if (bands === 0 ? Number.isNaN(commonLimit) : place === undefined) return undefined;
    const edge = (index: number) => (bands === 0 ? commonLimit : rule.thresholdAt(place!, index));
    const low = (bands === 0 ? risesToWorse : first > 0) ? edge(first - 1) : -ENDLESS;
    const high = (bands === 0 ? !risesToWorse : last < rule.thresholdCount) ? edge(last) : ENDLESS;
    return (value) => !Number.isNaN(value) && !this.isWithin(value, low - deadband, high + deadband);
  }

  private useBands(indexes: number[]): void {
    const { rule } = this.rule;
    [this.first, this.last] = [Math.min(...indexes), Math.max(...indexes)];
    this.bands = indexes.reduce((bits, index) => bits | (1 << index), 0);
    this.risesToWorse = isWorseAbove(rule, this.first, this.last);
    [this.includesLow, this.includesHigh] = [rule.equal === 'high', rule.equal === 'low'];
  }

  private useLimit(limit: number | Record<string, number>, isAbove: boolean): void {
    const own = typeof limit === 'number' ? [] : Object.entries(limit);
    const ids = own.map(([group]) => this.rule.keys.idOfText(group));
    this.limits = new Float64Array(Math.max(-1, ...ids) + 1).fill(Number.NaN);
    for (const [at, id] of ids.entries()) this.limits[id] = own[at]![1];
    this.commonLimit = typeof limit === 'number' ? limit : Number.NaN;
    this.risesToWorse = isAbove;
  }

  private limitOf(group: Int32Array, row: number): number {
    const { limits } = this;
    return limits.length > 0 && group[row]! >>> 0 < limits.length ? limits[group[row]!]! : this.commonLimit;
  }

  private isWithin(value: number, low: number, high: number): boolean {
    const { deadband } = this;
    // In binary 0.7 + 0.1 falls just short of 0.8, but whoever typed those numbers means a reading of 0.8 to be equal.
    const slack = deadband === 0 ? 0 : 2 * Number.EPSILON * (Math.abs(value) + 2 * deadband);
    if (Math.abs(value - low) <= slack) return this.includesLow;
    return Math.abs(value - high) <= slack ? this.includesHigh : value > low && value < high;
  }
}

/** Between two edges, that is nearer to the centre. */
function isDeeper(value: number, other: number, low: number, high: number): boolean {
  if (high === ENDLESS) return value > other;
  if (low === -ENDLESS) return value < other;
  const centre = (low + high) / 2;
  return Math.abs(value - centre) < Math.abs(other - centre);
}
