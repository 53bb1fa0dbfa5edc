import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import type { Episode } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { unlessEqual } from '../connection/use-live.ts';

/** More lines would hide the density under them. */
export const MAX_NAMED = 8;

/** The keys of some alarms: those of critical ones first, then of open ones, then of the longest. */
export function alarmedKeys(alarms: Episode[]): string[] {
  const urgency = ({ severity, open }: Episode) => (severity === 'critical' ? 2 : 0) + +open;
  const ranked = alarms.toSorted((a, b) => urgency(b) - urgency(a) || b.durationMs - a.durationMs);
  return [...new Set(ranked.map(({ key }) => key))];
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
