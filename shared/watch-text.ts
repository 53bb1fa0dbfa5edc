// A watch in words, as the page and `tune` write it.
import { durationMs } from './duration.ts';
import { formatCountOf, formatDuration, UNKNOWN } from './format.ts';
import type { Suggestion } from './tuning.ts';
import { kindOf } from './watch.ts';
import type { WatchKind } from './watch-kinds.ts';
import type { Watch } from './watch-schema.ts';

const MAX_NAMED = 3;

/** `1h30m` as `1 h 30 min`. */
export const periodText = (duration: string) =>
  duration.replace(/ ?(ms|[smhd]) ?/g, (_, unit) => ` ${unit === 'm' ? 'min' : unit} `).trim();

function decimalsOf(value: number): number {
  const [digits, exponent] = value.toExponential().split('e');
  return Math.max(0, (digits!.split('.')[1]?.length ?? 0) - Number(exponent));
}

/** Rounds away the error of binary fractions, so that 54 - 53.9 is 0.1. */
const sum = (a: number, b: number) => Number((a + b).toFixed(Math.min(Math.max(decimalsOf(a), decimalsOf(b)), 100)));

export const clearingValue = (kind: WatchKind, limit: number, deadband: number) =>
  sum(limit, kind === 'above' ? -deadband : deadband);

/** Negative if the value is on the alarm's side of the limit. */
export const deadbandFor = (kind: WatchKind, limit: number, clearing: number) =>
  kind === 'above' ? sum(limit, -clearing) : sum(clearing, -limit);

export const bandsText = (bands: string[]) => bands.join(' or ');

function limitsText(limit: NonNullable<Watch['above']>): string {
  if (typeof limit === 'number') return String(limit);
  const limits = Object.entries(limit).map(([group, value]) => `${value} (${group || 'no group'})`);
  return limits.length > MAX_NAMED ? `the limits of ${formatCountOf(limits.length, 'group')}` : limits.join(' or ');
}

/** A field's name is never capitalised, as it must be written the same in expressions. */
function testText(watch: Watch): string {
  const { band = [], when, value } = watch;
  const field = typeof value === 'number' ? `column ${value}` : value;
  const kind = kindOf(watch);
  if (kind === 'band') return `In ${bandsText([band].flat())}`;
  if (kind === 'when') return `When ${when}`;
  if (kind === 'silent') return 'No reading';
  if (kind === 'stuck') return `The same ${field ?? 'value'}`;
  return `${field ? `${field} ${kind}` : kind === 'above' ? 'Above' : 'Below'} ${limitsText(watch[kind]!)}`;
}

function clearingText(watch: Watch): string {
  const { above, below, deadband } = watch;
  const [limit, side] = [above ?? below, above === undefined ? 'above' : 'below'];
  if (limit === undefined) return `clear ${deadband} outside`;
  return typeof limit === 'number'
    ? `clear ${side} ${clearingValue(kindOf(watch), limit, deadband)}`
    : `clear ${deadband} ${side} the limit`;
}

/** Such as `Below 54 for 4 h; clear above 56`. */
export function watchText(watch: Watch): string {
  const { silent, stuck, hold, unless, deadband } = watch;
  const period = silent ?? stuck ?? hold;
  return [
    testText(watch),
    durationMs(period) > 0 && ` for ${periodText(period)}`,
    unless !== undefined && `, unless ${unless}`,
    deadband > 0 && `; ${clearingText(watch)}`,
  ]
    .filter(Boolean)
    .join('');
}

/** How long after the start of an incident a watch alarms: in rows where the readings carry no time. */
export const delayText = (delay: number | null, isTimed: boolean) =>
  delay === null ? UNKNOWN : isTimed ? formatDuration(delay) : formatCountOf(Math.round(delay), 'row');

/** Whether the first candidate is only the closest, and no recommendation. */
export const isDoubtful = ({ separates, candidates }: Suggestion): boolean =>
  separates === false || candidates[0]?.alarms === 0;
