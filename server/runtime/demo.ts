import type { DemoAction } from '../../shared/api.ts';
import type { Crash, DemoInfo } from '../../shared/demo.ts';
import type { Status } from '../../shared/status.ts';
import type { Plan } from '../model/plan.ts';

/** What a demo needs of its pipeline. */
export interface Crashable {
  plan: Plan;
  status(): Status;
  crashWorker(outageMs: number): Promise<boolean>;
}

/** The controls of a program that feeds a pipeline's source. */
export interface Demo {
  /** The same object for as long as it is unchanged. */
  info: DemoInfo;
  steer(action: DemoAction): void;
  crash(pipeline: Crashable): Promise<Crash>;
}
