import { LIVE_SPAN_MS, type LiveGroup, MAX_LIVE_GROUPS } from '../../shared/protocol.ts';
import { MAX_GROUPS } from '../../shared/read-defaults.ts';
import type { IntervalStats } from '../model/summary.ts';
import { LiveView } from './live-view.ts';

/** A choice is repeated, so that a worker or an instance that has just started learns of it. */
const REPEAT_MS = 2000;
const LAPSE_MS = 3 * REPEAT_MS;

interface ChoiceListeners {
  tellWorkers(groups: string[]): void;
  tellInstances(group: string): void;
}

/** The recent past of each group, and which groups the pages of all instances have chosen. */
export class LiveGroups {
  /** The one that was last heard of comes last. `since` is when readings of it were last left out. */
  private readonly views = new Map<string, { view: LiveView; since: number }>();
  private leftOutAt = 0;
  private trimmedAt = Date.now();
  /** In the order in which they were first chosen. */
  private readonly choices = new Map<string, { heardAt: number; toldAt: number }>();

  constructor(
    private readonly bands: string[],
    private readonly listeners: ChoiceListeners,
  ) {}

  /** Intervals must come in the order of `at`. */
  accept({ byGroup }: IntervalStats, at: number, catchingUp: boolean): void {
    if (!byGroup) return;
    const { views } = this;
    for (const [name, stats] of byGroup.groups) {
      const known = views.get(name) ?? { view: new LiveView(this.bands), since: this.leftOutAt };
      views.delete(name);
      views.set(name, known);
      known.view.accept(stats, at, catchingUp);
    }
    // A view that lacks some readings would draw a false envelope, so it is begun anew.
    const keptCount = byGroup.isLimited ? byGroup.groups.length : MAX_GROUPS;
    if (byGroup.isLimited) this.leftOutAt = at;
    for (const name of views.keys()) {
      if (views.size <= keptCount) break;
      views.delete(name);
      this.leftOutAt = at;
    }
    this.forgetOld();
  }

  viewOf(group: string): LiveView | undefined {
    return this.views.get(group)?.view;
  }

  /** For a page of this instance. The choice lapses unless it is made again. */
  choose(name: string): LiveGroup {
    const now = Date.now();
    if (now - (this.choices.get(name)?.toldAt ?? 0) >= REPEAT_MS) {
      this.noteChoice(name, now);
      this.listeners.tellInstances(name);
    }
    const { view, since = this.leftOutAt } = this.views.get(name) ?? {};
    const known = since < now - LIVE_SPAN_MS ? 'whole' : this.chosen.includes(name) ? 'since-chosen' : 'none';
    return { name, newest: view?.newest.bands ?? [], known };
  }

  chooseElsewhere(name: string): void {
    this.noteChoice(name, this.choices.get(name)?.toldAt ?? 0);
  }

  private get chosen(): string[] {
    return [...this.choices.keys()].slice(-MAX_LIVE_GROUPS);
  }

  private noteChoice(name: string, toldAt: number): void {
    this.choices.set(name, { heardAt: Date.now(), toldAt });
    this.dropLapsed();
    this.listeners.tellWorkers(this.chosen);
  }

  /** Returns whether there were any. */
  private dropLapsed(): boolean {
    const lapsed = [...this.choices].filter(([, { heardAt }]) => Date.now() - heardAt > LAPSE_MS);
    for (const [name] of lapsed) this.choices.delete(name);
    return lapsed.length > 0;
  }

  private forgetOld(): void {
    if (this.dropLapsed()) this.listeners.tellWorkers(this.chosen);
    if (Date.now() - this.trimmedAt < LIVE_SPAN_MS) return;
    this.trimmedAt = Date.now();
    for (const { view } of this.views.values()) view.forgetOldTicks();
  }
}
