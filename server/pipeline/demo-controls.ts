import type { DemoAction } from '../../shared/api.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isEndlessGenerator } from '../../shared/pipeline-parts.ts';
import { SidestreamError } from '../core/errors.ts';
import { Script } from '../sources/generator-script.ts';
import { commitPointOf } from '../state/store.ts';
import type { Crew } from './crew.ts';

/** Each action lengthens the generator's mark, which every checkpoint carries. */
export const MAX_DEMO_ACTIONS = 1000;

/** Steers an endless generator whose readings are sent nowhere, so that nothing made up can reach a sink. */
export class DemoControls {
  private actions = 0;

  constructor(private readonly config: PipelineConfig) {}

  /** Readings a second as committed; undefined where there is nothing to steer. */
  rate(crew: Crew | undefined): number | undefined {
    const { source } = this.config;
    if (!isEndlessGenerator(source) || commitPointOf(this.config) !== 'none') return undefined;
    return new Script(source, crew?.board.checkpoints[0]?.mark).rate;
  }

  steer(crew: Crew | undefined, action: DemoAction): void {
    if (this.rate(crew) === undefined) {
      const message = 'Only an endless generator with no sinks can be steered. Run `sidestream demo` for one.';
      throw new SidestreamError('usage', 'not_a_demo', message);
    }
    if (!crew?.hasStarted) {
      throw new SidestreamError('transient', 'not_running', 'The demo is still starting. Try again in a moment.');
    }
    if (++this.actions > MAX_DEMO_ACTIONS) {
      const message = `A demo remembers at most ${MAX_DEMO_ACTIONS} actions. Start it again to go on.`;
      throw new SidestreamError('usage', 'too_many_actions', message);
    }
    crew.supervisors[0]!.steer(action);
  }
}
