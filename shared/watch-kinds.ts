export const MAX_WATCHES = 32;

/** Each is the setting that gives a watch its kind. */
export const WATCH_KINDS = ['band', 'above', 'below', 'when', 'silent', 'stuck'] as const;

export type WatchKind = (typeof WATCH_KINDS)[number];

/** Worst first. */
export const SEVERITIES = ['critical', 'warning'] as const;

export type Severity = (typeof SEVERITIES)[number];
