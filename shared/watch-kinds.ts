export const MAX_WATCHES = 32;

/** Each is the setting that gives a watch its kind. */
export const WATCH_KINDS = ['band', 'above', 'below', 'when', 'silent', 'stuck'] as const;
export type WatchKind = (typeof WATCH_KINDS)[number];

/** The kinds that each of these settings is for. */
export const KINDS_WITH: Record<'value' | 'deadband' | 'hold', WatchKind[]> = {
  value: ['above', 'below', 'stuck'],
  deadband: ['band', 'above', 'below'],
  hold: ['band', 'above', 'below', 'when'],
};

export const hasSetting = (kind: WatchKind, setting: keyof typeof KINDS_WITH) => KINDS_WITH[setting].includes(kind);

/** For watches and bands. */
export const SHORT_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u;
export const SHORT_NAME_ADVICE = 'Use up to 40 letters, digits, _ and -';

/** Worst first. */
export const SEVERITIES = ['critical', 'warning'] as const;
export type Severity = (typeof SEVERITIES)[number];
