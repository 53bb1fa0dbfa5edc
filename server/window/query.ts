import type { z } from 'zod';
import {
  chartSchema,
  draftQuerySchema,
  episodesQuerySchema,
  keysQuerySchema,
  keyThresholdsSchema,
  previewSchema,
  readingsQuerySchema,
  type WindowProgress,
  windowSchema,
} from '../../shared/window.ts';
import type { Failure } from '../core/errors.ts';

/** By the last part of their address. */
export const QUERY_SCHEMAS = {
  preview: previewSchema,
  distribution: windowSchema,
  'key-thresholds': keyThresholdsSchema,
  chart: chartSchema,
  keys: keysQuerySchema,
  episodes: episodesQuerySchema,
  'episodes.csv': draftQuerySchema,
  'readings.csv': readingsQuerySchema,
};
export type QueryKind = keyof typeof QUERY_SCHEMAS;
export type Query = { [Kind in QueryKind]: { kind: Kind; body: z.infer<(typeof QUERY_SCHEMAS)[Kind]> } }[QueryKind];

export const isDownload = (kind: QueryKind) => kind.endsWith('.csv');

/** From the window thread. After a part that is not the last, it waits for any message before it sends another. */
export type Reply = { progress: WindowProgress } | { part: string; isLast: boolean } | { failure: Failure };
