import { usableMemory } from '../base/resources.ts';

const MB = 1024 * 1024;
/** With less than 2 GiB, as in a small container, the sizes in memory shrink in proportion. */
const MEMORY_SHARE = Math.min(1, usableMemory() / (2048 * MB));

/** For each pipeline, unless `--history-cache` says otherwise. */
export const DEFAULT_CACHE_BYTES = 4064 * MB;

/** Sizes that change how fast an answer comes, and never the answer. */
export const SIZES = {
  /** A chunk is closed with the batch that brings it to this many rows. */
  chunkRows: 60_000,
  /** A round of reading that has this many rows is shared with a second thread. */
  sharedRows: 1_000_000,
  /** A chart keeps the extremes of each block of so many rows. */
  blockRows: 1024,
  /** For chunks that are not on disk; as much for the keys of chunks, and three times as much for answers. */
  memoryBytes: Math.floor(96 * MB * MEMORY_SHARE),
  /** A larger table of keys is begun anew for the next window. A million keys of 50 bytes fit. */
  keyTableBytes: Math.floor(96 * MB * MEMORY_SHARE),
  /** More distinct values than this are not merged into one list. */
  mergedValues: 200_000,
  /** How many values are sorted at a time for keys' percentiles. */
  sortedValues: Math.floor(16_000_000 * MEMORY_SHARE),
};
export type Sizes = typeof SIZES;

/** In a query that tells keys apart. */
export const MAX_KEYS = 2_000_000;
/** In a query that must put a file's rows in time order, which it does in memory. */
export const MAX_SORTED_READINGS = Math.floor(4_000_000 * MEMORY_SHARE);
export const MAX_PARTIAL_READINGS = 2_000_000;

/** For each pipeline. */
export const MAX_QUERIES = 64;
export const MAX_DOWNLOADS = 4;
export const STALLED_DOWNLOAD_MS = 60_000;
/** A thread that has had no query for this long ends, and gives its memory back. */
export const IDLE_THREAD_MS = 300_000;
