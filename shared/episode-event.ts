/** A partition that holds this many open episodes opens no more until one closes. */
export const MAX_OPEN_EPISODES = 100_000;

/** `recovered`: a reading left the band. The others close every open episode at a revision's cut-over. */
export type CloseReason = 'recovered' | 'watch_removed' | 'band_changed';

/** What the `where` of an output that takes episodes can name. */
export const EVENT_FIELDS = [
  'id',
  'event',
  'reason',
  'pipeline',
  'key',
  'band',
  'start',
  'durationMs',
  'extreme',
  'partition',
  'offset',
  'revision',
] satisfies (keyof EpisodeEvent)[];

/** What an output with `takes: episodes` gets. Times are the readings' own, in epoch milliseconds, or null. */
export interface EpisodeEvent {
  /** The same in both events of an episode, and after a restart. */
  id: string;
  /** `opened` is sent when the episode has lasted as long as the hold. */
  event: 'opened' | 'closed';
  reason?: CloseReason;
  pipeline: string;
  key: string;
  band: string;
  start: number | null;
  durationMs: number;
  /** The value furthest into the band so far. */
  extreme: number;
  partition: number;
  /** The position of the reading that caused the event, or of the cut-over. */
  offset: number;
  revision: number;
}
