// How committed events reach the notifier.

import { deflateSync, inflateSync } from 'node:zlib';
import type { EpisodeEvent } from '../../shared/episode-event.ts';

/** The notifier runs beside this partition's worker, and its state is committed with this partition. */
export const NOTIFIER_PARTITION = 0;

export interface OutboxEntry {
  event: EpisodeEvent;
  /** The outputs whose `where` it satisfies. A close that satisfies none still ends its alarm. */
  outputs: string[];
}

/** How far a partition's events have got. */
export interface EventCounts {
  total: number;
  /** By output. */
  taken: Record<string, number>;
}

/** A partition's newest events. The last has the number `total`. */
export interface Outbox extends EventCounts {
  entries: OutboxEntry[];
}

export const noOutbox = (): Outbox => ({ total: 0, taken: {}, entries: [] });

/** Events are much alike, and shrink to a tenth. */
export const packJson = (value: object): Uint8Array => deflateSync(JSON.stringify(value), { level: 1 });

export const unpackJson = <Value>(bytes: Uint8Array): Value => JSON.parse(inflateSync(bytes).toString());
