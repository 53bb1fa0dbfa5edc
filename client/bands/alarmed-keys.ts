import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import type { Episode } from '../../shared/status.ts';
import type { Series } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { unlessEqual } from '../connection/use-live.ts';

/** More lines would hide the density under them. */
export const MAX_NAMED = 8;

/** The keys of some alarms: those of critical ones first, then of open ones, of those on the charted value, and of the longest. */
export function alarmedKeys(alarms: Episode[]): string[] {
  const urgency = ({ severity, open, field, limit }: Episode) =>
    4 * +(severity === 'critical') + 2 * +open + +(field === null && limit !== null);
  const ranked = alarms.toSorted((a, b) => urgency(b) - urgency(a) || b.durationMs - a.durationMs);
  return [...new Set(ranked.map(({ key }) => key))];
}

/** From when to when a key was in alarm. Null is no end yet. */
export type AlarmSpan = [key: string, start: number, end: number | null];

/** Only the stretches within `marginMs` of their keys' alarms. Whole lines would bury the density of a long range. */
export function aroundAlarms(lines: Series[], spans: AlarmSpan[], marginMs: number): Series[] {
  return lines.flatMap((series) => {
    const own = spans.filter(([key]) => key === series.key);
    const isNear = (time: number) =>
      own.some(([, start, end]) => time >= start - marginMs && time <= (end ?? time) + marginMs);
    const runs: number[][] = [];
    for (const run of series.runs) {
      for (let index = 0; index < run.length; index += 2) {
        if (!isNear(run[index]!)) continue;
        if (index === 0 || !isNear(run[index - 2]!)) runs.push([]);
        runs.at(-1)!.push(run[index]!, run[index + 1]!);
      }
    }
    return runs.length > 0 ? { ...series, runs } : [];
  });
}

/** Those that the status lists, of one group or of all. */
export const openAlarms = ({ view }: LiveStore, group: string | null): Episode[] =>
  view.status.episodes?.longest.filter((alarm) => group === null || alarm.group === group) ?? [];

/** A selector for `useLive`: the keys to name in the last minute. One stays until its alarm has left the charts. */
export function alarmedSelector(group: string | null) {
  const lastOpen = new Map<string, number>();
  return (store: LiveStore, previous?: string[]): string[] => {
    const open = alarmedKeys(openAlarms(store, group)).slice(0, MAX_NAMED);
    for (const key of open) lastOpen.set(key, store.now);
    const kept = [...new Set([...open, ...lastOpen.keys()])].slice(0, MAX_NAMED);
    for (const [key, at] of lastOpen) if (!kept.includes(key) || store.now - at > LIVE_SPAN_MS) lastOpen.delete(key);
    return unlessEqual([...lastOpen.keys()].sort(), previous);
  };
}

/** How to read a density with `named` of the `alarmed` keys on top. */
export function densityNote(named: number, alarmed = named): string {
  const lines = named < alarmed ? `${named} of those` : 'those';
  return `Shading is all keys; point at it for names.${named > 0 ? ` Lines are ${lines} that raised an alarm.` : ''}`;
}
