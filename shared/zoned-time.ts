import { DEFAULT_ZONE } from './read-defaults.ts';

/** `+01:00`. Before zones were agreed on, it may have seconds. */
function offsetIn(timeZone: string, time: Date): string {
  const parts = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).formatToParts(time);
  return parts.find(({ type }) => type === 'timeZoneName')!.value.replace('GMT', '') || '+00:00';
}

function millisecondsOf(offset: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = offset.slice(1).split(':').map(Number);
  return (offset.startsWith('+') ? 1000 : -1000) * (hours * 3600 + minutes * 60 + seconds);
}

/** `2024-03-01 00:00:00 +01:00`: by the clock of the zone that times are read in, whatever the viewer's own. */
export function formatZonedTime(epochMs: number, zone = DEFAULT_ZONE): string {
  const time = new Date(epochMs);
  // UTC needs no zone data, which is slow to load.
  const offset = zone === 'UTC' || Number.isNaN(time.getTime()) ? undefined : offsetIn(zone, time);
  const iso: string | null = new Date(epochMs + (offset ? millisecondsOf(offset) : 0)).toJSON();
  return iso ? `${iso.replace('T', ' ').replace(/(?:\.000)?Z$/, '')} ${offset ?? 'UTC'}` : 'out of range';
}
