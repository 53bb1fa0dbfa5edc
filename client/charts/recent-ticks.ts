import type { Envelope, Tick } from '../../shared/protocol.ts';
import { clamp } from './scale.ts';

/** Long enough to hold a commit of every worker. */
const EXTREMES_MS = 250;
const MEAN_MS = 1000;

/**
 * Workers commit at different moments and see different keys, so one tick may hold only one worker's readings. Drawn
 * tick by tick, the envelope would jump between them.
 */
export class RecentTicks {
  private ticks: Tick[] = [];

  add(tick: Tick): void {
    this.ticks = [...this.ticks.filter(({ at }) => tick.at - at < MEAN_MS), tick];
  }

  /** Of all workers, as of the last tick. */
  envelopeOf(band: number): Omit<Envelope, 'count'> | null {
    const near = this.within(EXTREMES_MS, band);
    if (near.length === 0) return null;
    const min = Math.min(...near.map((envelope) => envelope.min));
    const max = Math.max(...near.map((envelope) => envelope.max));
    const all = this.within(MEAN_MS, band);
    const total = all.reduce((sum, { count }) => sum + count, 0);
    const mean = all.reduce((sum, { count, mean }) => sum + mean * (count / total), 0);
    return { min, max, mean: clamp(mean, min, max) };
  }

  private within(spanMs: number, band: number): Envelope[] {
    const now = this.ticks.at(-1)!.at;
    return this.ticks.flatMap(({ at, bands }) => (now - at < spanMs && bands[band]) || []);
  }
}
