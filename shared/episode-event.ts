import type { Severity, WatchKind } from './watch-kinds.ts';

export type CloseReason =
  /** A reading was back within the limit, or came at last. */
  | 'recovered'
  /** A reading left a middle band for a worse one. */
  | 'worsened'
  /** The closing reading would have kept it open under the limit before. */
  | 'rule_changed'
  /** These two close all of a watch's episodes at a revision's cut-over. */
  | 'watch_removed'
  | 'band_changed'
  /** Its key made room for others. */
  | 'forgotten'
  /** Its key has gone on in another partition. */
  | 'moved'
  /** Someone has said that its key is out of service. */
  | 'retired';

/** What events, alarms and the rows of a window all say of an episode. */
export interface EpisodeFacts {
  /** The same in both events of an episode, and after a restart. */
  id: string;
  /** Null for a rule's one watch, if it has no name. */
  watch: string | null;
  kind: WatchKind;
  severity: Severity;
  key: string;
  /** Null without `read.group`. */
  group: string | null;
  /** For the kind `band`: the one that `extreme` lies in. */
  band: string | null;
  /** The field or the expression that is tested. Null where that is the pipeline's value. */
  field: string | null;
  /** Of the newest reading that the watch judged. For `when` and `silent` it is the pipeline's value, if there is one. */
  value: number | null;
  /** What the value has passed. Null for `when`, `silent` and `stuck`. */
  limit: number | null;
  durationMs: number;
  /** The value furthest past the limit so far. Without a limit, it is `value`. */
  extreme: number | null;
  partition: number;
}

/** What an output with `takes: episodes` gets. */
export interface EpisodeEvent extends EpisodeFacts {
  /** `opened` is sent when the episode has lasted as long as the hold. */
  event: 'opened' | 'closed';
  reason?: CloseReason;
  pipeline: string;
  /** The readings' own time, in epoch milliseconds, or null. */
  start: number | null;
  /** The position of the reading that caused the event, or else the one that the partition had reached. */
  offset: number;
  revision: number;
  /** The key's chart around that time. Null where no page is served. */
  url: string | null;
}

/** What the `where` or the `shape` of an output that takes episodes can name. */
export const EVENT_FIELDS = [
  'id',
  'event',
  'reason',
  'pipeline',
  'watch',
  'kind',
  'severity',
  'key',
  'group',
  'band',
  'field',
  'value',
  'limit',
  'start',
  'durationMs',
  'extreme',
  'partition',
  'offset',
  'revision',
  'url',
] satisfies (keyof EpisodeEvent)[];

/** What a webhook's shape can name beside those: the message in three notations, and `trigger` or `resolve`. */
export const MESSAGE_FIELDS = ['text', 'markdown', 'plain', 'action', 'count'] as const;
