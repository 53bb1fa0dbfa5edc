import { z } from 'zod';
import type { Reading, Rejection } from './protocol.ts';
import { draftSchema } from './rule.ts';
import type { Episode, Status, Totals } from './status.ts';

/** Which readings a query is about. Give one of `last`, `spanMs` or both, `from` with `to`, `all`, `live`, `positions`, or `revision`. */
export const windowSchema = z.strictObject({
  last: z.int().positive().optional().describe('The newest readings, shared among partitions'),
  spanMs: z.number().positive().optional().describe("Up to the newest reading, on the readings' own time"),
  from: z.number().optional().describe('Epoch milliseconds, or a row number where the readings carry no time'),
  to: z.number().optional().describe('As from'),
  all: z.boolean().optional(),
  live: z.boolean().optional().describe('Routed in the last minute: at most the newest 100,000'),
  positions: z.array(z.int().min(0)).optional().describe('From a status: the readings that its totals count'),
  revision: z.int().min(1).optional().describe('The readings that this revision has judged'),
  only: z.array(z.string()).max(100).optional().describe('Keep only these keys'),
  group: z.string().optional().describe('Keep only the readings of this group'),
  pin: z
    .string()
    .optional()
    .describe('From an earlier reply: ask about the same readings, if the source still has them'),
  partial: z.boolean().optional().describe('Answer at once, from the newest part of what has been read so far'),
  ticket: z.string().max(40).optional().describe('Any unique text, under which progress can be asked for'),
});
export type WindowSpec = z.infer<typeof windowSchema>;

export interface Coverage {
  pin: string;
  readings: number;
  /** The first and last sound time, in epoch milliseconds; null when there are no readings. */
  from: number | null;
  to: number | null;
  /** Set where the source has lost readings that were asked for. */
  cutShort: 'source' | null;
  /** Only if `partial` was asked for: more remains to be read, so the answer may be about too few readings. */
  partial: boolean;
  /** False when the readings carry no time. Row numbers, from 1, then stand in for all times. */
  timed: boolean;
  /** Only with `previous()`: the readings that had none before them in the source, and so stood in for it. */
  firsts?: number;
  /** The readings that were routed before the read settings last changed, if any. All are shown as the present ones read them. */
  underFormerSettings?: number;
  /** The readings, if any, whose previous one may be a line of a rotated file that windows no longer follow. */
  uncertainPrevious?: number;
}

/** `GET progress/TICKET`. This and all below are under `/api/pipelines/NAME/`. */
export interface WindowProgress {
  readings: number;
  /** From 0 to 1, where it can be known. */
  share: number | null;
  /** Set once `suggest` has read its window. `share` is then that of the search. */
  searching?: true;
}

export interface EpisodeCount {
  count: number;
  longestMs: number;
}

export interface EpisodeCounts extends EpisodeCount {
  /** By the name of the watch, or under `''` if it has none. `keys` counts those with such an episode. */
  byWatch: Record<string, EpisodeCount & { keys: number }>;
}

export const draftQuerySchema = windowSchema.extend(draftSchema.shape);

/** `POST preview` */
export const previewSchema = draftQuerySchema.extend({
  countsOnly: z.boolean().optional().describe("Leave out the draft's episodes, which take most of the time"),
});
export interface Preview extends Totals {
  /** Readings that the draft sends to another band than the current rule does, or than the window's `revision` did. */
  changed: number;
  /** Null with `countsOnly`. */
  episodes: EpisodeCount | null;
  byWatch: EpisodeCounts['byWatch'] | null;
  /** The records that each output would take. Left out are those of the process function, and with `countsOnly` events. */
  outputs: Record<string, number>;
  /** Readings in a band that no output would take. Only in a pipeline with a `where` and no process function. */
  noOutput?: number;
  /** The same under the current rule, or under the window's `revision`. */
  current: Pick<Preview, 'bands' | 'outputs' | 'noOutput'> & {
    episodes: EpisodeCount;
    byWatch: EpisodeCounts['byWatch'];
  };
  covered: Coverage;
}

/** `POST moved-keys`: the keys with the most readings that a draft sends to another band. */
export const movedKeysSchema = draftQuerySchema.extend({ take: z.int().min(1).max(500).default(5) });
export interface MovedKeys {
  /** Most first. */
  rows: { key: string; changed: number }[];
  /** All keys with such a reading. */
  total: number;
  covered: Coverage;
}

/** `POST groups`. Readings without the field are in the group `''`. */
export interface GroupList {
  /** By name. Beyond `MAX_GROUPS`, the largest are kept. */
  rows: { group: string; count: number }[];
  total: number;
  covered: Coverage;
}

/** `POST totals`: by the band that the readings were sent to. */
export interface WindowTotals extends Totals {
  covered: Coverage;
}

/** `POST distribution` */
export interface Distribution {
  /** Equal bins from `from` to `to`. Outliers are left out of them and counted in `below` and `above`. */
  histogram: { from: number; to: number; counts: number[]; below: number; above: number } | null;
  /** The value at each tenth of a percent, from the least (0) to the greatest (1000); empty without readings. */
  percentiles: number[];
  covered: Coverage;
}

/** `POST key-thresholds`: each key's own percentile, as a `keys` map for the threshold at `index`. */
export const keyThresholdsSchema = windowSchema.extend({
  percentile: z.number().min(0).max(100),
  index: z.int().min(0).default(0),
});
export interface KeyThresholds {
  keys: NonNullable<z.infer<typeof draftSchema>['keys']>;
  /** Keys that were left out, because their percentile would pass a neighbouring threshold. */
  skipped: number;
  covered: Coverage;
}

/** `POST chart` */
export const chartSchema = windowSchema.extend({ columns: z.int().min(10).max(4000).default(600) });
export interface Series {
  /** Null when there are too many keys to draw, and the series is the least and greatest value of all of them. */
  key: string | null;
  /** The band that the readings were sent to. */
  band: number;
  /** Unbroken runs of `[time, value, time, value, ...]` in time order. A gap or another band ends a run. */
  runs: number[][];
}
export interface Chart {
  series: Series[];
  /** The thresholds that judged the readings from `at` on, on their own time. */
  steps: { at: number; revision: number; thresholds: number[] }[];
  /** By the band that they were sent to. */
  totals: Totals;
  /** By band, newest first. */
  newest: Reading[][];
  covered: Coverage;
}

/** `POST keys` */
export const keysQuerySchema = windowSchema.extend({
  search: z.string().max(200).default(''),
  sort: z.enum(['key', 'count', 'last', 'min', 'mean', 'max', 'share', 'lastSeen']).default('key'),
  /** The band whose share is sorted by. */
  band: z.int().min(0).default(0),
  descending: z.boolean().default(false),
  skip: z.int().min(0).default(0),
  take: z.int().min(1).max(500).default(50),
});
export interface KeyRow {
  key: string;
  /** Only with `read.group`: that of its last reading. */
  group?: string;
  count: number;
  last: number;
  min: number;
  mean: number;
  max: number;
  /** Readings sent to each band, lowest first. */
  bands: number[];
  lastSeen: number;
  /** Silent for much longer than is usual for this key. */
  quiet: boolean;
}
export interface KeyPage {
  rows: KeyRow[];
  /** Keys that match the search. */
  matching: number;
  total: number;
  quiet: number;
  covered: Coverage;
}

/** `POST episodes`, under the draft if one is given. */
export const episodesQuerySchema = draftQuerySchema.extend({ take: z.int().min(1).max(5000).default(500) });
export interface EpisodeRow extends Episode {
  /** `start` plus the duration; where the readings carry no time, the row of the closing one. */
  end: number;
  /** It had not closed at the end of a range that the source goes on after. It is then not `open`. */
  goesOn: boolean;
  /** Where its alarm was closed by retiring its key: when that was, on the readings' clock. */
  retiredAt?: number;
}
export interface EpisodePage extends EpisodeCounts {
  /** Newest first. Beyond `take`, the longest are kept. */
  rows: EpisodeRow[];
  /** Some key's readings lie in several partitions, which live tracking cannot join. */
  keysSpread: boolean;
  /** Readings that were passed over for their odd time. */
  oddTimes: number;
  /** The revision that the draft, if there is one, was laid over. */
  revision: number;
  covered: Coverage;
}

/** `POST rejected` */
export const rejectedQuerySchema = windowSchema.extend({
  skip: z.int().min(0).default(0),
  take: z.int().min(1).max(500).default(50),
});
export interface RejectedRow extends Omit<Rejection, 'at'> {
  /** From 1. Null unless the source is a file. */
  line: number | null;
}
export interface RejectedPage {
  /** Newest first. */
  rows: RejectedRow[];
  total: number;
  reasons: Status['reasons'];
  covered: Coverage;
}

/** `POST readings.csv`. `POST episodes.csv` and `differences.csv` take `draftQuerySchema`. All also answer `GET` with `?body=JSON`. */
export const readingsQuerySchema = windowSchema.extend({ band: z.string() });
