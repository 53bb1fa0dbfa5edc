// What follows for a replay and a watch if a file's rows are not in time order.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { SidestreamError } from '../base/errors.ts';
import { openSource } from '../connectors/index.ts';
import { type Plan, sendsEvents } from '../model/plan.ts';
import { OrderSurvey, type TimeOrder } from '../model/time-order.ts';

/** A grouped file shows itself only at its second key, which may be far down. */
const SAMPLE_BYTES = 16 << 20;

export const ORDER_NOTES = {
  'newest-first':
    'The file runs newest first, so it cannot be replayed. Sort its rows oldest first, or read it all at once by leaving out --speed.',
  grouped:
    "The file is grouped by key, so a replay plays one key after another, each from its own first time. To play the keys together, sort the file's rows by time.",
};

const WATCH_NEEDS_OLDEST_FIRST =
  'The file runs newest first, but a live watch needs the oldest first: its alarms cannot be relied on. Sort the rows by time for those.';
const EVENTS_NEED_OLDEST_FIRST =
  'The file runs newest first, so the events of a watch would be wrong. Sort its rows oldest first, or leave out the outputs that take episodes.';
const WINDOWS_TURN_IT = 'Charts of the past, previews and lists of episodes take the file from its end.';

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

/** Refuses a replay that would end at once and events that would be wrong. Tells of a replay that plays keys in turn. */
export async function checkOrder(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  const { isReplay } = plan.traits;
  const order = (isReplay || sendsEvents(plan)) && (await timeOrderOf(plan, read));
  if (order === 'grouped' && isReplay) warn(ORDER_NOTES.grouped);
  if (order === 'newest-first')
    throw new SidestreamError('usage', 'newest_first', isReplay ? ORDER_NOTES[order] : EVENTS_NEED_OLDEST_FIRST);
}

export async function checkWatch(plan: Plan, read: ReadSettings, warn: (note: string) => void): Promise<void> {
  if ((await timeOrderOf(plan, read)) !== 'newest-first') return;
  warn(plan.shown.source.wholeFile ? `${WATCH_NEEDS_OLDEST_FIRST} ${WINDOWS_TURN_IT}` : WATCH_NEEDS_OLDEST_FIRST);
}
