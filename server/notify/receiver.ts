import { randomUUID } from 'node:crypto';
import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { Item, Row } from './pending.ts';
import type { Target } from './post.ts';
import { type Labels, pipelineUrlOf } from './wording.ts';

/** What a kind of receiver takes. Each method gives the body of one request. */
export interface Receiver {
  kind: 'webhook' | 'alertmanager';
  target: Target;
  /** How many events go into one request that is no digest. */
  batchSize: number;
  /** The pause after such a request. */
  pauseMs: number;
  /** Whether it gets each close, whatever the output's `where` says. */
  takesAllCloses?: boolean;
  message(items: Item[], labels: Labels): string;
  /** Left out where each alarm needs a message of its own. */
  digest?(items: Item[], unlisted: number, labels: Labels): string;
  /** Only where alarms expire unless they are repeated. */
  repeat?(rows: Row[], labels: Labels): string;
  /** The requests of a test, in order. */
  test(labels: Labels): string[];
}

/** The fields that events saved in format 1 lack. */
export const DEFAULT_FACTS = {
  watch: null,
  kind: 'band',
  severity: 'warning',
  group: null,
  field: null,
  value: null,
  limit: null,
  url: null,
} as const;

/** Fills every field that a shape can name. */
export const testEvent = (labels: Labels): EpisodeEvent => ({
  id: `${labels.pipeline}:test:${randomUUID()}`,
  event: 'opened',
  pipeline: labels.pipeline,
  ...DEFAULT_FACTS,
  watch: 'test',
  kind: 'above',
  key: 'test',
  band: null,
  value: 1,
  limit: 0,
  start: Date.now(),
  durationMs: 0,
  extreme: 1,
  partition: 0,
  offset: 0,
  revision: 0,
  url: pipelineUrlOf(labels),
});
