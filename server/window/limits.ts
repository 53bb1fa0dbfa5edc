const MB = 1024 * 1024;

/** A window that would hold more than this is cut short at its old end. */
export const MAX_WINDOW_BYTES = 256 * MB;
/** Beside the largest window, the cache has this share of room for reading ahead. */
export const READ_AHEAD_SHARE = 0.25;

/** Windows that can be asked about again by their pin. The newest is kept whatever its size. */
export const MAX_PINS = 64;
export const MAX_PINNED_READINGS = 3_000_000;

/** A source up to this size is searched whole for a time range, so its times may be in any order. */
export const SEARCHED_WHOLE_READINGS = 1_000_000;

/** For each pipeline. */
export const MAX_QUERIES = 64;
export const MAX_DOWNLOADS = 4;
export const STALLED_DOWNLOAD_MS = 60_000;
/** A thread that has had no query for this long ends, and gives its memory back. */
export const IDLE_THREAD_MS = 300_000;
