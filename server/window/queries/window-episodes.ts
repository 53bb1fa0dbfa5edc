// Runs one watch over a window, with the machine that a pipeline uses.

import type { CloseReason } from '../../../shared/episode-event.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { grown } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import { DOUBTS } from '../../model/clocks.ts';
import { PartitionClocks } from '../../model/partition-clocks.ts';
import type { CompiledRule } from '../../model/route.ts';
import { type EpisodeNumbers, numbersOf } from '../../model/watch/facts.ts';
import { inputsOfWatch } from '../../model/watch/inputs.ts';
import { RangeTest } from '../../model/watch/range.ts';
import { type EpisodeTable, NONE } from '../../model/watch/table.ts';
import type { WatchedReadings } from '../../model/watch/test.ts';
import { type EpisodeListener, Tracker } from '../../model/watch/tracker.ts';
import {
  type ColumnName,
  type Columns,
  type Indexes,
  idColumnsOf,
  isWhole,
  noColumns,
  ownTimesIn,
  type Rows,
  solePlaceOf,
} from '../rows.ts';
import { withSteps } from '../steps.ts';
import type { Window } from '../window.ts';

/** An episode that counts, before it is given its names. Times are row numbers where the readings carry none. */
export interface Found extends EpisodeNumbers {
  start: number;
  end: number;
  open: boolean;
}

/** Takes the episodes that are longer than the least that it wants, or as long and no earlier. */
export interface Collector {
  least: { durationMs: number; start: number };
  add(episode: Found): void;
  /** Hears of each as it is when it begins to count, and as it is when it closes, with the position of the cause. */
  onEvent?(episode: Found, offset: number, reason?: CloseReason): void;
  /** Sees what is open at the end of each partition, or of all where they are merged, and the keys' clocks. */
  onEnd?(tracker: Tracker, clocks: PartitionClocks): void;
}

/** Always writes the row, and keeps it only by advancing the count, since a branch here would be mispredicted. */
function listIfAbove(below: number, column: Indexes, row: number, rows: Int32Array, listed: number): number {
  rows[listed] = row;
  return (listed + (((below - column[row]!) | 0) >>> 31)) | 0;
}

function listFrom(least: number, column: Indexes, length: number, rows: Int32Array): number {
  const below = (least - 1) | 0;
  let [listed, row] = [0, 0];
  // Four at a time, since V8 checks both arrays anew in each turn.
  for (; row + 4 <= length; row += 4) {
    listed = listIfAbove(below, column, row, rows, listed);
    listed = listIfAbove(below, column, row + 1, rows, listed);
    listed = listIfAbove(below, column, row + 2, rows, listed);
    listed = listIfAbove(below, column, row + 3, rows, listed);
  }
  for (; row < length; row++) listed = listIfAbove(below, column, row, rows, listed);
  return listed;
}

/**
 * Most readings lie far from the watched values, as did their key's last. They change no episode, and are left out. Of
 * a middle band, that is done for the lower side only.
 */
async function skipFarRows(rows: Rows, ends: (value: number) => boolean): Promise<void> {
  const values = await rows.distinctValues();
  const name = ends(values[0]!) ? 'higher' : 'lower';
  const count = values.length - 1;
  const near =
    name === 'higher'
      ? values.findIndex((value) => !ends(value))
      : count - values.findLastIndex((value, rank) => rank < count && !ends(value));
  const columns = await rows.load(name);
  rows.keep((kept) => listFrom(Math.min(near, count), columns[name], columns.length, kept));
}

function dropFilledTimes({ length, time, doubt }: Columns): void {
  for (let row = 0; row < length; row++) if (doubt[row] === DOUBTS.UNREADABLE) time[row] = Number.NaN;
}

/**
 * A range of time begins with readings of fast clocks that came before it, which must not set the partition's clock. Says
 * whether an on-time reading has ended them.
 */
function skipEarlyRows({ length, doubt, band, anyKey }: Columns): boolean {
  for (let row = 0; row < length; row++) {
    if (doubt[row] === DOUBTS.NONE) return true;
    band[row] = REJECTED;
    if (row < anyKey.length) anyKey[row] = NONE;
  }
  return false;
}

export class WindowEpisodes implements EpisodeListener {
  count = 0;
  longestMs = 0;
  /** One for each that counts, and one for each of those that has closed. */
  events = 0;
  readonly clocks = new PartitionClocks();
  private readonly tracker: Tracker;
  /** Silence and bad clocks go by the times of all keys, so all are tracked, and the others' episodes are left out. */
  private readonly needsAllKeys: boolean;
  private columns = noColumns();
  /** The position after the last tracked reading. */
  private reached = 0;
  private hasAlarmed = new Uint8Array(0);
  private noGroups = new Int32Array(0);
  private noStandIns = new Uint8Array(0);

  constructor(
    private readonly window: Window,
    private readonly rule: CompiledRule,
    watch: Watch,
    private readonly collector?: Collector,
  ) {
    this.tracker = new Tracker(watch, this);
    this.tracker.use(watch, rule);
    this.needsAllKeys = this.tracker.silence !== undefined || window.hasStandIns;
  }

  /** Yields after each part of the window. */
  async *track(signal: AbortSignal): AsyncGenerator<void> {
    const { rule, tracker, clocks, collector } = this;
    const { watch, test, silence } = tracker;
    const { hasStandIns } = this.window;
    const window = (this.needsAllKeys && this.window.ofAllKeys) || this.window;
    const { cache } = window.stores;
    const testsRejected = silence !== undefined && window.summary.rejected > 0;
    const hasClocks =
      cache.hasTimeField && (!!collector?.onEnd || testsRejected || (window.hasOddTimes ?? !window.risesThroughout));
    const { tested, unless } = inputsOfWatch(watch, rule.rule.bands);
    const inputs = [tested ?? [], unless ?? []].flat();
    const isByGroup =
      typeof (watch.above ?? watch.below) === 'object' || (this.needsAllKeys && this.window.filter.group !== undefined);
    const hasGroups =
      rule.hasGroups || (cache.derived.formulas.group !== undefined && (isByGroup || collector !== undefined));
    const names: ColumnName[] = ['key', 'value', 'band', ...idColumnsOf(rule)];
    if (hasGroups) names.push('group');
    if (hasClocks) names.push('doubt', 'stamp', 'partition');
    if (hasStandIns) names.push('anyTime', 'anyDoubt', 'doubt', 'partition');
    if (silence) names.push('anyKey', 'anyTime', 'anyDoubt', 'partition', 'stamp');
    if (collector) names.push('partition', 'position', 'part');

    const isMerged = await window.areKeysSpread(signal);
    const { isReversed, isUnsorted } = window.filter;
    const isPlain = !hasClocks && !isMerged && !isReversed && !isUnsorted && inputs.length === 0;
    const ends = isPlain && test instanceof RangeTest ? test.fixEdges(solePlaceOf(rule, window.filter)) : undefined;
    const prepare = async (rows: Rows) => {
      if (ends && isWhole(rows.piece)) await skipFarRows(rows, ends);
      await rows.route(rule);
    };
    const mayBeginEarly = hasStandIns && Number.isFinite(window.filter.from) && !isUnsorted;
    const begun = new Set<number>();
    const ownIn = (columns: Columns) => (hasStandIns || silence ? ownTimesIn(columns) : columns);
    const timesIn = (columns: Columns) => {
      const place = isMerged ? 0 : columns.partition[0]!;
      if (mayBeginEarly && !begun.has(place) && skipEarlyRows(columns)) begun.add(place);
      const own = ownIn(columns);
      if (silence) dropFilledTimes(own);
      return silence ? { ...own, key: own.anyKey } : own;
    };
    clocks.knowsRejected = silence !== undefined;
    const distinct = [...new Set(names)];
    const parts = window.inTimeOrder(isMerged, distinct, signal, prepare, inputs);
    const clocking = { clocks: hasClocks ? clocks : undefined, isMerged, names: distinct, keys: window.keys, timesIn };
    let partition: number | undefined;
    for await (const [columns, step] of withSteps(parts, clocking)) {
      if (silence && !isMerged && columns.partition[0] !== partition) {
        this.endPartition();
        partition = columns.partition[0];
      }
      this.use(columns);
      const { length, key, value, band } = columns;
      const readings: WatchedReadings = {
        length,
        key,
        subject: silence ? columns.anyKey : key,
        group: hasGroups ? columns.group : this.noGroups,
        value,
        band,
        // Row numbers are no times. Without times, `step` has no number either.
        time: !window.covered.timed ? step : ownIn(columns).time,
        step,
        standsIn: hasClocks ? clocks.standsIn : this.noStandIns,
        stamp: columns.stamp,
        tested: tested ? columns.inputs[0]! : value,
        unless: unless && columns.inputs[inputs.length - 1],
      };
      tracker.track(readings);
      this.reached = columns.position[length - 1]! + 1;
      yield;
    }
    if (hasClocks) window.hasOddTimes = clocks.own.oddTimes > 0 || clocks.own.hasJumped;
    this.endPartition();
    yield;
  }

  /** How many have an episode that counts. */
  get keys(): number {
    return this.hasAlarmed.reduce((count, mark) => count + mark, 0);
  }

  async finish(signal: AbortSignal): Promise<this> {
    for await (const _ of this.track(signal));
    return this;
  }

  opened(table: EpisodeTable, slot: number, row: number): void {
    if (!this.collector) return;
    const { position, part, partition, time } = this.columns;
    table.position[slot] = position[row]!;
    table.part[slot] = part[row]!;
    table.partition[slot] = partition[row]!;
    table.shownStart[slot] = Number.isNaN(table.start[slot]) ? time[row]! : table.start[slot]!;
  }

  counts({ table }: Tracker, slot: number, row: number): void {
    if (!this.isWanted(slot)) return;
    this.count++;
    this.hasAlarmed[table.key[slot]!] = 1;
    this.emitEvent(slot, row);
  }

  closed(_tracker: Tracker, slot: number, row: number, reason: CloseReason): void {
    if (!this.isWanted(slot)) return;
    this.emitEvent(slot, row, reason);
    this.collect(slot, row);
  }

  private isWanted(slot: number): boolean {
    if (!this.needsAllKeys) return true;
    const { table } = this.tracker;
    const { only, group } = this.window.filter;
    return (only?.has(table.key[slot]!) ?? true) && (group === undefined || table.group[slot] === group);
  }

  /** Collects what is still open, and leaves nothing that the next partition's clock could ripen. */
  private endPartition(): void {
    const { tracker } = this;
    tracker.end();
    tracker.forEachAlarm((slot) => this.isWanted(slot) && this.collect(slot, NONE));
    this.collector?.onEnd?.(tracker, this.clocks);
    tracker.silence?.restart();
    tracker.table.forEachOpen((slot) => tracker.table.remove(slot));
  }

  private collect(slot: number, row: number): void {
    const { collector, tracker } = this;
    const durationMs = tracker.table.durationMs[slot]!;
    if (durationMs > this.longestMs) this.longestMs = durationMs;
    if (!collector || durationMs < collector.least.durationMs) return;
    if (durationMs > collector.least.durationMs || tracker.table.shownStart[slot]! >= collector.least.start)
      collector.add(this.found(slot, row));
  }

  private emitEvent(slot: number, row: number, reason?: CloseReason): void {
    this.events++;
    this.collector?.onEvent?.(this.found(slot, row), row === NONE ? this.reached : this.columns.position[row]!, reason);
  }

  private use(columns: Columns): void {
    const { size } = this.window.keys;
    this.columns = columns;
    this.rule.learnKeys();
    this.tracker.table.reserve(size);
    if (this.hasAlarmed.length < size) this.hasAlarmed = grown(this.hasAlarmed, size * 2);
    if (this.noGroups.length >= columns.length) return;
    this.noGroups = new Int32Array(columns.time.length).fill(NONE);
    this.noStandIns = new Uint8Array(columns.time.length);
  }

  private found(slot: number, row: number): Found {
    const { table } = this.tracker;
    const { timed, to } = this.window.covered;
    const start = table.shownStart[slot]!;
    const end = timed ? start + table.durationMs[slot]! : row === NONE ? to! : this.columns.time[row]!;
    return Object.assign(numbersOf(this.tracker, slot, table.partition[slot]!), { start, end, open: row === NONE });
  }
}
