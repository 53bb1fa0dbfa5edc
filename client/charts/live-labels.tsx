import { useCallback } from 'react';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { usePipeline } from '../pipeline/context.ts';
import { type Anchor, KeyLabels } from './key-labels.tsx';
import { type Plot, xOf, yOf } from './plot.ts';

interface Props {
  store: LiveStore;
  plot: Plot;
  band: number | null;
  named: string[];
}

/** Names some keys at their newest readings in the last minute. */
export function LiveLabels({ store, plot, band, named }: Props) {
  const { bands } = usePipeline().rule;
  const select = useCallback(
    ({ ticks, now, view }: LiveStore, previous?: Anchor[]) => {
      const anchors = new Map<string, Anchor>();
      const wanted = new Set(named);
      const add = (key: string, at: number, value: number, its: number) => {
        if ((band ?? its) !== its || !wanted.delete(key)) return;
        anchors.set(key, { key, x: Math.round(xOf(plot, plot.time[1] + at - now)), y: Math.round(yOf(plot, value)) });
      };
      // A sample of many keys seldom has a given one, but its open alarm has its newest value.
      for (const alarm of view.status.episodes?.longest ?? [])
        if (alarm.band !== null && alarm.value !== null && ticks.at(-1)?.sampled)
          add(alarm.key, ticks.at(-1)!.at, alarm.value, bands.indexOf(alarm.band));
      for (let index = ticks.length - 1; index >= 0 && wanted.size > 0; index--)
        for (const [key, value, its] of ticks[index]!.points) add(key, ticks[index]!.at, value, its);
      return unlessEqual([...anchors.values()], previous);
    },
    [plot, band, bands, named],
  );
  return <KeyLabels plot={plot} anchors={useLive(store, select, 2 * TEXT_INTERVAL_MS)} />;
}
