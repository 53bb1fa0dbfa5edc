// The watches `band`, `above` and `below`: each is about the values between two edges.

import type { CloseReason } from '../../../shared/episode-event.ts';
import type { Rule } from '../../../shared/rule.ts';
import { watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { COMMON, type CompiledRule } from '../route.ts';
import { type EpisodeTable, NONE, type NumberColumn } from './table.ts';
import { NO_ID, type Test, VERDICTS, type WatchedReadings } from './test.ts';

const { SKIPPED } = VERDICTS;
const NO_PLACE = -2;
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
  noGroup = NO_ID;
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
  /** The place of thresholds, or the group, that the edges below are of. They are moved outward by the deadband. */
  private place = NO_PLACE;
  private low = Number.NaN;
  private high = Number.NaN;
  private limit = Number.NaN;
  private movedLow = Number.NaN;
  private movedHigh = Number.NaN;
  /** Whether they are those of every reading, now and later. */
  private isFixed = false;

  use({ band, above, below, deadband }: Watch, rule: CompiledRule): void {
    this.rule = rule;
    this.deadband = deadband;
    [this.place, this.isFixed] = [NO_PLACE, false];
    if (band !== undefined) this.useBands([band].flat().map((name) => rule.rule.bands.indexOf(name)));
    else this.useLimit((above ?? below)!, above !== undefined);
    const isByGroup = band !== undefined ? rule.hasGroups : this.limits.length > 0;
    this.noGroup = isByGroup ? rule.keys.idOfText('') : NO_ID;
  }

  needsGroup(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): boolean {
    const group = table.group[slot]!;
    if (group === NONE || group === this.noGroup) return false;
    return this.bands === 0 || !this.rule.hasOwnThresholds(readings.key[row]!);
  }

  judge({ band, tested, group }: WatchedReadings, from: number, to: number, verdicts: Uint8Array): void {
    const { bands, risesToWorse } = this;
    if (bands !== 0) {
      for (let row = from; row < to; row++) verdicts[row] = (bands >> band[row]!) & 1;
      return;
    }
    const { limits, commonLimit } = this;
    const [sign, count] = [risesToWorse ? 1 : -1, limits.length];
    for (let row = from; row < to; row++) {
      const value = tested[row]!;
      const limit = count > 0 && group[row]! >>> 0 < count ? limits[group[row]!]! : commonLimit;
      verdicts[row] = Number.isNaN(value) ? SKIPPED : +(value * sign > limit * sign);
    }
  }

  begin(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): void {
    table.value[slot] = table.extreme[slot] = readings.tested[row]!;
    if (this.first < this.last) table.band[slot] = readings.band[row]!;
    if (this.isFixed) {
      table.limit[slot] = this.limit;
      return;
    }
    this.findEdges(readings, row);
    this.noteEdges(table, slot);
  }

  follow(readings: WatchedReadings, row: number, table: EpisodeTable, slot: number): CloseReason | undefined {
    const value = readings.tested[row]!;
    if (!this.isFixed) this.findEdges(readings, row);
    table.value[slot] = value;
    if (!this.isBetween(value, this.movedLow, this.movedHigh)) return this.leave(value, table, slot);
    if (!this.isFixed) this.noteEdges(table, slot);
    const extreme = deeperOf(value, table.extreme[slot]!, this.low, this.high);
    table.extreme[slot] = extreme;
    if (this.first < this.last && extreme === value) table.band[slot] = readings.band[row]!;
    return undefined;
  }

  /**
   * For readings that all have one rule. If they also have the same edges, which `place` tells of a band, it fixes those
   * and gives a test of whether a value leaves its key with no open episode.
   */
  fixEdges(place: number | undefined): ((value: number) => boolean) | undefined {
    if (this.bands === 0 ? this.limits.length > 0 : place === undefined) return undefined;
    this.useEdges(this.bands === 0 ? COMMON : place!);
    this.isFixed = true;
    const { movedLow, movedHigh } = this;
    return (value) => !Number.isNaN(value) && !this.isBetween(value, movedLow, movedHigh);
  }

  private leave(value: number, table: EpisodeTable, slot: number): CloseReason {
    const { low, high, limit } = this;
    if (Number.isNaN(limit)) return 'rule_changed';
    if (!this.isFixed && this.isBetween(value, table.low[slot]!, table.high[slot]!)) return 'rule_changed';
    return high - low < ENDLESS && value > (low + high) / 2 === this.risesToWorse ? 'worsened' : 'recovered';
  }

  private noteEdges(table: EpisodeTable, slot: number): void {
    table.limit[slot] = this.limit;
    table.low[slot] = this.movedLow;
    table.high[slot] = this.movedHigh;
  }

  private findEdges(readings: WatchedReadings, row: number): void {
    const place =
      this.bands !== 0 ? this.rule.placeOf(readings, row) : this.limits.length > 0 ? readings.group[row]! : COMMON;
    if (place !== this.place) this.useEdges(place);
  }

  private useEdges(place: number): void {
    const { rule, risesToWorse, deadband } = this;
    if (this.bands !== 0) {
      this.low = this.first > 0 ? rule.thresholdAt(place, this.first - 1) : -ENDLESS;
      this.high = this.last < rule.thresholdCount ? rule.thresholdAt(place, this.last) : ENDLESS;
    } else {
      this.low = risesToWorse ? this.limitOf(place) : -ENDLESS;
      this.high = risesToWorse ? ENDLESS : this.limitOf(place);
    }
    this.place = place;
    this.limit = risesToWorse ? this.low : this.high;
    this.movedLow = this.low - deadband + slackAt(this.low, deadband) * (this.includesLow ? -1 : 1);
    this.movedHigh = this.high + deadband + slackAt(this.high, deadband) * (this.includesHigh ? 1 : -1);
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

  private limitOf(group: number): number {
    const { limits } = this;
    return group >>> 0 < limits.length ? limits[group]! : this.commonLimit;
  }

  private isBetween(value: number, low: number, high: number): boolean {
    return (this.includesLow ? value >= low : value > low) && (this.includesHigh ? value <= high : value < high);
  }
}

/** In binary 0.7 + 0.1 falls just short of 0.8, but whoever typed those numbers means a reading of 0.8 to be equal. */
export const slackAt = (edge: number, deadband: number) =>
  deadband === 0 || !Number.isFinite(edge) ? 0 : 2 * Number.EPSILON * (Math.abs(edge) + deadband);

/** Between two edges, that is nearer to the centre. */
function deeperOf(value: number, other: number, low: number, high: number): number {
  if (high === ENDLESS) return Math.max(value, other);
  if (low === -ENDLESS) return Math.min(value, other);
  const centre = (low + high) / 2;
  return Math.abs(value - centre) < Math.abs(other - centre) ? value : other;
}
