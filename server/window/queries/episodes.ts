// Runs a rule's watch over a window, with the same functions that a pipeline uses.

import { watchOf } from '../../../shared/draft.ts';
import type { EpisodeEvent } from '../../../shared/episode-event.ts';
import type { EpisodeCount, EpisodePage, EpisodeRow } from '../../../shared/window.ts';
import { Top } from '../../base/top.ts';
import { grown } from '../../base/typed-arrays.ts';
import { Clocks } from '../../model/clocks.ts';
import { EpisodeTable } from '../../model/episode-table.ts';
import { type EpisodeListener, endsEpisodes, episodeId, trackEpisodes } from '../../model/episodes.ts';
import type { CompiledRule } from '../../model/route.ts';
import type { HistorySnapshot } from '../history.ts';
import { type ColumnName, type Indexes, idColumnsOf, isWhole, noColumns, type Rows, solePlaceOf } from '../rows.ts';
import type { Window } from '../window.ts';

const STILL_OPEN = -1;
/** Episodes end in another order than they begin. A download is sorted by their start, so many at a time. */
const SORTED_EPISODES = 200_000;

/** An episode that counts, before it is given its names. */
interface Found extends Omit<EpisodeRow, 'id' | 'key' | 'band' | 'goesOn'> {
  key: number;
  position: number;
  part: number;
}

/** Takes the episodes that are longer than the least that it wants, or as long and no earlier. */
interface Collector {
  least: { durationMs: number; start: number };
  add(episode: Found): void;
  /** Hears of each as it is when it begins to count, and as it is when it closes, with the position of the cause. */
  onEvent?(episode: Found, event: EpisodeEvent['event'], offset: number): void;
}

const ANY = { durationMs: Number.NEGATIVE_INFINITY, start: Number.NEGATIVE_INFINITY };

const NO_EPISODE = { durationMs: Number.POSITIVE_INFINITY, start: 0 };

function listFrom(least: number, column: Indexes, length: number, rows: Int32Array): number {
  let listed = 0;
  // Each row is written and most are overwritten, since a branch could not be predicted.
  for (let row = 0; row < length; row++) {
    rows[listed] = row;
    listed = (listed + ((least - 1 - column[row]!) >>> 31)) | 0;
  }
  return listed;
}

/**
 * Most readings lie far from the watched band, as did their key's last. They change no episode, and are left out. Of a
 * middle band, that is done for the lower side only.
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

class WindowEpisodes implements EpisodeListener {
  count = 0;
  longestMs = 0;
  /** One for each that counts, and one for each of those that has closed. */
  events = 0;
  readonly clocks = new Clocks();
  private readonly open = new EpisodeTable();
  private columns = noColumns();
  /** By key id, of the opening reading. Its time is a row number where the readings carry none. */
  private partitionOf = new Int32Array(0);
  private startOf = new Float64Array(0);

  constructor(
    private readonly window: Window,
    private readonly rule: CompiledRule,
    private readonly collector?: Collector,
  ) {}

  /** Pauses after each part of the window. */
  async *track(signal: AbortSignal): AsyncGenerator<void> {
    const { window, rule, open, clocks } = this;
    const hasClocks = window.stores.cache.hasTimeField && (window.hasOddTimes ?? !window.risesThroughout);
    const names: ColumnName[] = ['key', 'value', 'band', ...idColumnsOf(rule)];
    if (hasClocks) names.push('doubt');
    if (this.collector) names.push('partition', 'position', 'part');
    const isMerged = await window.areKeysSpread(signal);
    const place = hasClocks || isMerged || window.filter.isReversed ? undefined : solePlaceOf(rule, window.filter);
    const ends = place === undefined ? undefined : endsEpisodes(rule, place);
    const prepare = async (rows: Rows) => {
      if (ends && isWhole(rows.piece)) await skipFarRows(rows, ends);
      await rows.route(rule);
    };
    let step = new Float64Array(0);
    for await (const columns of window.inOrder(isMerged, names, signal, prepare)) {
      const { length, key, group, value, band, time, doubt } = columns;
      this.use(columns);
      if (step.length < length) step = new Float64Array(time.length).fill(Number.NaN);
      rule.learnKeys();
      if (hasClocks) {
        clocks.reserve(window.keys.size);
        clocks.advance({ length, key, band, time, doubt }, step);
      }
      // Row numbers are no times. Without times, `step` has no number either.
      trackEpisodes(
        { length, key, group, time: window.covered.timed ? time : step, step, value, band },
        rule,
        open,
        this,
      );
      yield;
    }
    if (hasClocks) window.hasOddTimes = clocks.oddTimes > 0 || clocks.hasJumped;
    open.forEachCounting((slot) => this.closed(slot, STILL_OPEN));
    yield;
  }

  async finish(signal: AbortSignal): Promise<EpisodeCount> {
    for await (const _ of this.track(signal));
    return { count: this.count, longestMs: this.longestMs };
  }

  mayOpen(): boolean {
    return true;
  }

  opened(slot: number, row: number): void {
    if (!this.collector) return;
    const { key, position, part, partition, time } = this.columns;
    this.open.position[slot] = position[row]!;
    this.open.part[slot] = part[row]!;
    this.partitionOf[key[row]!] = partition[row]!;
    this.startOf[key[row]!] = time[row]!;
  }

  counts(slot: number, row: number): void {
    this.count++;
    this.tell(slot, row, 'opened');
  }

  closed(slot: number, row: number): void {
    const durationMs = this.open.durationMs[slot]!;
    if (row !== STILL_OPEN) this.tell(slot, row, 'closed');
    if (durationMs > this.longestMs) this.longestMs = durationMs;
    const { collector } = this;
    if (!collector || durationMs < collector.least.durationMs) return;
    if (durationMs > collector.least.durationMs || this.startOf[this.open.key[slot]!]! >= collector.least.start)
      collector.add(this.found(slot, row));
  }

  private tell(slot: number, row: number, event: EpisodeEvent['event']): void {
    this.events++;
    this.collector?.onEvent?.(this.found(slot, row), event, this.columns.position[row]!);
  }

  private use(columns: WindowEpisodes['columns']): void {
    const { size } = this.window.keys;
    this.columns = columns;
    this.open.reserve(size);
    if (!this.collector || this.startOf.length >= size) return;
    this.startOf = grown(this.startOf, size * 2);
    this.partitionOf = grown(this.partitionOf, size * 2);
  }

  private found(slot: number, row: number): Found {
    const { open } = this;
    const { timed, to } = this.window.covered;
    const [key, durationMs] = [open.key[slot]!, open.durationMs[slot]!];
    const start = this.startOf[key]!;
    return {
      key,
      partition: this.partitionOf[key]!,
      position: open.position[slot]!,
      part: open.part[slot]!,
      start,
      end: timed ? start + durationMs : row === STILL_OPEN ? to! : this.columns.time[row]!,
      durationMs,
      extreme: open.extreme[slot]!,
      open: row === STILL_OPEN,
    };
  }
}

function rowOf({ position, part, ...found }: Found, window: Window, rule: CompiledRule, pipeline: string): EpisodeRow {
  const goesOn = found.open && window.facts.goesOn;
  return {
    id: episodeId(pipeline, found.partition, position, part),
    ...found,
    key: window.keys.textOf(found.key),
    band: watchOf(rule.rule).band,
    open: found.open && !goesOn,
    goesOn,
  };
}

const byStart = (one: Found, other: Found) =>
  one.start - other.start || one.partition - other.partition || one.position - other.position || one.part - other.part;

/** With the number of events that each output would take, by its index. A rule without a watch gives none. */
export async function countEpisodes(
  window: Window,
  rule: CompiledRule,
  { plan }: HistorySnapshot,
  revision: number,
  signal: AbortSignal,
) {
  const { conditions } = window.stores.cache.derived;
  const takers = plan.shown.outputs.flatMap(({ takes }, output) => (takes.includes('episodes') ? output : []));
  const conditional = takers.filter((output) => rule.rule.watch && conditions.has(output));
  const events = new Map(takers.map((output) => [output, 0]));
  const onEvent: Collector['onEvent'] = (found, event, offset) => {
    const { start, ...row } = rowOf(found, window, rule, plan.name);
    const facts = {
      event,
      reason: event === 'closed' ? ('recovered' as const) : undefined,
      pipeline: plan.name,
      offset,
      revision,
    };
    const whole = { ...row, ...facts, start: window.covered.timed ? start : null };
    for (const output of conditional)
      events.set(output, events.get(output)! + conditions.testEvents(output, [whole])[0]!);
  };
  const tracker = new WindowEpisodes(
    window,
    rule,
    conditional.length > 0 ? { least: NO_EPISODE, add() {}, onEvent } : undefined,
  );
  const episodes = await tracker.finish(signal);
  for (const output of takers) if (rule.rule.watch && !conditions.has(output)) events.set(output, tracker.events);
  return { episodes, events };
}

export async function episodePage(
  window: Window,
  rule: CompiledRule,
  { pipeline, revision, take }: { pipeline: string; revision: number; take: number },
  signal: AbortSignal,
): Promise<EpisodePage> {
  const top = new Top<Found>(take, (one, other) => other.durationMs - one.durationMs || byStart(other, one));
  const least = { ...ANY };
  const add = (found: Found) => {
    top.add(found);
    if (top.worst) [least.durationMs, least.start] = [top.worst.durationMs, top.worst.start];
  };
  const episodes = new WindowEpisodes(window, rule, { least, add });
  const counted = { ...(await episodes.finish(signal)), oddTimes: episodes.clocks.oddTimes };
  const newestFirst = top.best().toSorted((one, other) => byStart(other, one));
  const rows = newestFirst.map((found) => rowOf(found, window, rule, pipeline));
  return { ...counted, rows, keysSpread: await window.areKeysSpread(signal), revision, covered: window.covered };
}

export async function* allEpisodes(window: Window, rule: CompiledRule, pipeline: string, signal: AbortSignal) {
  const ended: Found[] = [];
  const take = () =>
    ended
      .splice(0)
      .sort(byStart)
      .map((found) => rowOf(found, window, rule, pipeline));
  const episodes = new WindowEpisodes(window, rule, { least: { ...ANY }, add: (found) => void ended.push(found) });
  for await (const _ of episodes.track(signal)) if (ended.length >= SORTED_EPISODES) yield take();
  yield take();
}
