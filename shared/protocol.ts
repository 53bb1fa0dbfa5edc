import type { RejectReason } from './read.ts';
import type { Revision, RevisionChange } from './rule.ts';
import type { PipelineInfo, Status, StoredPipeline, Totals } from './status.ts';

/** Ties the browser's work to the clock instead of to Kafka's rate. */
export const FRAME_INTERVAL_MS = 100;
/** How far back live charts reach. */
export const LIVE_SPAN_MS = 60_000;
/** How many of its newest records are kept for each band, output and reason. */
export const NEWEST_COUNT = 12;
/** A tick with more readings than this holds a sample of them. */
export const MAX_TICK_POINTS = 32;
/** With more keys than this, lines would only hide each other. */
export const MAX_LINES = 12;
/** Longer texts and keys are cut for display. */
export const MAX_SHOWN_BYTES = 2048;
/** How many groups are kept apart in one interval, and how many more if pages have chosen them. */
export const MAX_LIVE_GROUPS = 12;

/** A group's name in summaries and on the socket, where both must stay small. */
export const liveGroupName = (group: string) => group.slice(0, 600);

export interface ShownRecord {
  partition: number;
  /** A Kafka offset, a byte of a file, or a generator's step. */
  offset: number;
  /** When it was committed, in epoch milliseconds. */
  at: number;
  revision: number;
  /** The original bytes as UTF-8. */
  text: string;
  /** The length of the original in bytes; above `MAX_SHOWN_BYTES`, `text` is only its start. */
  size: number;
}

export interface Reading extends ShownRecord {
  key: string;
  /** Left out where it is empty. */
  group?: string;
  /** The reading's own time in epoch milliseconds, if it has one. */
  time: number | null;
  /** Null in a pipeline that has no rule and reads no value. */
  value: number | null;
}

export interface Rejection extends ShownRecord {
  reason: RejectReason;
  /** More about the cause, such as what the process function threw. */
  detail?: string;
}

/** Covers every reading of one band in a tick. */
export interface Envelope {
  count: number;
  min: number;
  max: number;
  mean: number;
}

export type Point = [key: string, value: number, band: number];

/** What was committed in one interval, on arrival time. */
export interface Tick {
  at: number;
  /** By band, lowest first; null for a band that got nothing. */
  bands: (Envelope | null)[];
  /** For each output of the process function that got records: the readings that they were emitted for. */
  emitted?: Record<string, Envelope>;
  /** In source order for each partition. */
  points: Point[];
  /** Whether `points` is only a sample, which cannot be joined into lines. */
  sampled: boolean;
  catchingUp: boolean;
}

/** Where the threshold line steps on a live chart. */
export interface Step {
  at: number;
  revision: number;
  thresholds: number[];
}

/** Each list has its newest entry first. */
export interface Newest {
  /** By band, lowest first. */
  bands: Reading[][];
  /** The newest for each reason. */
  rejected: Rejection[];
  /** The records of shaped outputs, as they were written. */
  outputs: Record<string, string[]>;
}

/** The group that a page has chosen. Its `ticks` and `steps` are then those of that group. */
export interface LiveGroup {
  name: string;
  /** As `Newest.bands`. */
  newest: Reading[][];
  rate: Totals | null;
  /** Of the live span. It is less than `whole` only if over `MAX_LIVE_GROUPS` came at once, and `none` if as many are chosen. */
  known: 'whole' | 'since-chosen' | 'none';
}

export interface PipelineView {
  info: PipelineInfo;
  status: Status;
  /** The newest revision, requested until `status.inForce` reaches it; null until the rule log is read. */
  rule: Revision | null;
  newest: Newest;
  /** Oldest first; the first may lie before the live span. */
  steps: Step[];
  group?: LiveGroup;
}

/** Sent on each connect, after `watch`, and to a page that missed frames. */
export interface Snapshot extends PipelineView {
  number: number;
  /** The server's clock, in epoch milliseconds. */
  now: number;
  /** The live span, oldest first. */
  ticks: Tick[];
}

/** Follows the snapshot or frame numbered one less. Parts that it leaves out are unchanged; `ticks` are new ones. */
export interface Frame extends Partial<PipelineView> {
  pipeline: string;
  /** Stands for a `rule` with more than `MAX_LISTED_KEYS` keys. Its `keyChanges` are from the rule that was sent last. */
  ruleChange?: RevisionChange;
  number: number;
  now: number;
  ticks: Tick[];
}

export interface PipelineListing {
  name: string;
  state: Status['state'];
  /** Made in the page, and so can be stopped and removed there. */
  managed: boolean;
}

export interface Overview {
  pipelines: PipelineListing[];
  /** Those that were made in the page, running or not. */
  stored: StoredPipeline[];
  canEdit: boolean;
}

export interface ServerEvents {
  /** Sent on connect and whenever it changes. */
  overview(overview: Overview): void;
  snapshot(snapshot: Snapshot): void;
  frame(frame: Frame): void;
}

export interface ClientEvents {
  /** A page watches one pipeline, and may choose a group. At first it is `auth.pipeline`, or the first, and `auth.group`. */
  watch(pipeline: string, group?: string | null): void;
  /** A page that falls far behind is sent nothing more until it answers, and then a snapshot. */
  drawn(frameNumber: number): void;
}
