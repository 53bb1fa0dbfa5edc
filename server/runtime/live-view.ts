import { FRAME_INTERVAL_MS, LIVE_SPAN_MS, type Newest, type Step, type Tick } from '../../shared/protocol.ts';
import type { RevisionChange } from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { Spacing } from '../base/spacing.ts';
import { totalsOf } from '../model/checkpoint.ts';
import { type IntervalStats, isEmpty, mergeNewest, mergeTicks, noNewest } from '../model/summary.ts';

/** A little under the interval of commits, which leaves room for a summary that comes late. */
export const TICK_MS = FRAME_INTERVAL_MS * 0.85;
/** Workers commit together, and their summaries come within about this time of the first. */
const GATHER_MS = 10;
/** A rate above `steadyFrom` a second is steady over the short span; a lower one needs the long. */
const RATE = { shortMs: 2000, longMs: 10_000, steadyFrom: 100, knownAfterMs: 1000 };

/** The recent past that pages show, merged from the summaries of all workers. */
export class LiveView {
  newest: Newest;
  steps: Step[] = [];
  private ticks: Tick[] = [];
  private open: Tick | undefined;
  private openedAt = 0;
  private readonly spacing = new Spacing(TICK_MS);
  /** Counts by band, then rejected. */
  private arrivals: { at: number; counts: number[] }[] = [];
  private readonly beginnings: { at: number; starts: Record<number, number> }[] = [];
  private since = Date.now();

  constructor(private readonly bands: string[]) {
    this.newest = noNewest(bands.length);
  }

  /** Intervals must come in the order of `at`. */
  accept(stats: IntervalStats, at: number, catchingUp: boolean): void {
    const { bands, emitted, points, sampled, rejected, newest, starts } = stats;
    if (isEmpty(newest)) return;
    this.newest = mergeNewest(newest, this.newest);
    if (at < Date.now() - LIVE_SPAN_MS) return;
    this.since = Math.min(this.since, at);
    this.arrivals.push({ at, counts: [...bands.map((envelope) => envelope?.count ?? 0), rejected] });
    while (this.arrivals[0]!.at < at - RATE.longMs) this.arrivals.shift();
    if (starts) this.beginnings.push({ at, starts });
    while (this.beginnings[0] && this.beginnings[0].at < at - LIVE_SPAN_MS) this.beginnings.shift();

    const envelopes = bands.map((envelope) => (Number.isFinite(envelope?.min) ? envelope : null));
    if (!envelopes.some(Boolean)) return;
    if (this.open && at - this.open.at >= GATHER_MS) this.closeTick(at);
    const tick = { at, bands: envelopes, emitted, points, sampled, catchingUp };
    if (!this.open) this.openedAt = Date.now();
    this.open = this.open ? mergeTicks(this.open, tick) : tick;
  }

  ticksAfter(at: number): Tick[] {
    if (Date.now() - this.openedAt >= GATHER_MS) this.closeTick(Date.now());
    const oldest = Math.max(at, Date.now() - LIVE_SPAN_MS);
    return this.ticks.slice(this.ticks.findLastIndex((tick) => tick.at <= oldest) + 1);
  }

  /** By partition: the first position of the live span, if it has any. */
  starts(): Record<number, number> {
    const oldest = Date.now() - LIVE_SPAN_MS;
    const recent = this.beginnings.filter(({ at }) => at > oldest).map(({ starts }) => starts);
    return Object.assign({}, ...recent.reverse());
  }

  /** Steps the threshold line, if the revision is new. */
  step({ revision, threshold }: RevisionChange, at: number): void {
    if (revision <= (this.steps.at(-1)?.revision ?? 0)) return;
    const steps = [...this.steps, { at, revision, thresholds: thresholdsOf(threshold) }];
    const lastBeforeSpan = steps.findLastIndex((step) => step.at < at - LIVE_SPAN_MS);
    this.steps = steps.slice(Math.max(0, lastBeforeSpan));
  }

  rate(): Totals | null {
    const now = Date.now();
    if (now - this.since < RATE.knownAfterMs) return null;
    const over = (spanMs: number) => {
      const counts = new Array(this.bands.length + 1).fill(0);
      for (const arrival of this.arrivals) {
        if (arrival.at > now - spanMs) for (const [index, count] of arrival.counts.entries()) counts[index] += count;
      }
      const perSecond = counts.map((count) => (count * 1000) / Math.min(spanMs, now - this.since));
      return totalsOf(this.bands, perSecond, perSecond.at(-1)!);
    };
    const long = over(RATE.longMs);
    return long.in >= RATE.steadyFrom ? over(RATE.shortMs) : long;
  }

  /** For a view that may get no more ticks, which would push the old ones out. */
  forgetOldTicks(): void {
    this.ticks = this.ticksAfter(0);
  }

  private closeTick(now: number): void {
    const last = this.ticks.at(-1)?.at ?? 0;
    if (!this.open || !this.spacing.allows(now)) return;
    this.spacing.note(now);
    this.ticks.push({ ...this.open, at: Math.max(this.open.at, last + 1) });
    this.open = undefined;
    while (this.ticks[0]!.at < now - 2 * LIVE_SPAN_MS && this.ticks.length > 1) this.ticks.shift();
  }
}
