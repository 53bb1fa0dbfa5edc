import { z } from 'zod';
import type { Reading } from './protocol.ts';
import { draftSchema } from './rule.ts';
import type { Episode, Totals } from './status.ts';

/** Which readings a query is about. Give one of `last`, `spanMs`, `from` with `to`, or `all`. */
export const windowSchema = z.strictObject({
  last: z.int().positive().optional().describe('The newest readings, shared among partitions'),
  spanMs: z.number().positive().optional().describe("Up to the newest reading, on the readings' own time"),
  from: z.number().optional().describe('Epoch milliseconds'),
  to: z.number().optional().describe('Epoch milliseconds'),
  all: z.boolean().optional(),
  only: z.array(z.string()).max(100).optional().describe('Keep only these keys'),
  pin: z.string().optional().describe('From an earlier reply: ask about the same readings, if they are still held'),
  ticket: z.string().max(40).optional().describe('Any unique text, under which progress can be asked for'),
});
export type WindowSpec = z.infer<typeof windowSchema>;

export interface Coverage {
  pin: string;
  readings: number;
  /** The readings' own times, in epoch milliseconds; null when there are none. */
  from: number | null;
  to: number | null;
  /** Why less is covered than was asked for: the memory cap, or a source that has lost its past. */
  cutShort: 'memory' | 'source' | null;
  /** False when the readings carry no time, and `from` and `to` only stand for their order. */
  timed: boolean;
}

/** `GET progress/TICKET`. This and all below are under `/api/pipelines/NAME/`. */
export interface WindowProgress {
  readings: number;
  /** From 0 to 1, where it can be known. */
  share: number | null;
}

export interface EpisodeCount {
  count: number;
  longestMs: number;
}

export const draftQuerySchema = windowSchema.extend(draftSchema.shape);

/** `POST preview` */
export const previewSchema = draftQuerySchema.extend({
  countsOnly: z.boolean().optional().describe("Leave out the draft's episodes, which take most of the time"),
});
export interface Preview extends Totals {
  /** Readings that the draft sends to another band than the current rule does. */
  changed: number;
  /** Null with `countsOnly`. */
  episodes: EpisodeCount | null;
  /** The same under the current rule. */
  current: { bands: Totals['bands']; episodes: EpisodeCount };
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
  /** `start` plus the duration; where the readings carry no time, the place of the closing one in their order. */
  end: number;
}
export interface EpisodePage extends EpisodeCount {
  /** Newest first. Beyond `take`, the longest are kept. */
  rows: EpisodeRow[];
  /** Some key's readings lie in several partitions, which live tracking cannot join. */
  keysSpread: boolean;
  covered: Coverage;
}

/** `POST readings.csv`. `POST episodes.csv` takes `draftQuerySchema`. */
export const readingsQuerySchema = windowSchema.extend({ band: z.string() });
