import type { DemoInfo } from './demo.ts';
import type { EpisodeFacts } from './episode-event.ts';
import type { RejectReason } from './read.ts';

/** What the page needs to know of a kind of source. */
export interface SourceKind {
  label: string;
  /** What a record's position is called. */
  position: string;
  /** Whether partitions, workers and lag are shown. */
  isPartitioned?: boolean;
  /** Its readings are made up, so no real consumer depends on the rule. */
  isSynthetic?: boolean;
}

export interface SourceInfo extends SourceKind {
  /** As in a pipeline file, such as `kafka`. */
  kind: string;
  /** The topic, the file's base name or the generator. */
  name: string;
  /** A file read whole and at full speed, whose page opens on the readings' own time. */
  wholeFile: boolean;
}

/** What a pipeline is. Holds no secret and no folder of the server. */
export interface PipelineInfo {
  name: string;
  source: SourceInfo;
  /** Labels for the fields in use; null until they are detected, or where there is none. */
  read: { format: string | null; key: string | null; time: string | null; value: string | null; unit: string };
  /** The label of `read.group`, if it is set. */
  group?: string;
  /** `read.compute` and `read.late`, if they are set. */
  compute?: Record<string, string>;
  late?: string;
  /** `read.zone`, in which times without an offset are read. Null if it is not set, and then they are read in UTC. */
  zone: string | null;
  outputs: OutputInfo[];
  hasProcessFunction: boolean;
  /** Set where only the pipeline's file can change the rule. */
  locked?: true;
  /** Only where the source can be steered. */
  demo?: DemoInfo;
}

export interface OutputInfo {
  name: string;
  main: boolean;
  /** Band names, `rejected` or `episodes`. Empty when the process function feeds the output. */
  takes: string[];
  /** The condition that they must satisfy. */
  where?: string;
  /** Whether its records differ from the source's. */
  shaped: boolean;
  sinks: { kind: string; name: string }[];
}

export const PIPELINE_STATES = ['starting', 'catching-up', 'running', 'retrying', 'finished', 'failed'] as const;
export type PipelineState = (typeof PIPELINE_STATES)[number];

export const WARNING_CODES = ['bad_clocks', 'open_transaction', 'rejecting', 'settings_mismatch', 'throttled'] as const;

export interface Problem {
  /** Such as `broker_unreachable` or `topic_missing`. */
  code: string;
  /** Says what is wrong and, unless there are `choices`, what to do. */
  message: string;
  choices?: Choices;
}

/** Where a pipeline stops to ask: the ways to start it that are open, each with what it would do. */
export type Choices = Partial<Record<'name' | 'resume' | 'reset', string>>;

export interface StoredPipeline {
  name: string;
  /** Tells it from earlier and later pipelines of its name. Empty if its folder holds none. */
  id: string;
  state: PipelineState | 'stopped';
  /** Why it is not running as it should. */
  problem: string | null;
  /** Where it has stopped to ask: the ways to start it. */
  choices?: Choices;
}

/** Always: in = all bands + rejected. */
export interface Totals {
  in: number;
  bands: Record<string, number>;
  rejected: number;
}

export interface Episode extends EpisodeFacts {
  /** Epoch milliseconds, on the readings' own time. */
  start: number;
  open: boolean;
}

export interface OpenEpisodes {
  /** Open episodes that have lasted long enough to count, which are the alarms. */
  count: number;
  /** The same by the name of the watch, or under `''` if it has none. */
  byWatch: Record<string, number>;
  /** At most 50: the critical ones first, and then the longest. */
  longest: Episode[];
  /** Differs whenever the set of alarms does. */
  digest: number;
  /** How many keys have had to make room for others. */
  forgotten: number;
  /** Whether any has. */
  limitReached: boolean;
}

export interface AlarmCounts {
  /** Set while history is being read for alarms that began before their watch. */
  lookingBack?: true;
  open: number;
  /** Neither acknowledged nor muted. */
  needAttention: number;
  /** The critical ones among those. */
  critical: number;
  /** Differs whenever the open alarms, their acknowledgements or the mutes do, apart from values and durations. */
  version: string;
}

/** A jump in the source: by retention (`skipped`), by its replacement (`reset`), or by a reset of offsets (`moved`). */
export interface Gap {
  kind: 'skipped' | 'reset' | 'moved';
  partition: number;
  from: number;
  to: number;
  /** When it was noticed, in epoch milliseconds. */
  at: number;
}

/** Of a webhook or an Alertmanager. */
export interface WebhookStatus {
  output: string;
  kind: 'webhook' | 'alertmanager';
  waiting: number;
  /** Why the last attempt failed; null while the receiver answers. */
  failure: string | null;
}

export interface WorkerStatus {
  name: string;
  partitions: number[];
  lag: number | null;
}

/** How a pipeline is doing, over all its workers and instances. Counts only what was committed. */
export interface Status {
  state: PipelineState;
  /** Why the state is `retrying` or `failed`. */
  problem: Problem | null;
  /** What is wrong although the pipeline runs, with one of `WARNING_CODES`. */
  warnings: Problem[];
  /** False until what was committed is known. Until then the figures below are placeholders, and must not be shown. */
  counted: boolean;
  /** The lowest revision over all partitions; 0 before any has one. */
  inForce: number;
  totals: Totals;
  reasons: Partial<Record<RejectReason, number>>;
  /** Readings whose time field could not be read. */
  untimed: number;
  /** Records written, by output. */
  written: Record<string, number>;
  /** Readings in a band that reached no output. Only in a pipeline with a `where`. */
  noOutput?: number;
  /** Readings a second over the last few seconds; null until known. */
  rate: Totals | null;
  /** Offsets up to the last stable one; null without Kafka. */
  lag: number | null;
  /** The share of a finite source that is done, from 0 to 1. */
  progress: number | null;
  /** When the newest reading arrived, in epoch milliseconds. */
  lastReadingAt: number | null;
  partitions: number;
  /** By partition: how far the totals have counted. */
  positions: number[];
  /** Differs whenever the source may have other readings where it was read before, even if the totals come out the same. */
  sourceVersion: string;
  workers: WorkerStatus[];
  /** Null unless the rule has a `watch`. */
  episodes: OpenEpisodes | null;
  /** Null unless the rule has a `watch`, and until they are known. */
  alarms: AlarmCounts | null;
  /** Differs whenever the saved incidents do. */
  incidentsVersion: number;
  webhooks: WebhookStatus[];
  gaps: (Gap & { message: string })[];
}
