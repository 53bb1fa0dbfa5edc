import { ownValue } from '../../shared/own-value.ts';
import {
  type Envelope,
  MAX_SHOWN_BYTES,
  MAX_TICK_POINTS,
  NEWEST_COUNT,
  type Newest,
  type Reading,
  type Rejection,
  type ShownRecord,
  type Tick,
} from '../../shared/protocol.ts';
import type { OpenEpisodes, WebhookStatus } from '../../shared/status.ts';
import type { Batch } from './batch.ts';
import type { Progress } from './checkpoint.ts';
import type { Outbox } from './outbox.ts';

/** What a worker saw in one interval. Its size does not depend on the rate. */
export interface IntervalStats extends Pick<Tick, 'at' | 'bands' | 'emitted' | 'points' | 'sampled'> {
  rejected: number;
  newest: Newest;
  /** By partition: the position of its first row. Not in a group's. */
  starts?: Record<number, number>;
  /** Only with `read.group`, and only if there were readings. */
  byGroup?: GroupStats;
}

export interface GroupStats {
  groups: [name: string, stats: IntervalStats][];
  /** There were too many, so these are only the groups that pages have chosen. */
  isLimited: boolean;
}

export interface PartitionEpisodes extends OpenEpisodes {
  /** How many keys it tracks. */
  keys: number;
  /** See `WatchedPartition`. */
  hasGrown: boolean;
  isUnsettled: boolean;
  /** The watches that wait to be told what began before them. */
  lackingPast?: string[];
}

/** What one worker committed in one interval. Checkpoints carry running totals, so a lost summary loses no count. */
export interface Summary extends IntervalStats, Pick<Progress, 'checkpoints' | 'cutovers'> {
  /** Intervals that are shown before this one; see `Batch.shownAt`. */
  earlier?: IntervalStats[];
  /** All workers of the pipeline, as this one knows them. */
  members: string[];
  episodes: Record<number, PartitionEpisodes>;
  /** Only where an output has a receiver: for each checkpoint, the events that were committed with it. */
  outboxes?: Record<number, Outbox>;
  /** All of it, where it has changed or the assignment is new. It stays in the instance. */
  carried?: Progress['carried'];
  /** Added by the instance that sends. */
  receivers?: WebhookStatus[];
}

export const noNewest = (bandCount: number): Newest => ({
  bands: Array.from({ length: bandCount }, () => []),
  rejected: [],
  outputs: {},
});

export const isEmpty = ({ bands, rejected, outputs }: Newest): boolean =>
  rejected.length === 0 && bands.every((band) => band.length === 0) && Object.keys(outputs).length === 0;

const newestOf = <Item>(newer: Item[], older: Item[], count = NEWEST_COUNT) =>
  newer.length === 0 ? older : [...newer, ...older].slice(0, count);

function newestOfEachReason(rejections: Rejection[]): Rejection[] {
  const counts = new Map<string, number>();
  return rejections.filter(
    ({ reason }) => counts.set(reason, (counts.get(reason) ?? 0) + 1).get(reason)! <= NEWEST_COUNT,
  );
}

export function mergeNewest(newer: Newest, older: Newest, perBand = NEWEST_COUNT): Newest {
  const outputs = { ...older.outputs };
  for (const [name, texts] of Object.entries(newer.outputs)) {
    outputs[name] = newestOf(texts, Object.hasOwn(outputs, name) ? outputs[name]! : []);
  }
  return {
    bands: newer.bands.map((readings, band) => newestOf(readings, older.bands[band] ?? [], perBand)),
    rejected: newer.rejected.length === 0 ? older.rejected : newestOfEachReason([...newer.rejected, ...older.rejected]),
    outputs,
  };
}

function mergeEnvelopes(a: Envelope | null, b: Envelope | null): Envelope | null {
  if (!a || !b) return a ?? b;
  const count = a.count + b.count;
  const mean = a.mean * (a.count / count) + b.mean * (b.count / count);
  return { count, mean, min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) };
}

export function mergeEmitted(earlier: Tick['emitted'], later: Tick['emitted']): Tick['emitted'] {
  if (!earlier || !later) return earlier ?? later;
  const merged = { ...earlier };
  for (const [name, envelope] of Object.entries(later))
    merged[name] = mergeEnvelopes(ownValue(earlier, name) ?? null, envelope)!;
  return merged;
}

export function mergeTicks(earlier: Tick, later: Tick): Tick {
  const points = [...earlier.points, ...later.points];
  const step = Math.max(1, points.length / MAX_TICK_POINTS);
  return {
    at: later.at,
    bands: earlier.bands.map((envelope, band) => mergeEnvelopes(envelope, later.bands[band]!)),
    emitted: mergeEmitted(earlier.emitted, later.emitted),
    points:
      step === 1 ? points : Array.from({ length: MAX_TICK_POINTS }, (_, index) => points[Math.floor(index * step)]!),
    sampled: earlier.sampled || later.sampled || step > 1,
    catchingUp: earlier.catchingUp || later.catchingUp,
  };
}

/** A range of a batch as text, cut to what a page shows. */
export const shownText = ({ data }: Batch, start: number, end: number): string =>
  start < 0 ? '' : data.bytes.toString('utf8', start, Math.min(end, start + MAX_SHOWN_BYTES));

export const shownKey = (batch: Batch, row: number): string =>
  shownText(batch, batch.keyStart[row]!, batch.keyEnd[row]!);

function shownRecord(batch: Batch, row: number, revision: number, at: number): ShownRecord {
  const [start, end] = [batch.start[row]!, batch.end[row]!];
  const size = start < 0 ? 0 : end - start;
  return {
    partition: batch.partition,
    offset: batch.positionOf(row),
    at,
    revision,
    text: shownText(batch, start, end),
    size,
  };
}

export function shownReading(batch: Batch, row: number, revision: number, at: number): Reading {
  const time = batch.timeOf(row);
  const facts = { key: shownKey(batch, row), time: Number.isNaN(time) ? null : time, value: batch.value[row]! };
  const group = shownText(batch, batch.groupStart[row]!, batch.groupEnd[row]!);
  return Object.assign(shownRecord(batch, row, revision, at), facts, group ? { group } : undefined);
}

export function shownRejection(batch: Batch, row: number, revision: number, at: number): Rejection {
  const cause = { reason: batch.reasonOf(row), detail: batch.details.get(row)?.slice(0, MAX_SHOWN_BYTES) };
  return Object.assign(shownRecord(batch, row, revision, at), cause);
}
