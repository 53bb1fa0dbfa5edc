import type { z } from 'zod';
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
  keys: keysQuerySchema,
  rejected: rejectedQuerySchema,
  episodes: episodesQuerySchema,
  'episodes.csv': draftQuerySchema,
  'readings.csv': readingsQuerySchema,
};
export type QueryKind = keyof typeof QUERY_SCHEMAS;
export type Query = { [Kind in QueryKind]: { kind: Kind; body: z.infer<(typeof QUERY_SCHEMAS)[Kind]> } }[QueryKind];

export const isDownload = (kind: QueryKind) => kind.endsWith('.csv');
