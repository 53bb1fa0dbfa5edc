// Whether a file's rows are in time order.

import { grown } from '../base/typed-arrays.ts';
import { type Batch, REJECTED } from './batch.ts';
import { isBootTime } from './clocks.ts';
import { KeyTable } from './key-table.ts';

export type TimeOrder = 'oldest-first' | 'newest-first' | 'grouped' | 'unsorted';

/** Shuffled times fall as often as they rise, and are not newest first. */
const RISE = -2;

/** How a step from one time to the next counts towards `runsNewestFirst`. It is 0 where either is NaN. */
export const fallOf = (from: number, to: number): number => (to < from ? 1 : to > from ? RISE : 0);

/** By the sum of `fallOf` over each key's times. One step back may be a single wrong time. */
export const runsNewestFirst = (falls: number): boolean => falls > 1;

/** The share of readings that must be out of place: where clocks are set back again and again, and where no step lasts. */
const UNSORTED_SHARE = { setBack: 0.05, shuffled: 0.2 };
/** Fewer steps back than this may be chance. */
const LEAST_STEPS_BACK = 3;

/** What `Disorder` keeps of each key: its last three times, its two newest, and whether it was ever set back. */
const [LAST, SECOND_LAST, THIRD_LAST, NEWEST, SECOND_NEWEST, WAS_SET_BACK, KEY_SIZE] = [0, 1, 2, 3, 4, 5, 6];

/**
 * Tells rows that are in no time order, as when sorted by value or by a date as text, from a series with faults.
 * Odd times put few readings out of place. A clock that is set back may put many there, but does so once.
 */
export class Disorder {
  private kept = new Float64Array(0);
  private readings = 0;
  /** Older than two earlier readings of their key, since one may have a wrong time. */
  private outOfPlace = 0;
  private stepsBack = 0;
  /** Two readings that both lie before the two above them, not counting each key's first such pair. */
  private furtherSetbacks = 0;

  /** A `direction` of -1 judges the rows as newest first. */
  constructor(private readonly direction = 1) {}

  add(key: number, given: number): void {
    if (Number.isNaN(given) || isBootTime(given)) return;
    const at = key * KEY_SIZE;
    const { length } = this.kept;
    if (at >= length) this.kept = grown(this.kept, (at + KEY_SIZE) * 2).fill(Number.NEGATIVE_INFINITY, length);
    const { kept } = this;
    const time = given * this.direction;
    const last = kept[at + LAST]!;
    this.readings++;
    if (time < kept[at + SECOND_NEWEST]!) this.outOfPlace++;
    if (time < last) this.stepsBack++;
    if (Math.max(time, last) < Math.min(kept[at + SECOND_LAST]!, kept[at + THIRD_LAST]!)) {
      if (kept[at + WAS_SET_BACK] === 1) this.furtherSetbacks++;
      kept[at + WAS_SET_BACK] = 1;
    }
    kept[at + THIRD_LAST] = kept[at + SECOND_LAST]!;
    kept[at + SECOND_LAST] = last;
    kept[at + LAST] = time;
    kept[at + SECOND_NEWEST] = Math.max(kept[at + SECOND_NEWEST]!, Math.min(time, kept[at + NEWEST]!));
    kept[at + NEWEST] = Math.max(kept[at + NEWEST]!, time);
  }

  get isUnsorted(): boolean {
    const { readings, outOfPlace } = this;
    if (this.furtherSetbacks + 1 >= LEAST_STEPS_BACK) return outOfPlace >= readings * UNSORTED_SHARE.setBack;
    return Math.min(outOfPlace, this.stepsBack) >= Math.max(LEAST_STEPS_BACK, readings * UNSORTED_SHARE.shuffled);
  }
}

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
  private readonly asOldestFirst = new Disorder();
  private readonly asNewestFirst = new Disorder(-1);
  private lastKey = -1;
  private keyChanges = 0;

  add({ length, data, keyStart, keyEnd, time, band }: Batch): void {
    const { lastTimes } = this;
    for (let row = 0; row < length; row++) {
      if (band[row] === REJECTED || Number.isNaN(time[row])) continue;
      const key = this.keys.idOf(data, keyStart[row]!, keyEnd[row]!);
      this.withinKeys.add(lastTimes[key], time[row]!);
      this.asOldestFirst.add(key, time[row]!);
      this.asNewestFirst.add(key, time[row]!);
      if (key !== this.lastKey) {
        this.betweenKeys.add(lastTimes[this.lastKey], time[row]!);
        this.keyChanges++;
      }
      lastTimes[key] = time[row]!;
      this.lastKey = key;
    }
  }

  get order(): TimeOrder {
    const { direction } = this;
    return (direction === 'newest-first' ? this.asNewestFirst : this.asOldestFirst).isUnsorted ? 'unsorted' : direction;
  }

  /** The way that most steps go, even if the rows are unsorted. */
  get direction(): Exclude<TimeOrder, 'unsorted'> {
    const { withinKeys, betweenKeys, keys } = this;
    const keysRepeat = withinKeys.back + withinKeys.forward > 1;
    if (runsNewestFirst((keysRepeat ? withinKeys : betweenKeys).falls)) return 'newest-first';
    const isGrouped = keysRepeat && this.keyChanges === keys.size && betweenKeys.back > betweenKeys.forward;
    return isGrouped ? 'grouped' : 'oldest-first';
  }
}
