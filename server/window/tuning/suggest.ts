// Searches a window for watches: one pass makes the grid, one tallies all of it, and one scores each that is offered.

import { durationMs } from '../../../shared/duration.ts';
import { formatCount, formatCountOf } from '../../../shared/format.ts';
import { DAY_MS } from '../../../shared/time-units.ts';
import type { Incident, Suggestion, SuggestRequest } from '../../../shared/tuning.ts';
import { DEFAULT_ALARMS_PER_DAY, DEFAULT_FALSE_ALARMS } from '../../../shared/tuning-defaults.ts';
import type { Coverage } from '../../../shared/window.ts';
import { sum } from '../../base/arithmetic.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { CompiledRule } from '../../model/route.ts';
import type { Window } from '../window.ts';
import {
  caughtByChance,
  caughtWhenLeftOut,
  foldsOf,
  offered,
  quietestLike,
  type Tried,
  widerAllowance,
} from './choose.ts';
import { type Grid, GridMaker, type LimitSet } from './grid.ts';
import { forEachAlarm } from './score.ts';
import { type SeriesPart, seriesOf } from './series.ts';
import { Sweep } from './sweep.ts';
import { Incidents, Tally } from './tally.ts';

const SIGNS = { above: 1, below: -1 } as const;
/** An open alarm cannot tell of new trouble. So beside the incidents, episodes may cover only this much. */
const MOST_OPEN = 0.1;
/** The share of the work that is done when the grid is made, and when it is tallied. */
const [GRID_DONE, SWEEP_DONE] = [0.15, 0.85];

const spanOf = ({ from, to }: Coverage) => to! - from!;

function shareOf({ from, to, key }: Incident, covered: Coverage, keys: number): number {
  const lasted = Math.min(to, covered.to!) - Math.max(from, covered.from!);
  return lasted / (spanOf(covered) || 1) / (key === undefined ? 1 : keys);
}

function allowedIn(covered: Coverage, { falseAlarms, alarmsPerDay }: SuggestRequest, hasIncidents: boolean): number {
  if (falseAlarms !== undefined) return falseAlarms;
  if (alarmsPerDay === undefined && (hasIncidents || !covered.timed)) return DEFAULT_FALSE_ALARMS;
  if (covered.timed) return Math.floor(((alarmsPerDay ?? DEFAULT_ALARMS_PER_DAY) * spanOf(covered)) / DAY_MS);
  const message = 'The readings carry no time, so they have no days. Give a number of false alarms instead.';
  throw new SidestreamError('usage', 'invalid_request', message);
}

function triedIn(
  { limitSet, tallies, readingsOpen }: Sweep,
  grid: Grid,
  { value, unless, group }: SuggestRequest,
): Tried[] {
  const { sign, median, limits, deadbands } = limitSet;
  return limits.flatMap((limit, level) => {
    const deadband = deadbands[level]!;
    if (readingsOpen[level]! > grid.readings * grid.mostOpen) return [];
    const signed = limit * sign + 0;
    const test = { [sign > 0 ? 'above' : 'below']: group === undefined ? signed : { [group]: signed } };
    return grid.holds.map((hold, at) => ({
      watch: { ...(value !== undefined && { value }), ...test, ...(unless && { unless }), deadband, hold },
      holdMs: durationMs(hold),
      distance: limit - median,
      tally: tallies[level]![at]!,
    }));
  });
}

/** Every watch of the grid that has at most so many false alarms. */
export async function search(
  window: Window,
  rule: CompiledRule,
  request: SuggestRequest,
  { incidents, mostFalseAlarms }: { incidents: Incidents; mostFalseAlarms: number },
  signal: AbortSignal,
  report: (share: number) => void,
) {
  const { covered } = window;
  async function pass(from: number, to: number, visit: (part: SeriesPart) => void) {
    let done = 0;
    for await (const part of seriesOf(window, rule, request, signal)) {
      visit(part);
      done += part.length;
      report(from + ((to - from) * done) / covered.readings);
    }
  }
  const maker = new GridMaker(covered.readings);
  await pass(0, GRID_DONE, (part) => maker.add(part));
  const signs: LimitSet['sign'][] = request.direction ? [SIGNS[request.direction]] : Object.values(SIGNS);
  const { keys } = maker;
  const shares = incidents.list.map((incident) => shareOf(incident, covered, keys));
  const grid = maker.grid(signs, spanOf(covered), MOST_OPEN + sum(shares));
  const sweeps = grid.limitSets.map((each) => new Sweep(each, grid.holds.map(durationMs), incidents, mostFalseAlarms));
  await pass(GRID_DONE, SWEEP_DONE, (part) => {
    for (const sweep of sweeps) sweep.add(part);
  });
  const tried = sweeps.flatMap((sweep) => triedIn(sweep, grid, request));
  return { shares, tried: tried.filter(({ tally }) => tally.falseAlarms <= mostFalseAlarms) };
}

function messageOf({ candidates, leftOut, separates, allowed, outside }: Omit<Suggestion, 'message' | 'covered'>) {
  const { caught, of } = leftOut;
  const beyond = outside > 0 ? ` Not counted: ${formatCountOf(outside, 'incident')} outside these readings.` : '';
  if (candidates.length === 0) return 'There is no reading with a value to suggest a watch from.';
  if (of === 0 && candidates[0]!.alarms === 0)
    return (
      `No watch that fires on these readings keeps within ${formatCountOf(allowed, 'alarm')}, so the first lies beyond them all. ` +
      `Allow more alarms, take more readings, or give incidents.${beyond}`
    );
  if (of === 0)
    return `With no incidents to go by, the first is the most sensitive watch within ${formatCountOf(allowed, 'alarm')}.${beyond}`;
  const [these, each] = of === 1 ? ['this incident', 'it'] : [`these ${formatCount(of)} incidents`, 'each one'];
  const verdict = separates
    ? `Suggestions are fitted to ${these}.`
    : `No threshold separates ${these} from the other readings within ${formatCountOf(allowed, 'false alarm')}. ` +
      'Try another field, or another kind of watch.';
  return `${verdict} With ${each} left out${of > 1 ? ' in turn' : ''}, the search caught ${formatCount(caught)}.${beyond}`;
}

export async function suggest(
  window: Window,
  rule: CompiledRule,
  request: SuggestRequest,
  signal: AbortSignal,
): Promise<Suggestion> {
  const { covered } = window;
  const listener = window.stores.listeners.get(signal);
  const report = (share: number) => listener?.({ readings: covered.readings, share, searching: true });
  const incidents = await Incidents.in(window, request.incidents ?? [], signal);
  const { list } = incidents;
  const allowed = allowedIn(covered, request, list.length > 0);
  const { shares, tried } = await search(
    window,
    rule,
    request,
    { incidents, mostFalseAlarms: widerAllowance(allowed) },
    signal,
    report,
  );

  const chosen = offered(tried, allowed);
  const candidates: Suggestion['candidates'] = [];
  for (const { watch } of chosen) {
    const tally = new Tally(incidents);
    await forEachAlarm(window, rule, watch, signal, (key, at) => tally.add(key, at));
    report(SWEEP_DONE + ((1 - SWEEP_DONE) * candidates.push({ watch, ...tally.figures() })) / chosen.length);
  }

  const [first] = chosen;
  const folds = foldsOf(list);
  const leftOut = { caught: caughtWhenLeftOut(tried, allowed, folds), of: list.length };
  let separates: boolean | null = null;
  if (first && list.length > 0) {
    const caught = first.tally.caught.size;
    const chance = caughtByChance(quietestLike(first, tried).tally.falseAlarms, shares);
    // Leaving out the only incident leaves nothing to learn from.
    separates = caught * 2 > list.length && (folds.length === 1 ? caught : leftOut.caught) > chance;
  }
  const found = { candidates, leftOut, separates, allowed, outside: (request.incidents?.length ?? 0) - list.length };
  const { unknownKey } = incidents;
  const keyWarning =
    unknownKey === undefined ? '' : ` No reading has the key ${JSON.stringify(unknownKey)}, which an incident names.`;
  return { ...found, message: messageOf(found) + keyWarning, covered };
}
