import { FRAME_INTERVAL_MS, type Tick } from '../../shared/protocol.ts';
import type { Pen } from './canvas.ts';
import type { KeyFilter } from './live-outline.ts';
import { type Plot, xOf, yOf } from './plot.ts';
import { RecentTicks } from './recent-ticks.ts';

/** Readings this close are joined. Slower keys are joined once they have shown their pace. */
const SHORT_GAP_MS = 1500;
/** A silence this many times a key's last one breaks its line. */
const OUTAGE_FACTOR = 3;
/** A tick this soon after another is taken to have begun there. */
const ENVELOPE_REACH_MS = 1000;
/** Under a backlog, commits are a second apart and may take as long again. */
const BACKLOG_REACH_MS = 3000;
/** A backlog may arrive in a single tick, which must still be seen. */
const LONE_TICK_PIXELS = 5;
/** The mark of a reading among many keys. Marks add up to a density, and a sample has more of them. */
const SHADE = { width: 5, height: 4, opacity: 0.25, sampledOpacity: 0.1 };

interface PaintStyle {
  /** The only band to draw, or null for all. */
  band: number | null;
  only: KeyFilter;
  /** Whether there are few enough keys for lines. */
  joins: boolean;
  /** Otherwise, the keys that are drawn over the density of the rest. */
  named: string[];
  keyColour(key: string, band: number): string;
  bandColour(band: number): string;
  bandFill(band: number): string;
}

interface Mark {
  at: number;
  gapMs: number;
  band: number;
  y: number;
}

/** Draws each tick once, in order, so that a frame costs the same however much is on the chart. */
export class TickPainter {
  private previous: Tick | undefined;
  private readonly recent = new RecentTicks();
  /** By band: where its line of means has got to. */
  private means: (number | undefined)[] = [];
  private readonly marks = new Map<string, Mark>();

  constructor(
    private readonly pen: Pick<Pen, 'line' | 'dot' | 'speck' | 'shade' | 'backdrop'>,
    private readonly plot: Plot,
    private readonly style: PaintStyle,
  ) {}

  /** Draws those of `ticks` that it has not drawn yet. */
  paint(ticks: Tick[]): void {
    const first = this.previous ? ticks.lastIndexOf(this.previous) + 1 : 0;
    for (const tick of ticks.slice(first)) {
      const right = xOf(this.plot, tick.at);
      const reachMs =
        this.previous?.catchingUp || (this.previous?.sampled && tick.sampled) ? BACKLOG_REACH_MS : ENVELOPE_REACH_MS;
      const follows = this.previous && tick.at - this.previous.at <= reachMs;
      const left = follows ? xOf(this.plot, this.previous!.at) : right - LONE_TICK_PIXELS;
      this.recent.add(tick);
      if (!follows || !tick.sampled) this.means = [];
      if (tick.sampled) this.paintSample(tick, left, right);
      else this.paintReadings(tick);
      if (tick.catchingUp) this.pen.backdrop(left, right, 0, this.plot.height, 'var(--raised-more)');
      this.previous = tick;
    }
  }

  private shows(band: number, key?: string): boolean {
    const { band: shown, only } = this.style;
    return (shown === null || shown === band) && (!only || (key !== undefined && only.has(key)));
  }

  private shade(x: number, y: number, band: number, opacity: number): void {
    const { width, height } = SHADE;
    this.pen.shade(x - width, x, y - height / 2, y + height / 2, this.style.bandFill(band), opacity);
  }

  private paintReadings({ at: closedAt, points }: Tick): void {
    const { pen, plot, style, marks } = this;
    points.forEach(([key, value, band], index) => {
      const at = closedAt - FRAME_INTERVAL_MS * (1 - (index + 1) / points.length);
      const y = yOf(plot, value);
      if (!style.joins && !style.named.includes(key)) {
        if (this.shows(band, key)) this.shade(xOf(plot, at), y, band, SHADE.opacity);
        return;
      }
      const last = marks.get(key);
      const gapMs = last ? at - last.at : 0;
      // Also kept for bands that are not shown: a line must not bridge the time that its key spent there.
      marks.set(key, { at, gapMs, band, y });
      if (!this.shows(band, key)) return;
      const colour = style.keyColour(key, band);
      if (last?.band === band && gapMs <= Math.max(SHORT_GAP_MS, last.gapMs * OUTAGE_FACTOR))
        pen.line([xOf(plot, last.at), last.y, xOf(plot, at), y], colour);
      else pen.dot(xOf(plot, at), y, 1.6, colour);
    });
  }

  private paintSample({ bands, points }: Tick, left: number, right: number): void {
    const { pen, plot, style } = this;
    this.marks.clear();
    points.forEach(([key, value, band], index) => {
      if (!this.shows(band, key)) return;
      const x = left + ((right - left) * (index + 0.5)) / points.length;
      const y = yOf(plot, value);
      if (style.only || style.named.includes(key)) pen.dot(x, y, style.only ? 1.2 : 1.6, style.keyColour(key, band));
      else if (style.joins) pen.speck(x, y, style.keyColour(key, band));
      else this.shade(x, y, band, SHADE.sampledOpacity);
    });
    this.means = bands.map((_, band) => {
      const envelope = this.shows(band) && this.recent.envelopeOf(band);
      if (!envelope) return undefined;
      const colour = style.bandColour(band);
      const mean = yOf(plot, envelope.mean);
      const before = this.means[band];
      pen.backdrop(
        left,
        right,
        yOf(plot, envelope.max) - 1,
        yOf(plot, envelope.min) + 1,
        fade(style.bandFill(band), before === undefined ? 70 : 26),
      );
      pen.line([left, before ?? mean, right, mean], colour);
      return mean;
    });
  }
}

const fade = (colour: string, percent: number) => `color-mix(in srgb, ${colour} ${percent}%, var(--surface))`;
