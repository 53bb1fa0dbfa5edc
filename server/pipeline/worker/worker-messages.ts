import type { DemoAction } from '../../../shared/api.ts';
import type { PipelineConfig } from '../../../shared/pipeline.ts';
import type { Revision } from '../../../shared/rule.ts';
import type { WebhookStatus } from '../../../shared/status.ts';
import type { Failure } from '../../core/errors.ts';
import type { Packed } from '../../core/packed-keys.ts';
import type { Summary } from '../../core/summary.ts';
import type { Detection } from '../../formats/detect.ts';
import type { Job } from '../../state/rule-log.ts';

/** A worker that has not said `alive` for a few of these is stuck. */
export const ALIVE_INTERVAL_MS = 2000;

export interface WorkerPlan {
  name: string;
  config: PipelineConfig;
  job: Job;
  /** Where commits go, unless that is Kafka or memory. */
  checkpointFile: string | undefined;
  revision: Packed<Revision>;
  detection: Detection | undefined;
  /** Whether the user has asked to go on although something has changed. */
  resume: boolean;
}

export type ToWorker =
  | { type: 'revision'; revision: Packed<Revision> }
  | { type: 'detection'; detection: Detection | undefined; failure?: Failure }
  | { type: 'steer'; action: DemoAction }
  | { type: 'stop' };

export type FromWorker =
  | { type: 'summary'; summary: Summary }
  | { type: 'webhooks'; webhooks: WebhookStatus[] }
  /** Asks for a `detection`. */
  | { type: 'detect' }
  | { type: 'alive' }
  | { type: 'retrying'; failure: Failure }
  /** The first commit of a claim has been made. */
  | { type: 'working' }
  /** The last message: with a failure that no retry can mend, or after `stop`. */
  | { type: 'ended'; failure?: Failure };
