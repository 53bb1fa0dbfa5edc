// The window queries of the Alarms view. Both are under `/api/pipelines/NAME/`.
import { z } from 'zod';
import type { AlarmState } from './alarm-state.ts';
import { draftSchema } from './rule.ts';
import { type Coverage, windowSchema } from './window.ts';

/** `POST tiles`: each key of a window, and each with an open alarm, by group and with its state now. */
export const tilesSchema = windowSchema.extend({
  quietMs: z.number().positive().optional().describe('A key is also quiet after this long, unless that is its pace'),
  take: z.int().min(1).max(5000).default(1200),
});

export type TileState = AlarmState | 'quiet' | 'unwatched' | 'fine';

export interface Tile {
  key: string;
  state: TileState;
  /** Null where the window has no reading of the key. */
  last: number | null;
  lastSeen: number | null;
}

export interface TileCounts {
  keys: number;
  fine: number;
  /** No alarm is open, but the key has been silent for much longer than is usual for it. */
  quiet: number;
  /** No watch covers the key's group. */
  unwatched: number;
}

export interface TileGroup extends TileCounts {
  /** Null without `read.group`. */
  group: string | null;
  /** By name. Beyond the group's share of `take`, the worst are kept. */
  tiles: Tile[];
}

export interface Tiles extends TileCounts {
  /** Largest first. Beyond 24, those with the worst keys are kept. */
  groups: TileGroup[];
  groupCount: number;
  /** The usual time between a key's readings, if that is known. */
  paceMs: number | null;
  /** Up to 1,000 keys whose clocks are behind the others', and by how much. Those with an alarm come first. */
  slowKeys: [key: string, ms: number][];
  covered: Coverage;
}

/** `POST trends`: what watches test, as a line for each of some keys. */
export const trendsSchema = windowSchema.extend({
  lines: z
    .array(
      z.strictObject({
        key: z.string().nullable().describe('Null for the least and greatest of all keys'),
        watch: z.string().nullable().describe("Null for a rule's one watch, if it has no name"),
        from: z.number().optional().describe("Where this line begins, if not at the window's first reading"),
        to: z.number().optional().describe('Where it ends, if not at the last'),
      }),
    )
    .min(1)
    .max(100),
  columns: z.int().min(10).max(600).default(40),
  watch: draftSchema.shape.watch.describe('The watches of a draft, in place of those of the rule'),
});
export type TrendLine = z.infer<typeof trendsSchema>['lines'][number];

export interface Trends {
  /** For each line, as `Series.runs`; none if there is no such watch. An expression is 1 where it is true, else 0. */
  lines: number[][][];
  covered: Coverage;
}
