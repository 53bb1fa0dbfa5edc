import type { z } from 'zod';
import type { Tile, TileCounts, TileState, Tiles, tilesSchema } from '../../../shared/alarm-queries.ts';
import { ALARM_STATES } from '../../../shared/alarm-state.ts';
import { watchesOf } from '../../../shared/watch.ts';
import type { Watch } from '../../../shared/watch-schema.ts';
import { shares, sum } from '../../base/arithmetic.ts';
import { Top } from '../../base/top.ts';
import { DOUBTS } from '../../model/clocks.ts';
import { LEAP_MS } from '../../model/leap.ts';
import { isOutOfService } from '../../state/annotations.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Window } from '../window.ts';
import { byName, keyListOf } from './keys.ts';
import { paceOf } from './pace.ts';
import type { Present, Query } from './query.ts';

const MAX_TILE_GROUPS = 24;
const HEARD_ROWS = 50_000;
const MAX_SLOW_KEYS = 1000;

/** Worst first. */
const STATES: TileState[] = [...ALARM_STATES, 'quiet', 'unwatched', 'fine'];

/** A group's key ids, by the index of their state. */
type Members = number[][];

const sizeOf = (members: Members) => sum(members.map(({ length }) => length));

function countsOf(groups: Members[]): TileCounts {
  const count = (state: TileState) => sum(groups.map((members) => members[STATES.indexOf(state)]!.length));
  return { keys: sum(groups.map(sizeOf)), fine: count('fine'), quiet: count('quiet'), unwatched: count('unwatched') };
}

function byWorst(one: Members, other: Members): number {
  const state = STATES.findIndex((_, at) => one[at]!.length !== other[at]!.length);
  return state < 0 ? 0 : other[state]!.length - one[state]!.length;
}

/** Where limits go by group, it takes a limit or a band to cover a key. That it is neither silent nor stuck says too little. */
function coverageOf(watches: Watch[]): (group: string | null) => boolean {
  const limits = watches.map(({ above, below }) => above ?? below).filter((limit) => limit !== undefined);
  const byGroup = limits.filter((limit) => typeof limit === 'object');
  if (byGroup.length === 0) return () => watches.length > 0;
  const coversAll = byGroup.length < limits.length || watches.some(({ band }) => band !== undefined);
  return (group) => coversAll || byGroup.some((limit) => Object.hasOwn(limit, group ?? ''));
}

/**
 * By key, among each partition's newest readings: the partition's time at its last, if its own was well behind. A file may be
 * grouped by key, so there the partition's clock must have moved on since the key's reading before.
 */
async function slowClocksIn(window: Window, isTopic: boolean, signal: AbortSignal) {
  const counts: number[] = [];
  const newest = window.pieces.toReversed().filter(({ chunk: { partition }, summary }) => {
    counts[partition] = (counts[partition] ?? 0) + summary.length;
    return counts[partition] - summary.length < HEARD_ROWS;
  });
  const heard = new Map<number, number>();
  const slow = new Map<number, { heardAt: number; byMs: number }>();
  const clocks: number[] = [];
  for await (const rows of window.scan(signal, newest.reverse())) {
    const { length, key, time, doubt, reason } = await rows.load('key', 'time', 'doubt', 'reason');
    const { partition } = rows.piece.chunk;
    let clock = clocks[partition] ?? Number.NEGATIVE_INFINITY;
    for (let row = 0; row < length; row++) {
      if (reason[row] !== 0) continue;
      const id = key[row]!;
      if (time[row]! < clock - LEAP_MS) {
        if (isTopic || heard.get(id)! < clock) slow.set(id, { heardAt: clock, byMs: clock - time[row]! });
        heard.set(id, clock);
      } else {
        if (slow.size > 0) slow.delete(id);
        if (time[row]! > clock && doubt[row] === DOUBTS.NONE) clock = time[row]!;
      }
    }
    clocks[partition] = clock;
  }
  return slow;
}

export async function tiles(
  window: Window,
  history: HistorySnapshot,
  { take, quietMs, only, group: onlyGroup }: z.infer<typeof tilesSchema>,
  { alarms, idleMs }: Present,
  retired: Query['retired'],
  signal: AbortSignal,
): Promise<Tiles> {
  const list = await keyListOf(window, history, signal);
  const isGrouped = !!window.stores.cache.derived.formulas.group;
  const isWatched = coverageOf(watchesOf(currentRule(history)));
  const paceMs = window.covered.timed ? paceOf(list.stats, list.ids) : null;
  const peers = new Map<number, number[]>();
  for (const id of list.ids) {
    const group = list.stats.statOf(id, 'group');
    if (!peers.has(group)) peers.set(group, []);
    peers.get(group)!.push(id);
  }
  const paces = new Map(Array.from(peers, ([group, ids]) => [group, paceOf(list.stats, ids) || paceMs || null]));

  const alarmed = new Map<number, { state: number; group: string | null }>();
  for (const [at, key] of alarms.keys.entries()) {
    const [state, group] = [STATES.indexOf(alarms.states[at]!), alarms.groups[at]!];
    if ((only?.length && !only.includes(key)) || (onlyGroup !== undefined && group !== onlyGroup)) continue;
    const id = window.keys.idOfText(key);
    if (state < (alarmed.get(id)?.state ?? STATES.length)) alarmed.set(id, { state, group });
  }

  const isTopic = !!history.plan.shown.source.isPartitioned;
  const { isReversed, isUnsorted } = window.filter;
  const mayBeSlow = !window.risesThroughout && !isReversed && !isUnsorted;
  const slow = mayBeSlow ? await slowClocksIn(window, isTopic, signal) : undefined;

  const groups = new Map<string | null, Members>();
  const place = (id: number, group: string | null, state: number) => {
    if (!groups.has(group))
      groups.set(
        group,
        STATES.map(() => []),
      );
    groups.get(group)![state]!.push(id);
  };
  for (const [id, { state, group }] of alarmed) place(id, group, state);
  for (const id of list.ids) {
    if (alarmed.has(id)) continue;
    if (retired?.size && isOutOfService(retired.get(list.nameOf(id)), list.stats.statOf(id, 'lastSeen'))) continue;
    const group = isGrouped ? list.nameOf(list.stats.statOf(id, 'group')) : null;
    const slowMs = Math.max(
      0,
      (slow?.get(id)?.heardAt ?? Number.NEGATIVE_INFINITY) - list.stats.statOf(id, 'lastSeen'),
    );
    const isQuiet = list.isQuiet(id, idleMs - slowMs, quietMs, paces.get(list.stats.statOf(id, 'group')));
    const state = isQuiet ? 'quiet' : isWatched(group) ? 'fine' : 'unwatched';
    place(id, group, STATES.indexOf(state));
  }

  const tileOf = (id: number, state: TileState): Tile => {
    const statOf = (name: 'last' | 'lastSeen') =>
      list.stats.statOf(id, 'count') > 0 ? list.stats.statOf(id, name) : null;
    return { key: list.nameOf(id), state, last: statOf('last'), lastSeen: statOf('lastSeen') };
  };
  const worstOf = (members: Members, share: number) => {
    const kept: Tile[] = [];
    for (const [state, ids] of members.entries()) {
      if (kept.length === share) break;
      // By id, which is the order of first sight, because comparing 100,000 names is slow.
      const top = new Top<number>(share - kept.length, (one, other) => one - other);
      for (const id of ids) top.add(id);
      kept.push(...top.best().map((id) => tileOf(id, STATES[state]!)));
    }
    return kept.sort((one, other) => byName(one.key, other.key));
  };

  const shown = [...groups]
    .sort(([, one], [, other]) => byWorst(one, other))
    .slice(0, MAX_TILE_GROUPS)
    .sort(([name, one], [otherName, other]) => sizeOf(other) - sizeOf(one) || byName(name ?? '', otherName ?? ''));
  // Reversed, so that among groups of one size the remainder goes to those that are listed first.
  const tileCounts = shares(take, shown.map(([, members]) => sizeOf(members)).reverse()).reverse();
  return {
    ...countsOf([...groups.values()]),
    groups: shown.map(([group, members], at) => ({
      group,
      ...countsOf([members]),
      tiles: worstOf(members, tileCounts[at]!),
    })),
    groupCount: groups.size,
    paceMs,
    slowKeys: [...(slow ?? [])]
      .sort(([one], [other]) => +alarmed.has(other) - +alarmed.has(one))
      .slice(0, MAX_SLOW_KEYS)
      .map(([id, { byMs }]) => [list.nameOf(id), byMs]),
    covered: window.covered,
  };
}
