import type { WindowSpec } from '../../shared/window.ts';

export const PRESETS = { live: 'Live', '15m': '15 min', '1h': '1 h', '24h': '24 h', '7d': '7 d', all: 'All' };
export type Preset = keyof typeof PRESETS;

/** As many keys as a window can be narrowed to. */
const MAX_CHOSEN_KEYS = 100;

const WINDOWS: Record<Preset, WindowSpec> = {
  live: {},
  '15m': { spanMs: 900_000 },
  '1h': { spanMs: 3_600_000 },
  '24h': { spanMs: 86_400_000 },
  '7d': { spanMs: 604_800_000 },
  all: { all: true },
};

/** What the page shows. All of it is in the address, so that it can be shared. */
export interface View {
  pipeline: string | null;
  /** Null leaves it to the source: All for a whole file, else Live. */
  preset: Preset | null;
  /** Epoch milliseconds, or row numbers where the readings carry no time. Overrides the preset. */
  zoom: [from: number, to: number] | null;
  together: boolean;
  /** Null for all groups. Undefined leaves it to the rule: its first group, if it has any. */
  group?: string | null;
  /** Empty for all keys. */
  keys: string[];
  /** The zone that times are shown in. Null, or a name that is no zone, leaves it to the pipeline. */
  zone: string | null;
}

export function parseView(search: string): View {
  const query = new URLSearchParams(search);
  const range = query.get('range') ?? '';
  const [from, to] = [Number.parseFloat(query.get('from') ?? ''), Number.parseFloat(query.get('to') ?? '')];
  return {
    pipeline: query.get('pipeline') || null,
    preset: Object.hasOwn(PRESETS, range) ? (range as Preset) : null,
    zoom: Number.isFinite(to - from) && from < to ? [from, to] : null,
    together: query.get('layout') === 'together',
    group: query.get('group') ?? (query.get('groups') === 'all' ? null : undefined),
    keys: [...new Set(query.getAll('key'))].slice(0, MAX_CHOSEN_KEYS),
    zone: query.get('zone') || null,
  };
}

export function searchOf({ pipeline, preset, zoom, together, group, keys, zone }: View): string {
  const query = new URLSearchParams();
  const layout = together ? 'together' : null;
  const groups = group === null ? 'all' : null;
  const single = { pipeline, group, groups, range: preset, from: zoom?.[0], to: zoom?.[1], layout, zone };
  for (const [name, value] of Object.entries(single)) if (value != null) query.set(name, String(value));
  for (const key of keys) query.append('key', key);
  return query.toString();
}

export const windowOf = (preset: Preset, zoom: View['zoom']): WindowSpec =>
  zoom ? { from: zoom[0], to: zoom[1] } : WINDOWS[preset];

/** The chosen keys with one more, or without it if it was among them. */
export const toggled = (keys: string[], key: string) =>
  keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key].slice(-MAX_CHOSEN_KEYS);
