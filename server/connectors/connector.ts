// What a kind of source or sink must offer. Each loads its heavy parts only when it is opened.

import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { SourceKind } from '../../shared/status.ts';
import type { KafkaTransaction } from '../kafka/producer.ts';
import type { Batch } from '../model/batch.ts';
import type { Plan, SinkTraits, SourceTraits } from '../model/plan.ts';
import type { Sink } from '../model/sink.ts';
import type { Cursor, Reader, Source } from '../model/source.ts';
import type { Assignment } from '../model/store.ts';

export interface OpenSource {
  source: Source;
  reader: Reader;
}

/** The first messages to detect from, with no rows. A source of text gives its top, up to so many bytes. */
export type Sampler = (bytes: number) => Promise<Batch>;

interface Connector<Settings> {
  /** For the page, so without folders or secrets. */
  nameOf(settings: Settings): string;
  /** The settings that are paths, and so start at the pipeline file's folder. */
  paths?: string[];
}

export interface SourceConnector<Settings> extends Connector<Settings> {
  shown: SourceKind;
  traits(settings: Settings, pipeline: PipelineConfig): SourceTraits;
  /** `reader` stands in for the one that `read` describes, in a source that `detectsLate`. */
  open(settings: Settings, plan: Plan, read: ReadSettings, reader?: Reader): Promise<OpenSource>;
  /** Left out where the traits say how it is read. With a cursor, it should be of what came before that. */
  sample?(settings: Settings, plan: Plan, bytes: number, cursor?: Cursor): Promise<Batch>;
  /** For a source that can be edited: calls `saved` once, after the next edit. */
  onNextSave?(settings: Settings, saved: () => void, signal: AbortSignal): void;
}

export interface SinkConnector<Settings> extends Connector<Settings> {
  traits: SinkTraits;
  /** Where a pipeline with such a sink keeps rejected records, unless it says so itself. */
  forRejected?(pipeline: PipelineConfig): Settings;
  /**
   * Opens the plan's sinks of this kind. The worker commits once before the first write, and until then they must
   * change nothing that exists. Left out for a receiver, which the notifier sends to.
   */
  open?(plan: Plan, assignment: Assignment<KafkaTransaction>): AsyncIterable<Sink>;
}
