import type { PipelineInfo } from '../../shared/status.ts';
import { HOUR_MS } from '../../shared/time-units.ts';
import type { WindowSpec } from '../../shared/window.ts';

export const PRESETS = { live: 'Live', '15m': '15 min', '1h': '1 h', '24h': '24 h', '7d': '7 d', all: 'All' };
export type Preset = keyof typeof PRESETS;

/** As many keys as a window can be narrowed to. */
const MAX_CHOSEN_KEYS = 100;

const WINDOWS: Record<Preset, WindowSpec> = {
  live: { live: true },
  '15m': { spanMs: 900_000 },
  '1h': { spanMs: 3_600_000 },
  '24h': { spanMs: 86_400_000 },
  '7d': { spanMs: 604_800_000 },
  all: { all: true },
};

/** How far back the timeline of the Alarms view reaches, in hours. */
const SPANS = { '1h': 1, '12h': 12, '24h': 24, '7d': 168, all: null };
export type Span = keyof typeof SPANS;

/** A wall is the Alarms view without its controls, for a screen across a room. `tune` is about one watch. */
const SCREENS = ['split', 'alarms', 'wall', 'tune'] as const;

/** What the page shows. All of it is in the address, so that it can be shared. */
export interface View {
  screen: (typeof SCREENS)[number];
  pipeline: string | null;
  /** The Alarms view is about all pipelines. `pipeline` is then the one that Split goes back to. */
  isAll: boolean;
  /** Null leaves it to the source: All for a whole file, else 12 hours. */
  span: Span | null;
  /** The watch that is tuned, or whose field is charted for the one chosen key; empty if it has no name. */
  watch: string | null;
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

export const coversPipelines = (screen: View['screen']) => screen === 'alarms' || screen === 'wall';

export function parseView(search: string): View {
  const query = new URLSearchParams(search);
  const range = query.get('range') ?? '';
  const [from, to] = [Number.parseFloat(query.get('from') ?? ''), Number.parseFloat(query.get('to') ?? '')];
  const screen = SCREENS.find((each) => each === query.get('view')) ?? 'split';
  const span = query.get('span') ?? '';
  return {
    screen,
    pipeline: query.get('pipeline') || null,
    isAll: coversPipelines(screen) && query.get('pipelines') === 'all',
    span: Object.hasOwn(SPANS, span) ? (span as Span) : null,
    watch: query.get('watch'),
    preset: Object.hasOwn(PRESETS, range) ? (range as Preset) : null,
    zoom: Number.isFinite(to - from) && from < to ? [from, to] : null,
    together: query.get('layout') === 'together',
    group: query.get('group') ?? (query.get('groups') === 'all' ? null : undefined),
    keys: [...new Set(query.getAll('key'))].slice(0, MAX_CHOSEN_KEYS),
    zone: query.get('zone') || null,
  };
}

export function searchOf(view: View): string {
  const { screen, pipeline, span, watch, preset, zoom, group, keys, zone } = view;
  const query = new URLSearchParams();
  const single = {
    view: screen === 'split' ? null : screen,
    pipeline,
    pipelines: view.isAll && coversPipelines(screen) ? 'all' : null,
    span,
    group,
    groups: group === null ? 'all' : null,
    range: preset,
    from: zoom?.[0],
    to: zoom?.[1],
    layout: view.together ? 'together' : null,
    zone,
    watch: keys.length === 1 || screen === 'tune' ? watch : null,
  };
  for (const [name, value] of Object.entries(single)) if (value != null) query.set(name, String(value));
  for (const key of keys) query.append('key', key);
  return query.toString();
}

export const windowOf = (preset: Preset, zoom: View['zoom']): WindowSpec =>
  zoom ? { from: zoom[0], to: zoom[1] } : WINDOWS[preset];

/** False for a file without times, whose readings have only row numbers. */
export const hasTimes = ({ source, read }: PipelineInfo) =>
  source.kind !== 'file' || read.format === null || read.time !== null;

export const spanOf = ({ span }: View, info: PipelineInfo): Span =>
  hasTimes(info) ? (span ?? (info.source.wholeFile ? 'all' : '12h')) : 'all';

export const spanMsOf = (span: Span): number | undefined => (SPANS[span] ? SPANS[span] * HOUR_MS : undefined);

/** The chosen keys with one more, or without it if it was among them. */
export const toggled = (keys: string[], key: string) =>
  keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key].slice(-MAX_CHOSEN_KEYS);
