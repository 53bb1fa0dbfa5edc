import type { DemoInfo } from '../../../shared/demo.ts';
import type { GeneratorConfig } from '../../../shared/pipeline.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { Script } from './script.ts';

/** Each action lengthens the generator's mark, which every checkpoint carries. */
export const MAX_DEMO_ACTIONS = 1000;

/** Guards the steering of an endless generator. Only one without sinks is steered, so nothing made up reaches any. */
export class GeneratorControls {
  private readonly settings: GeneratorConfig | undefined;
  private actions = 0;
  private shown: DemoInfo | undefined;

  constructor({ source, commitsTo }: Plan) {
    if (!('generator' in source) || source.count || commitsTo !== 'memory') return;
    // The plant is not steered, as its alarms take many minutes whatever the rate.
    if (source.generator !== 'plant') this.settings = source;
  }

  /** Readings a second as of a committed mark; undefined where there is nothing to steer. */
  rate(mark: string | undefined): number | undefined {
    return this.settings && new Script(this.settings, mark).rate;
  }

  /** The same object for as long as the rate is the same. */
  info(mark: string | undefined): DemoInfo | undefined {
    const rate = this.rate(mark);
    if (rate && rate !== this.shown?.rate) this.shown = { rate };
    return this.shown;
  }

  /** Counts an action, or throws why it cannot be taken. */
  admit(hasStarted: boolean): void {
    if (!this.settings) {
      const message =
        'Only an endless generator of sensors or stocks, with no sinks, can be steered. Run `sidestream demo` for one.';
      throw new SidestreamError('usage', 'not_a_demo', message);
    }
    if (!hasStarted)
      throw new SidestreamError('transient', 'not_running', 'The demo is still starting. Try again in a moment.');
    if (++this.actions > MAX_DEMO_ACTIONS) {
      const message = `A demo remembers at most ${MAX_DEMO_ACTIONS} actions. Start it again to go on.`;
      throw new SidestreamError('usage', 'too_many_actions', message);
    }
  }
}
