import type { z } from 'zod';
import type { AlarmState } from '../../../shared/alarm-state.ts';
import { tilesSchema, trendsSchema } from '../../../shared/board.ts';
import { densitySchema, keysAtSchema } from '../../../shared/fleet.ts';
import {
  chartSchema,
  draftQuerySchema,
  episodesQuerySchema,
  keysQuerySchema,
  keyThresholdsSchema,
  movedKeysSchema,
  previewSchema,
  readingsQuerySchema,
  rejectedQuerySchema,
  windowSchema,
} from '../../../shared/window.ts';

/** By the last part of their address. */
export const QUERY_SCHEMAS = {
  preview: previewSchema,
  'moved-keys': movedKeysSchema,
  totals: windowSchema,
  groups: windowSchema,
  distribution: windowSchema,
  'key-thresholds': keyThresholdsSchema,
  chart: chartSchema,
  density: densitySchema,
  'keys-at': keysAtSchema,
  pace: windowSchema,
  keys: keysQuerySchema,
  tiles: tilesSchema,
  trends: trendsSchema,
  rejected: rejectedQuerySchema,
  episodes: episodesQuerySchema,
  'episodes.csv': draftQuerySchema,
  'readings.csv': readingsQuerySchema,
};
export type QueryKind = keyof typeof QUERY_SCHEMAS;

/** What only the main thread knows, and `tiles` needs. */
export interface Present {
  /** Of each open alarm, as columns, which are quicker to pass between threads. */
  alarms: { keys: string[]; groups: (string | null)[]; states: AlarmState[] };
  /** How long the source has had nothing new. */
  idleMs: number;
}

export type Query = {
  [Kind in QueryKind]: { kind: Kind; body: z.infer<(typeof QUERY_SCHEMAS)[Kind]>; present?: Present };
}[QueryKind];

export const isDownload = (kind: QueryKind) => kind.endsWith('.csv');
