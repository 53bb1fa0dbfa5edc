// What the pipeline of `trades.rig.ts` must do, worked out plainly, one record at a time. It shares no code
// with the server, so that a mistake there cannot hide here.
import type { Stored } from '../support/judge.ts';
import { LATE_MS } from './trades.rig.ts';

const HOUR_MS = 3_600_000;

/** NaN where the field is no number, nor text that is one. */
const numberOf = (field) => (typeof field === 'number' ? field : /^[\d.]+$/.test(field) ? Number(field) : Number.NaN);
const finite = (number) => (Number.isFinite(number) ? number : Number.NaN);
const isTrue = (field) => ![undefined, null, false, 0, 'false', '0', ''].includes(field);
const own = (thresholds, name) => (Object.hasOwn(thresholds ?? {}, name) ? thresholds[name] : undefined);

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Moves a key's newest sound time on, or back where two odd times agree. */
function setClock(state, time, stamp) {
  if (Number.isNaN(time)) return;
  const { newest = -Infinity, odd } = state;
  const isOdd = time < newest || time > Math.max(newest, stamp) + HOUR_MS;
  const hasJumped = time > odd && time - odd < Math.abs(time - newest);
  Object.assign(state, isOdd && !hasJumped ? { odd: time } : { newest: time, odd: undefined });
}

/** Each record as a reading, or with the `reason` for its rejection. No rule has a part in this. */
export function readingsOf(source: Stored[]) {
  const states = new Map();
  return source.map(({ partition, offset, timestamp, value: text }) => {
    const record = { partition, offset, text };
    const trade = parse(text);
    if (!trade) return { ...record, reason: 'malformed' };

    const key = trade.symbol ?? '';
    const state = states.get(`${partition} ${key}`) ?? {};
    const [time, price] = [numberOf(trade.ts), numberOf(trade.price)];
    const move = finite(Math.abs(100 * (price / (state.price ?? price) - 1)));
    const isLate = state.newest - time >= LATE_MS;
    // The first real price after a 0 has no move, but the next one is measured from it.
    if (Number.isNaN(move) && price && !isLate) states.set(`${partition} ${key}`, { ...state, price });
    if (Number.isNaN(move)) return { ...record, reason: 'value_missing' };
    if (isLate) return { ...record, reason: 'late' };

    setClock(state, time, timestamp);
    states.set(`${partition} ${key}`, { ...state, price });
    const group = String(trade.market?.kind ?? '');
    return { ...record, trade, key, group, move, total: finite(price * numberOf(trade.qty)) };
  });
}

export function bandOf({ reason, key, group, move }, rule) {
  if (reason) return 'rejected';
  const threshold = own(rule.keys, key) ?? own(rule.groups, group) ?? rule.threshold;
  return move > threshold || (move === threshold && rule.equal === 'high') ? 'high' : 'low';
}

const TAKES = {
  steady: ({ band, trade }) => band === 'low' && !isTrue(trade.cancelled),
  moved: ({ band }) => band === 'high',
  large: ({ trade, total }) => trade?.currency === 'EUR' && total > 50_000,
  review: ({ band, trade, group, move }) =>
    band === 'high'
      ? trade.currency != null && trade.currency !== 'USD'
      : ['crypto', '<b>'].includes(group) && move > 3,
  late: ({ reason }) => reason === 'late',
  rejected: ({ reason }) => reason !== undefined,
};

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it)]));

/** How many readings have each value of a property. */
export function tally(readings, property) {
  const counts = new Map();
  for (const { [property]: value } of readings)
    if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  return Object.fromEntries(counts);
}

/** Where the readings go, each under the rule that `ruleOf` gives for it. */
export function outcomeOf(readings, ruleOf) {
  const routed = readings.map((reading) => ({ ...reading, band: bandOf(reading, ruleOf(reading)) }));
  const { low = 0, high = 0, rejected = 0 } = tally(routed, 'band');
  const outputs = mapValues(TAKES, (takes) => routed.filter(takes));
  return {
    outputs,
    totals: { in: routed.length, bands: { low, high }, rejected },
    written: mapValues(outputs, ({ length }) => length),
    noOutput: routed.filter((reading) => !Object.values(TAKES).some((takes) => takes(reading))).length,
  };
}

/** The index of the revision that judged a reading, by the published cut-overs. */
export const revisionIndexOf = ({ partition, offset }, revisions) =>
  revisions.findLastIndex(({ cutovers }) => cutovers.some((it) => it.partition === partition && it.offset <= offset));
