// Whether dates such as 03/04/24 start with the day, the month or the year.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { DAY_MS, YEAR_MS } from '../../shared/time-units.ts';
import { memoized } from '../read/luxon.ts';
import { midnightOf, spellingOf } from '../read/spelled-times.ts';

export type DateOrder = NonNullable<ReadSettings['dateOrder']>;

const NUMERIC_DATE = /^\s*(?:[a-z]+,? )?(\d\d?)([-/.]) ?\d\d?\2 ?(\d{2,4})/i;

/** Steps are even if the longest is at most this many usual ones, as over a long weekend. */
const EVEN_STEPS = 4;
/** How many times less even the other orders must make the steps. */
const MARGIN = 5;

/** The sample's times as one order reads them. */
interface Timeline {
  order: DateOrder;
  /** Without repeats, earliest first. */
  times: number[];
  steps: number[];
  unread: number;
}

function timelineOf(order: DateOrder, spellings: ReturnType<typeof spellingOf>[]): Timeline {
  const midnight = memoized((date: string) => midnightOf(date, order));
  const read = spellings.map(({ date, sinceMidnight }) => midnight(date) + sinceMidnight).filter(Number.isFinite);
  const times = [...new Set(read)].sort((a, b) => a - b);
  const steps = times.slice(1).map((time, index) => time - times[index]!);
  return { order, times, steps: steps.sort((a, b) => a - b), unread: spellings.length - read.length };
}

/** The longest step, in usual steps. */
const unevenness = ({ steps }: Timeline) => steps.at(-1)! / steps[(steps.length - 1) >> 1]!;

/** Days that are taken for years give one date in each year. Real yearly figures are dated at its start or end. */
function countsDaysAsYears({ times }: Timeline): boolean {
  const days = [...new Set(times.map((time) => Math.floor(time / DAY_MS) * DAY_MS))];
  const isYearly = days.length > 2 && days.every((day, index) => index === 0 || day - days[index - 1]! >= YEAR_MS);
  return isYearly && !/-(?:01-01|12-31)T/.test(new Date(days[0]!).toJSON());
}

/** The one order in which times rise evenly, if the others have jumps. */
function evenAmong(timelines: Timeline[]): Timeline | undefined {
  if (timelines.some(({ steps }) => steps.length < 2)) return undefined;
  const [best, next] = timelines.toSorted((a, b) => unevenness(a) - unevenness(b));
  const isEven = unevenness(best!) <= EVEN_STEPS || best!.steps.at(-1)! < DAY_MS / 2;
  return isEven && unevenness(next!) > unevenness(best!) * MARGIN ? best : undefined;
}

/**
 * The orders that the times leave open, and a time to show them by. One order is proof; undefined means that no date
 * needs one. `isAll` says that no more times will come.
 */
export function dateOrdersOf(texts: string[], isAll: boolean): { orders: DateOrder[]; example: string } | undefined {
  const dates = [...new Set(texts.filter((text) => NUMERIC_DATE.test(text)))];
  const [example] = dates;
  if (example === undefined) return undefined;
  const [, first, separator, last] = NUMERIC_DATE.exec(example)!;
  const mayStartWithYear = first!.length === 2 && last!.length === 2;
  const spellings = dates.map((text) => spellingOf(text, true));
  const orders: DateOrder[] = mayStartWithYear ? ['dmy', 'mdy', 'ymd'] : ['dmy', 'mdy'];
  const all = orders.map((order) => timelineOf(order, spellings)).filter(({ times }) => times.length > 0);
  if (all.length === 0) return undefined;

  // A date that no order reads is garbage. One that only another order reads speaks against this one.
  const readable = memoized((date: string) => orders.some((order) => !Number.isNaN(midnightOf(date, order))));
  const garbage = spellings.filter(({ date, sinceMidnight }) => !readable(date) || Number.isNaN(sinceMidnight)).length;
  const fitting = all.filter(({ unread }) => unread === garbage);
  if (fitting.length === 0) return { orders: all.map(({ order }) => order), example };

  const sensible = fitting.filter((timeline) => !(mayStartWithYear && countsDaysAsYears(timeline)));
  const open = sensible.length > 0 ? sensible : fitting;
  const agree = isAll && open.every(({ times }) => times.join() === open[0]!.times.join());
  const isDayFirst = separator === '.' && open[0]!.order === 'dmy';
  // Dates with dots start with the day, unless they show that they start with the year.
  const rivals = isDayFirst ? open.filter(({ order }) => order !== 'mdy') : open;
  const found = (rivals.length > 1 && evenAmong(rivals)) || (agree || isDayFirst ? open[0] : undefined);
  return { orders: (found ? [found] : open).map(({ order }) => order), example };
}
