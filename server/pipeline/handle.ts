import type { DemoAction, RuleChange } from '../../shared/api.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { PipelineView, Tick } from '../../shared/protocol.ts';
import type { ReadSettings } from '../../shared/read.ts';
import type { Cutover, Revision } from '../../shared/rule.ts';
import type { Status } from '../../shared/status.ts';
import type { Revisions } from '../core/revisions.ts';

export interface RunOptions {
  /** The folder for rule logs and checkpoints. */
  state: string;
  /** Given where the user has chosen to run it under another name, as a pipeline of its own. */
  name?: string;
  /** Keep positions and rule although the pipeline has changed. */
  resume?: boolean;
  /** Forget positions and rule. */
  reset?: boolean;
  /** Ask, with `name_saved`, before going on from anything that is saved under the name. */
  mustBeNew?: boolean;
  /** A replay that is only watched goes on where it was stopped, instead of beginning again. */
  keepsPosition?: boolean;
}

/** All that is needed to read a pipeline's past again, in any thread. */
export interface History {
  config: PipelineConfig;
  /** The settings that were given, with those that were detected; undefined while there is nothing to detect from. */
  read: ReadSettings | undefined;
  revisions: Revisions;
  /** By revision. */
  cutovers: Map<number, Cutover[]>;
  /** How far each partition is committed. A window over an endless generator or a replayed file ends there. */
  cursors: { partition: number; position: number; mark: string }[];
}

/** A pipeline as the main thread sees it. */
export interface Pipeline {
  readonly config: PipelineConfig;
  /** Resolves when a finite source is done or the pipeline is stopped, and rejects when it fails for good. */
  readonly done: Promise<void>;
  status(): Status;
  /** Each part but `status` is the same object for as long as it is unchanged. */
  view(): PipelineView;
  /** The ticks of the live span that were closed after `at`, oldest first. */
  ticksAfter(at: number): Tick[];
  history(): History;
  /** Fails with a `conflict` if `basedOn` is stale. */
  changeRule(change: RuleChange): Promise<Revision>;
  /** The revision that a change made. Any write of it that is still on its way is made void. */
  settleChange(id: string): Promise<number | null>;
  /** Fails unless `info.demo` is there. */
  steer(action: DemoAction): void;
  /** Commits and leaves. */
  stop(): Promise<void>;
}
