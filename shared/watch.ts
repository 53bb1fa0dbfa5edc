// What a watch means. Apart from its schema, so that workers and the page need not load zod.
import { durationMs } from './duration.ts';
import { ownValue } from './own-value.ts';
import { type Severity, WATCH_KINDS, type WatchKind } from './watch-kinds.ts';
import type { Watch } from './watch-schema.ts';

export const watchesOf = ({ watch = [] }: { watch?: Watch | Watch[] }): Watch[] => [watch].flat();

/** A rule without a `watch` is previewed with the episodes of its highest band. */
export const previewedWatchesOf = (rule: { watch?: Watch | Watch[]; bands: string[] }): Watch[] =>
  rule.watch ? watchesOf(rule) : [{ band: rule.bands.at(-1)!, deadband: 0, hold: '0s' }];

export const kindOf = (watch: Watch): WatchKind => WATCH_KINDS.find((kind) => watch[kind] !== undefined)!;

export const severityOf = ({ severity = 'warning' }: Watch): Severity => severity;

/** How many alarms a watch has. */
export const openCountOf = ({ name = '' }: Watch, { byWatch }: { byWatch: Record<string, number> }): number =>
  ownValue(byWatch, name) ?? 0;

/** How long an episode must last to count. */
export const holdMsOf = ({ silent, stuck, hold }: Watch): number => durationMs(silent ?? stuck ?? hold);

/** The field or the expression that it tests. Null where that is the pipeline's value. */
export const testedBy = ({ value, when }: Watch): string | null => when ?? (value === undefined ? null : String(value));
