// What the header, the tab's title and the head of the Alarms view say of alarms.
import { useMemo, useSyncExternalStore } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { watchesOf } from '../../shared/watch.ts';
import { TEXT_INTERVAL_MS, unlessEqual } from '../connection/use-live.ts';
import { type StateLabel, stateLabelOf } from '../pipeline/state-label.ts';
import type { Doubt, Source, Sources } from './sources.tsx';

export interface Summary {
  open: number;
  needAttention: number;
  critical: number;
  /** Worst first. */
  doubts: Doubt[];
  /** The names of the pipelines that have a watch. */
  watched: string[];
  /** Live if any pipeline is, and else the first one's state. Shown only while `doubts` is empty. */
  state: StateLabel;
}

function doubtOf({ name, store, isLost }: Source): Doubt | [] {
  const { status, rule } = store.view;
  // Watches go on working for a key with a bad clock.
  const warnings = status.warnings.filter(({ code }) => code !== 'bad_clocks');
  const { label, tone } = stateLabelOf({ ...status, warnings }, store.now, isLost);
  if (tone === 'failure' || tone === 'caution') return { name, label, tone };
  const isKnown = status.state !== 'starting' && status.counted && rule && (status.alarms || !rule.watch);
  if (!isKnown) return { name, label: 'Starting', tone: 'caution' };
  return status.alarms?.lookingBack ? { name, label: 'Looking back', tone: 'caution' } : [];
}

export function summaryOf({ running, absent }: Sources): Summary {
  const total = (count: 'open' | 'needAttention' | 'critical') =>
    running.reduce((sum, { store: { view } }) => sum + ((view.status.counted && view.status.alarms?.[count]) || 0), 0);
  const doubts = [...running.flatMap(doubtOf), ...absent];
  const states = running.map(({ store }) => stateLabelOf(store.view.status, store.now));
  return {
    open: total('open'),
    needAttention: total('needAttention'),
    critical: total('critical'),
    doubts: doubts.toSorted((one, other) => +(other.tone === 'failure') - +(one.tone === 'failure')),
    watched: running.filter(({ store }) => watchesOf(store.view.rule ?? {}).length > 0).map(({ name }) => name),
    state: states.find(({ label }) => label === 'Live') ?? states[0] ?? { label: 'Idle', tone: 'muted' },
  };
}

/** Unlike `useLive`, it also follows while the tab is hidden, which is when the title matters. */
export function useSummary(sources: Sources): Summary {
  const { subscribe, read } = useMemo(() => {
    let summary = summaryOf(sources);
    let changedAt = Number.NEGATIVE_INFINITY;
    const subscribe = (onChange: () => void) => {
      const check = () => {
        if (performance.now() - changedAt < TEXT_INTERVAL_MS) return;
        const next = unlessEqual(summaryOf(sources), summary);
        if (next === summary) return;
        [summary, changedAt] = [next, performance.now()];
        onChange();
      };
      check();
      const ends = sources.running.map(({ store }) => store.subscribe(check));
      return () => {
        for (const end of ends) end();
      };
    };
    return { subscribe, read: () => summary };
  }, [sources]);
  return useSyncExternalStore(subscribe, read);
}

export const attentionText = (count: number) =>
  count === 0 ? 'No alarm needs attention' : `${formatCountOf(count, 'alarm')} need${count === 1 ? 's' : ''} attention`;
