import type { z } from 'zod';
import { tilesSchema, trendsSchema } from '../../../shared/alarm-queries.ts';
import type { AlarmState } from '../../../shared/alarm-state.ts';
import { densitySchema, keysAtSchema } from '../../../shared/fleet.ts';
import { scoreSchema, suggestSchema } from '../../../shared/tuning.ts';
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
  type WindowSpec,
  windowSchema,
} from '../../../shared/window.ts';
import type { Correction } from '../../model/correction.ts';
import type { Retirement } from '../../state/annotations.ts';
import type { SelectionQuery } from '../corrections/select.ts';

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
  score: scoreSchema,
  suggest: suggestSchema,
  rejected: rejectedQuerySchema,
  episodes: episodesQuerySchema,
  'episodes.csv': draftQuerySchema,
  'readings.csv': readingsQuerySchema,
  'differences.csv': draftQuerySchema,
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
  [Kind in QueryKind]: {
    kind: Kind;
    body: z.infer<(typeof QUERY_SCHEMAS)[Kind]>;
    present?: Present;
    /** By key, for `tiles` and `episodes`. */
    retired?: Map<string, Retirement>;
  };
}[QueryKind];

/** Work for the window thread that no address leads to. It is answered with one JSON value. */
export type Task =
  | { kind: 'past'; body: WindowSpec & { watches: string[] } }
  | { kind: 'selection'; body: SelectionQuery }
  | { kind: 'correction'; body: Correction };

/** Of a task, or of a query that is no download. */
export async function parseReply<Reply>(parts: AsyncIterable<string>): Promise<Reply> {
  let json = '';
  for await (const part of parts) json += part;
  return JSON.parse(json);
}

export const isDownload = (kind: (Query | Task)['kind']) => kind.endsWith('.csv');
