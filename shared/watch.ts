// What a watch means. Apart from its schema, so that workers and the page need not load zod.
import { durationMs } from './duration.ts';
import type { Rule } from './rule.ts';
import type { Watch } from './watch-schema.ts';

export const MAX_WATCHES = 32;

/** Each is the setting that gives a watch its kind. */
export const WATCH_KINDS = ['band', 'above', 'below', 'when', 'silent', 'stuck'] as const;
export type WatchKind = (typeof WATCH_KINDS)[number];

/** The kinds that each of these settings is for. */
export const KINDS_WITH: Record<'value' | 'deadband' | 'hold', WatchKind[]> = {
  value: ['above', 'below', 'stuck'],
  deadband: ['band', 'above', 'below'],
  hold: ['band', 'above', 'below', 'when'],
};

export const hasSetting = (kind: WatchKind, setting: keyof typeof KINDS_WITH) => KINDS_WITH[setting].includes(kind);

/** For watches and bands. */
export const SHORT_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u;
export const SHORT_NAME_ADVICE = 'Use up to 40 letters, digits, _ and -';

/** Worst first. */
export const SEVERITIES = ['critical', 'warning'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const watchesOf = ({ watch = [] }: Pick<Rule, 'watch'>): Watch[] => [watch].flat();

/** A rule without a `watch` is previewed with the episodes of its highest band. */
export const previewedWatchesOf = (rule: Pick<Rule, 'watch' | 'bands'>): Watch[] =>
  rule.watch ? watchesOf(rule) : [{ band: rule.bands.at(-1)!, deadband: 0, hold: '0s' }];

export const kindOf = (watch: Watch): WatchKind => WATCH_KINDS.find((kind) => watch[kind] !== undefined)!;

export const severityOf = ({ severity = 'warning' }: Watch): Severity => severity;

/** How many alarms a watch has. */
export const openCountOf = ({ name = '' }: Watch, { byWatch }: { byWatch: Record<string, number> }): number =>
  Object.hasOwn(byWatch, name) ? byWatch[name]! : 0;

/** How long an episode must last to count. */
export const holdMsOf = ({ silent, stuck, hold }: Watch): number => durationMs(silent ?? stuck ?? hold);

/** The field or the expression that it tests. Null where that is the pipeline's value. */
export const testedBy = ({ value, when }: Watch): string | null => when ?? (value === undefined ? null : String(value));
