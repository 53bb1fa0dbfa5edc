import { type Frame, LIVE_SPAN_MS, type PipelineView, type Snapshot, type Tick } from '../../shared/protocol.ts';
import type { Revision } from '../../shared/rule.ts';
import { type LiveRule, OwnKeys } from './own-keys.ts';

/** Enough for a whole sample of keys that are 64 characters long. */
const MAX_SAMPLE_CHARS = 2048;

/** A minute of samples with long keys would be most of the page's memory, so those are made smaller. */
function thinned(tick: Tick): Tick {
  if (!tick.sampled) return tick;
  const stride = Math.ceil(tick.points.reduce((sum, [key]) => sum + key.length, 0) / MAX_SAMPLE_CHARS);
  return stride > 1 ? { ...tick, points: tick.points.filter((_, index) => index % stride === 0) } : tick;
}

interface LiveView extends Omit<PipelineView, 'rule'> {
  rule: LiveRule | null;
}

/** A band's newest readings, of the chosen group if there is one. */
export const newestIn = (view: LiveView, band: number) => (view.group?.newest ?? view.newest.bands)[band] ?? [];

const liveRule = (rule: Revision | null): LiveRule | null => rule && { ...rule, keys: new OwnKeys(rule.keys) };

/** One pipeline as the frames describe it. It lives outside React, so that a frame costs only those who listen. */
export class LiveStore {
  view: LiveView;
  /** Oldest first. */
  ticks: Tick[];
  /** The server's clock. */
  now: number;
  /** Counts snapshots: after one, whatever was drawn must be drawn again. */
  generation = 0;
  isBlank = false;
  private number: number;
  private clockOffset: number;
  private readonly listeners = new Set<() => void>();

  constructor({ number, now, ticks, ...view }: Snapshot) {
    this.view = { ...view, rule: liveRule(view.rule) };
    this.ticks = ticks.map(thinned);
    this.now = now;
    this.number = number;
    this.clockOffset = now - performance.now();
  }

  replace({ number, now, ticks, ...view }: Snapshot): void {
    this.view = { ...view, rule: liveRule(view.rule) };
    this.ticks = ticks.map(thinned);
    this.generation++;
    this.advanceTo(number, now);
  }

  /** Returns false if a frame was missed, and a snapshot is needed. */
  add({ pipeline: _, number, now, ticks, rule, ruleChange, ...changes }: Frame): boolean {
    if (number !== this.number + 1) return false;
    this.view = { ...this.view, ...changes };
    if (rule !== undefined) this.view.rule = liveRule(rule);
    if (ruleChange) {
      const { keyChanges, keyCount: _keyCount, ...revision } = ruleChange;
      this.view.rule = { ...revision, keys: this.view.rule!.keys.with(keyChanges) };
    }
    this.ticks.push(...ticks.map(thinned));
    this.advanceTo(number, now);
    return true;
  }

  /** Lets time pass when no frames come. */
  idle(afterMs: number): void {
    const now = performance.now() + this.clockOffset;
    if (now - this.now >= afterMs) this.notify(now);
  }

  /** A copy that never changes, for a paused view. */
  frozen(): LiveStore {
    const { view, number, now, ticks } = this;
    return Object.assign(new LiveStore({ ...view, rule: null, number, now, ticks }), { view });
  }

  /** A copy with no readings, to stand in until those of another group have come. */
  blank(): LiveStore {
    const view = { ...this.view, steps: [], group: { name: '', newest: [], known: 'whole' } };
    return Object.assign(this.frozen(), { view, ticks: [], isBlank: true });
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private advanceTo(number: number, now: number): void {
    this.number = number;
    this.clockOffset = now - performance.now();
    this.notify(now);
  }

  private notify(now: number): void {
    this.now = now;
    while (this.ticks[0] && this.ticks[0].at < now - LIVE_SPAN_MS) this.ticks.shift();
    for (const listener of this.listeners) listener();
  }
}
