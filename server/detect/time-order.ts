// Whether a file's rows are in time order, and what follows for a replay and a watch if they are not.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { SidestreamError } from '../base/errors.ts';
import { openSource } from '../connectors/index.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { KeyTable } from '../model/key-table.ts';
import type { Plan } from '../model/plan.ts';

/** A grouped file shows itself only at its second key, which may be far down. */
const SAMPLE_BYTES = 16 << 20;
/** Times fall if they step back this many times as often as forward. */
const MAJORITY = 3;

export type TimeOrder = 'oldest-first' | 'newest-first' | 'grouped';

export const ORDER_NOTES = {
  'newest-first':
    'The file runs newest first, so it cannot be replayed. Sort its rows oldest first, or read it all at once by leaving out --speed.',
  grouped:
    "The file is grouped by key, so a replay plays one key after another, each from its own first time. To play the keys together, sort the file's rows by time.",
};

const WATCH_NEEDS_OLDEST_FIRST =
  'The file runs newest first, but a live watch needs the oldest first: its events and alarms cannot be relied on. Sort the rows by time for those.';
const WINDOWS_TURN_IT = 'Charts of the past, previews and lists of episodes take the file from its end.';

class Steps {
  back = 0;
  forward = 0;

  add(from: number | undefined, to: number): void {
    if (from === undefined) return;
    if (to < from) this.back++;
    else if (to > from) this.forward++;
  }

  /** One step back may be a single wrong time. */
  get fall(): boolean {
    return this.back > 1 && this.back > this.forward * MAJORITY;
  }
}

class OrderSurvey {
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
    if ((keysRepeat ? withinKeys : betweenKeys).fall) return 'newest-first';
    const isGrouped = keysRepeat && this.keyChanges === keys.size && betweenKeys.back > betweenKeys.forward;
    return isGrouped ? 'grouped' : 'oldest-first';
  }
}

/** By the top of a file. Other sources, and files without times, count as oldest first. It is never saved. */
export async function timeOrderOf(plan: Plan, read: ReadSettings): Promise<TimeOrder> {
  const survey = new OrderSurvey();
  if (!plan.traits.isEditable || read.time == null) return survey.order;
  const { source } = await openSource(plan, read);
  try {
    const options = { until: new Map([[0, SAMPLE_BYTES]]), signal: new AbortController().signal };
    for await (const batch of source.read(new Map(), options)) survey.add(batch);
  } finally {
    await source.close();
  }
  return survey.order;
}

/** Refuses a replay that would end at once, and tells of one that plays its keys in turn. */
export async function checkReplay(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  const order = plan.traits.isReplay && (await timeOrderOf(plan, read));
  if (order === 'grouped') warn(ORDER_NOTES.grouped);
  if (order === 'newest-first') throw new SidestreamError('usage', 'newest_first', ORDER_NOTES[order]);
}

export async function checkWatch(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  if ((await timeOrderOf(plan, read)) !== 'newest-first') return;
  warn(plan.shown.source.wholeFile ? `${WATCH_NEEDS_OLDEST_FIRST} ${WINDOWS_TURN_IT}` : WATCH_NEEDS_OLDEST_FIRST);
}
