import type { DemoAction } from '../../../shared/api.ts';
import type { GeneratorConfig } from '../../../shared/pipeline.ts';

/** Each of the plant's 300 devices reports once a minute. */
export const DEFAULT_RATES = { sensors: 24, stocks: 12, plant: 5 };
const SPIKE_MS = 10_000;
/** Steered to more than this, the values run in fast motion, so that the newest readings still show their whole range. */
const FASTEST_REAL_RATE = 1000;

/** From `step` on, which is made `elapsedMs` after the start, there are `rate` steps a second. */
export interface Pace {
  step: number;
  elapsedMs: number;
  rate: number;
  /** The clock that the values follow: its time at `step`, and its steps a second. */
  waveMs: number;
  waveRate: number;
}

export const elapsedMsAt = (pace: Pace, step: number): number =>
  pace.elapsedMs + Math.floor(((step - pace.step) * 1000) / pace.rate);

export const waveMsAt = (pace: Pace, step: number): number =>
  pace.waveMs + Math.floor(((step - pace.step) * 1000) / pace.waveRate);

/**
 * When a generator began, and what the demo's controls did to it at which step. The mark spells all of that out, so
 * whoever has the mark makes the same readings again. It only ever grows at its end.
 */
export class Script {
  readonly start: number;
  mark: string;
  private readonly paces: Pace[];
  private readonly steeredSteps: number[] = [];
  private readonly badSteps = new Set<number>();
  private readonly spikesAtMs: number[] = [];

  constructor({ generator, rate = DEFAULT_RATES[generator] }: GeneratorConfig, mark = '0') {
    const [start, ...cues] = mark.split(';');
    this.start = Number(start);
    this.mark = start!;
    this.paces = [{ step: 0, elapsedMs: 0, rate, waveMs: 0, waveRate: rate }];
    for (const cue of cues) this.steer(...(JSON.parse(cue) as [number, DemoAction]));
  }

  /** The newest rate. */
  get rate(): number {
    return this.paces.at(-1)!.rate;
  }

  /** Each action gets a step of its own, `earliest` or soon after, and changes nothing before that step. */
  steer(earliest: number, action: DemoAction): void {
    const step = Math.max(earliest, (this.steeredSteps.at(-1) ?? -1) + 1);
    const elapsedMs = this.elapsedMsAt(step);
    if ('rate' in action) {
      const { rate } = action;
      const waveMs = waveMsAt(this.paceAt(step), step);
      this.paces.push({ step, elapsedMs, rate, waveMs, waveRate: Math.min(rate, FASTEST_REAL_RATE) });
    } else if (action.inject === 'spike') this.spikesAtMs.push(elapsedMs);
    else this.badSteps.add(step);
    this.steeredSteps.push(step);
    this.mark += `;${JSON.stringify([step, action])}`;
  }

  steeredStepAfter(step: number): number {
    return this.steeredSteps.find((steered) => steered > step) ?? Number.POSITIVE_INFINITY;
  }

  isBad(step: number): boolean {
    return this.badSteps.has(step);
  }

  /** How far an injected spike has risen, from 0 to 1. */
  spikeAt(time: number): number {
    let highest = 0;
    for (const at of this.spikesAtMs) {
      const share = (time - this.start - at) / SPIKE_MS;
      // The root makes it rise quickly and fall slowly.
      if (share > 0 && share < 1) highest = Math.max(highest, Math.sin(Math.PI * Math.sqrt(share)) ** 2);
    }
    return highest;
  }

  paceAt(step: number): Pace {
    return this.paces.findLast((pace) => pace.step <= step)!;
  }

  elapsedMsAt(step: number): number {
    return elapsedMsAt(this.paceAt(step), step);
  }

  stepsDue(now: number): number {
    const sinceMs = now - this.start;
    const pace = this.paces.findLast(({ elapsedMs }) => elapsedMs <= sinceMs);
    return pace ? pace.step + Math.floor(((sinceMs - pace.elapsedMs) * pace.rate) / 1000) + 1 : 0;
  }
}
