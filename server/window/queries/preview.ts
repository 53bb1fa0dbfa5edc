// What a draft rule would do with a window: its bands and its episodes.

import { watchOf } from '../../../shared/draft.ts';
import type { Draft, Rule } from '../../../shared/rule.ts';
import type { Totals } from '../../../shared/status.ts';
import type { EpisodeCount, EpisodePage, EpisodeRow, Preview } from '../../../shared/window.ts';
import { Top } from '../../base/top.ts';
import { REJECTED } from '../../model/batch.ts';
import { totalsOf } from '../../model/checkpoint.ts';
import { withDraft } from '../../model/draft.ts';
import { EpisodeTable } from '../../model/episode-table.ts';
import { type EpisodeListener, episodeId, trackEpisodes } from '../../model/episodes.ts';
import { type CompiledRule, route } from '../../model/route.ts';
import type { Window } from '../cache/window.ts';
import { compile } from './replay.ts';

const STILL_OPEN = -1;

/** The episodes that count in a window. They are listed, by number, only if `lists` is set. */
export class WindowEpisodes implements EpisodeListener {
  count = 0;
  longestMs = 0;
  private readonly open = new EpisodeTable();
  private readonly firstRows: number[] = [];
  private readonly lastRows: number[] = [];
  private readonly durations: number[] = [];
  private readonly extremes: number[] = [];

  /** `band` is the window as `rule` routes it. */
  constructor(
    private readonly window: Window,
    band: Uint8Array,
    private readonly rule: CompiledRule,
    private readonly lists: boolean,
  ) {
    const { length, key, time, value } = window;
    trackEpisodes({ length, key, time, value, band }, rule, this.open, this);
    this.open.forEachCounting((slot) => this.closed(slot, STILL_OPEN));
  }

  mayOpen(): boolean {
    return true;
  }

  opened(slot: number, row: number): void {
    this.open.position[slot] = row;
  }

  counts(): void {
    this.count++;
  }

  closed(slot: number, row: number): void {
    const { position, durationMs, extreme } = this.open;
    if (durationMs[slot]! > this.longestMs) this.longestMs = durationMs[slot]!;
    if (!this.lists) return;
    this.firstRows.push(position[slot]!);
    this.lastRows.push(row);
    this.durations.push(durationMs[slot]!);
    this.extremes.push(extreme[slot]!);
  }

  summary(): EpisodeCount {
    return { count: this.count, longestMs: this.longestMs };
  }

  /** The numbers of all episodes, in the order in which they opened. */
  inOrder(): Int32Array {
    return Int32Array.from(this.firstRows.keys()).sort((one, other) => this.firstRows[one]! - this.firstRows[other]!);
  }

  page(pipeline: string, take: number): EpisodePage {
    const { durations, firstRows, window } = this;
    const longestFirst = (one: number, other: number) =>
      durations[other]! - durations[one]! || firstRows[other]! - firstRows[one]!;
    const top = new Top(take, longestFirst);
    for (let number = this.count - 1; number >= 0; number--) top.add(number);
    const rows = top.best().map((number) => this.describe(pipeline, number));
    return {
      ...this.summary(),
      rows: rows.sort((one, other) => other.start - one.start),
      keysSpread: window.remember('spread', null, () => areKeysSpread(window)),
      covered: window.covered,
    };
  }

  describe(pipeline: string, number: number): EpisodeRow {
    const { window } = this;
    const [first, last] = [this.firstRows[number]!, this.lastRows[number]!];
    const { chunk, row } = window.sourceOf(first);
    const start = window.clock[first]!;
    const durationMs = this.durations[number]!;
    const open = last === STILL_OPEN;
    const endInOrder = open ? window.covered.to! : window.clock[last]!;
    return {
      id: episodeId(pipeline, chunk.partition, chunk.position[row]!, chunk.partOf(row)),
      key: window.keys.textOf(window.key[first]!),
      band: watchOf(this.rule.rule).band,
      partition: chunk.partition,
      start,
      end: window.covered.timed ? start + durationMs : endInOrder,
      durationMs,
      extreme: this.extremes[number]!,
      open,
    };
  }
}

function areKeysSpread(window: Window): boolean {
  const { key, band, length, keys } = window;
  const partition = window.column(Int32Array, (chunk) => new Int32Array(chunk.length).fill(chunk.partition));
  const partitionOfKey = new Int32Array(keys.size).fill(-1);
  for (let row = 0; row < length; row++) {
    if (band[row] === REJECTED) continue;
    if (partitionOfKey[key[row]!] === -1) partitionOfKey[key[row]!] = partition[row]!;
    else if (partitionOfKey[key[row]!] !== partition[row]) return true;
  }
  return false;
}

/** Runs a rule over a window with the same functions that a pipeline uses. */
function run(window: Window, rule: Rule) {
  const { length, key, value, keys } = window;
  const compiled = compile(rule, keys);
  const band = window.band.slice();
  route({ length, key, value, band }, compiled);
  return { band, episodes: (listed: boolean) => new WindowEpisodes(window, band, compiled, listed) };
}

function countChanged(one: Uint8Array, other: Uint8Array): number {
  let changed = 0;
  for (let row = 0; row < one.length; row++) changed += +(one[row] !== other[row]);
  return changed;
}

export function preview(window: Window, current: Rule, draft: Draft & { countsOnly?: boolean }): Preview {
  const after = run(window, withDraft(current, draft));
  const before = window.remember('current', current, () => {
    const { band, episodes } = run(window, current);
    return { band, outcome: { bands: countBands(band, current).bands, episodes: episodes(false).summary() } };
  });
  return {
    ...countBands(after.band, current),
    changed: countChanged(before.band, after.band),
    episodes: draft.countsOnly ? null : after.episodes(false).summary(),
    current: before.outcome,
    covered: window.covered,
  };
}

export const listEpisodes = (window: Window, current: Rule, draft: Draft): WindowEpisodes =>
  run(window, withDraft(current, draft)).episodes(true);

export function countBands(band: Uint8Array, { bands }: Rule): Totals {
  const counts = new Int32Array(REJECTED + 1);
  for (let row = 0; row < band.length; row++) counts[band[row]!]!++;
  return totalsOf(bands, counts, counts[REJECTED]!);
}
