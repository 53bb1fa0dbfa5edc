// One field of a window's readings, as a watch with a limit judges them.

import type { SuggestRequest } from '../../../shared/tuning.ts';
import { grown } from '../../base/typed-arrays.ts';
import { REJECTED } from '../../model/batch.ts';
import { ODD } from '../../model/clocks.ts';
import { PartitionClocks } from '../../model/partition-clocks.ts';
import type { CompiledRule } from '../../model/route.ts';
import { inputsOfWatch } from '../../model/watch/inputs.ts';
import { holds } from '../../model/watch/test.ts';
import { type ColumnName, type Columns, ownTimesIn, type Rows } from '../rows.ts';
import { withSteps } from '../steps.ts';
import type { Window } from '../window.ts';

export interface SeriesPart {
  length: number;
  key: Int32Array;
  /** NaN for a reading that a watch passes over. */
  value: Float64Array;
  /** Or the row number. */
  time: Float64Array;
  /** The time that a hold is measured on: the key's own, without the jumps of its clock. 0 without times. */
  clock: Float64Array;
  /** See `PartitionClocks`. */
  standsIn: Uint8Array;
}

/** Each part is valid until the next. */
export async function* seriesOf(window: Window, rule: CompiledRule, request: SuggestRequest, signal: AbortSignal) {
  const watch = { value: request.value, unless: request.unless, deadband: 0, hold: '0s' };
  const { tested, unless } = inputsOfWatch(watch, rule.rule.bands);
  const { hasTimeField } = window.stores.cache;
  const clocks = new PartitionClocks();
  let elapsed = new Float64Array(0);
  const isMerged = await window.areKeysSpread(signal);
  const inputs = [tested ?? [], unless ?? []].flat();
  // A condition may name the band.
  const prepare = async (rows: Rows) => unless && rows.route(rule);
  const names: ColumnName[] = ['key', 'value', 'band', 'doubt', 'stamp', 'partition'];
  if (unless && rule.hasGroups) names.push('group');
  const { hasStandIns } = window;
  if (hasStandIns) names.push('anyTime', 'anyDoubt');
  const timesIn = (columns: Columns) => (hasStandIns ? ownTimesIn(columns) : columns);
  const parts = window.inTimeOrder(isMerged, names, signal, prepare, inputs);
  const clocking = { clocks: hasTimeField ? clocks : undefined, isMerged, names, keys: window.keys, timesIn };
  for await (const [columns, clock] of withSteps(parts, clocking)) {
    const { length, key, band, time } = timesIn(columns);
    const value = tested ? columns.inputs[0]! : columns.value;
    if (elapsed.length < window.keys.size) elapsed = grown(elapsed, window.keys.size * 2);
    for (let row = 0; row < length; row++) if (band[row] === REJECTED) value[row] = Number.NaN;
    const marks = unless && columns.inputs.at(inputs.length - 1)!;
    for (let row = 0; marks && row < length; row++) if (holds(marks[row]!, band[row]!)) value[row] = Number.NaN;
    if (hasTimeField) addUpSteps({ length, key, value, clock }, elapsed);
    else if (window.covered.timed) clock.set(time.subarray(0, length));
    else clock.fill(0, 0, length);
    yield { length, key, value, time, clock, standsIn: clocks.standsIn } satisfies SeriesPart;
  }
}

/** `clock` comes with each reading's step. */
function addUpSteps({ length, key, value, clock }: Omit<SeriesPart, 'time' | 'standsIn'>, elapsed: Float64Array): void {
  for (let row = 0; row < length; row++) {
    if (clock[row] === ODD) value[row] = Number.NaN;
    else clock[row] = elapsed[key[row]!]! += clock[row]! || 0;
  }
}
