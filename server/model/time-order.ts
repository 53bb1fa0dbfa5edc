// Whether a file's rows are in time order.

import { type Batch, REJECTED } from './batch.ts';
import { KeyTable } from './key-table.ts';

export type TimeOrder = 'oldest-first' | 'newest-first' | 'grouped';

/** Shuffled times fall as often as they rise, and are not newest first. */
const RISE = -2;

/** How a step from one time to the next counts towards `runsNewestFirst`. It is 0 where either is NaN. */
export const fallOf = (from: number, to: number): number => (to < from ? 1 : to > from ? RISE : 0);

/** By the sum of `fallOf` over each key's times. One step back may be a single wrong time. */
export const runsNewestFirst = (falls: number): boolean => falls > 1;

class Steps {
  back = 0;
  forward = 0;
  falls = 0;

  add(from: number | undefined, to: number): void {
    if (from === undefined) return;
    if (to < from) this.back++;
    else if (to > from) this.forward++;
    this.falls += fallOf(from, to);
  }
}

export class OrderSurvey {
  private readonly keys = new KeyTable();
  private readonly lastTimes: number[] = [];
  private readonly withinKeys = new Steps();
  /** From a row to the next, where that has another key. */
  private readonly betweenKeys = new Steps();
  private lastKey = -1;
  private keyChanges = 0;

  add({ length, data, keyStart, keyEnd, time, band }: Batch): void {
    const { lastTimes } = this;
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED || Number.isNaN(time[row])) continue;
      const key = this.keys.idOf(data, keyStart[row]!, keyEnd[row]!);
      this.withinKeys.add(lastTimes[key], time[row]!);
      if (key !== this.lastKey) {
        this.betweenKeys.add(lastTimes[this.lastKey], time[row]!);
        this.keyChanges++;
      }
      lastTimes[key] = time[row]!;
      this.lastKey = key;
    }
  }

  get order(): TimeOrder {
    const { withinKeys, betweenKeys, keys } = this;
    const keysRepeat = withinKeys.back + withinKeys.forward > 1;
    if (runsNewestFirst((keysRepeat ? withinKeys : betweenKeys).falls)) return 'newest-first';
    const isGrouped = keysRepeat && this.keyChanges === keys.size && betweenKeys.back > betweenKeys.forward;
    return isGrouped ? 'grouped' : 'oldest-first';
  }
}
