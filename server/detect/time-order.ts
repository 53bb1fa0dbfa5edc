// What follows for a replay and a watch if a file's rows are not in time order.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { SidestreamError } from '../base/errors.ts';
import { openSource } from '../connectors/index.ts';
import { Formulas } from '../model/formulas.ts';
import { type Plan, sendsEvents } from '../model/plan.ts';
import { OrderSurvey, type TimeOrder } from '../model/time-order.ts';

/** A grouped file shows itself only at its second key, which may be far down. */
const SAMPLE_BYTES = 16 << 20;

export const ORDER_NOTES = {
  'newest-first':
    'The file runs newest first, so it cannot be replayed. Sort its rows oldest first, or read it all at once by leaving out --speed.',
  grouped:
    "The file is grouped by key, so a replay plays one key after another, each from its own first time. To play the keys together, sort the file's rows by time.",
  unsorted:
    "The file's rows are not in time order. Read all at once, its alarms and episodes follow the times. To replay or follow it, sort its rows by time.",
};

const WATCH_NEEDS_OLDEST_FIRST =
  'The file runs newest first, but a live watch needs the oldest first: its alarms cannot be relied on. Sort the rows by time for those.';
const EVENTS_NEED_OLDEST_FIRST =
  'The file runs newest first, so the events of a watch would be wrong. Sort its rows oldest first, or leave out the outputs that take episodes.';
const unsortedFor = (wrong: string) => `The file's rows are not in time order, so ${wrong}. Sort them by time.`;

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

/** Refuses a replay that would end at once, and events or previous values that would be wrong. Tells of an odd replay. */
export async function checkOrder(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  const { isReplay } = plan.traits;
  const { isStateful, remembered } = new Formulas(plan);
  const order = (isReplay || sendsEvents(plan) || isStateful) && (await timeOrderOf(plan, read));
  if ((order === 'grouped' || order === 'unsorted') && isReplay) warn(ORDER_NOTES[order]);
  if (order === 'unsorted' && plan.shown.source.wholeFile && (sendsEvents(plan) || remembered.length > 0)) {
    const wrong = sendsEvents(plan) ? 'the events of a watch' : 'previous values';
    throw new SidestreamError('usage', 'not_in_time_order', unsortedFor(`${wrong} would be wrong`));
  }
  if (order === 'unsorted' && isStateful) warn(unsortedFor('previous and late cannot be relied on'));
  if (order === 'newest-first' && (isReplay || sendsEvents(plan)))
    throw new SidestreamError('usage', 'newest_first', isReplay ? ORDER_NOTES[order] : EVENTS_NEED_OLDEST_FIRST);
}

/** The alarms of a whole file are found by looking back from its end, but a followed one has no end. */
export async function checkWatch(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  const order = !plan.shown.source.wholeFile && (await timeOrderOf(plan, read));
  if (order === 'newest-first') warn(WATCH_NEEDS_OLDEST_FIRST);
  if (order === 'unsorted') warn(unsortedFor('the alarms of a live watch cannot be relied on'));
}
