import type { TileState } from '../../shared/alarm-queries.ts';
import { formatCount, formatDuration } from '../../shared/format.ts';
import type { PipelineInfo } from '../../shared/status.ts';
import type { Zone } from '../../shared/zoned-time.ts';
import { MONTH_AND_DAY } from '../charts/ticks.ts';

/** Each state has a word and a mark, so that none is told by colour alone. */
export const STATES: Record<TileState, { word: string; mark: string }> = {
  critical: { word: 'Critical', mark: '◆' },
  warning: { word: 'Warning', mark: '▲' },
  acknowledged: { word: 'Acknowledged', mark: '✓' },
  muted: { word: 'Muted', mark: '–' },
  quiet: { word: 'Quiet', mark: '?' },
  unwatched: { word: 'Not watched', mark: '' },
  fine: { word: 'Fine', mark: '' },
};

/** The noun for a key: its field's name, such as `device`, if that has a regular plural, and else `key`. */
export const nounOf = ({ read: { key } }: PipelineInfo): string =>
  key && /^[a-z]{3,}[^\Wsxyhz\dA-Z_]$/.test(key) && !/(name|id|code|type)$/.test(key) ? key : 'key';

/** `06:02`, with as much of the date as differs from that of `now`. */
export function minuteText(zone: Zone, time: number, now: number): string {
  const [text, today] = [zone.dateTime(time), zone.dateTime(now).slice(0, 10)];
  if (text.startsWith(today)) return text.slice(11, 16);
  const isThisYear = text.startsWith(today.slice(0, 5));
  return isThisYear ? `${MONTH_AND_DAY.format(zone.wallOf(time))} ${text.slice(11, 16)}` : text.slice(0, 16);
}

export const shareText = (part: number, whole: number) => `${formatCount(part)} of ${formatCount(whole)}`;

/** Seconds are left out after the first minute. */
export const lengthText = (ms: number) => formatDuration(ms - (ms % (ms < 60_000 ? 1000 : 60_000)));
