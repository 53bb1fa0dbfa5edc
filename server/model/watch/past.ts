// Episodes that began before their watch did. A window finds them, and a worker takes them up.

import type { EpisodeTable } from './table.ts';

/** The columns of an episode that mean the same in a window and in a worker. */
export const PAST_COLUMNS = [
  'start',
  'durationMs',
  'skippedMs',
  'position',
  'part',
  'value',
  'extreme',
  'band',
  'limit',
  'low',
  'high',
  'heardAt',
  'counts',
] as const satisfies (keyof EpisodeTable)[];

/** One that is open at the end of a window, whether it counts or not. */
export interface PastEpisode {
  /** Its bytes, in base64, since they need not be text. */
  key: string;
  group: string | null;
  /** The time of the key's newest reading. */
  lastSeen: number;
  /** Beside `PAST_COLUMNS`, as text, since JSON has no NaN and no infinity. */
  numbers: string[];
}

/** What one watch has open in one partition. */
export interface PartitionPast {
  watch: string;
  partition: number;
  /** For `silent`: the partition's clock at the end. */
  clock: number | null;
  episodes: PastEpisode[];
}

export interface Past {
  /** That of the rule under which they were found. */
  revision: number;
  found: PartitionPast[];
}

export interface PastReply extends Past {
  /** How many were looked at. */
  readings: number;
}
