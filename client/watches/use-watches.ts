import type { OpenEpisodes } from '../../shared/status.ts';
import { thresholdsOf } from '../../shared/thresholds.ts';
import { openCountOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import type { LiveStore } from '../connection/live-store.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { TEXT_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { useDraft } from '../rule/use-draft.ts';
import { newWatchId } from './watch-draft.ts';
import { type WatchForm, withKind } from './watch-form.ts';

const selectCounts = ({ view }: LiveStore, previous?: OpenEpisodes['byWatch']) =>
  unlessEqual(view.status.episodes?.byWatch ?? {}, previous);

/** How many alarms a watch of the rule has open. Undefined while that is not known. */
export function useOpenCount(): (watch: Watch | undefined) => number | undefined {
  const { store, isCounted, isUp } = usePipeline();
  const byWatch = useLive(store, selectCounts, TEXT_INTERVAL_MS);
  return (watch) => (watch && isCounted && isUp ? openCountOf(watch, { byWatch }) : undefined);
}

/** What a watch starts with when it is given a kind. */
export const usualSettings = ({ bands, threshold }: LiveRule): Partial<WatchForm> => ({
  bands: bands.slice(-1),
  limit: thresholdsOf(threshold).at(-1) ?? 0,
});

/** Drafts a new watch, and opens it. */
export function useAddWatch(): () => void {
  const show = useShowDetail();
  const { editor, drafted } = useDraft();
  return () => {
    const id = newWatchId();
    const blank: WatchForm = { name: '', kind: 'band', period: '0 s', severity: 'warning' };
    editor.editWatch(id, withKind(blank, drafted.bands.length > 1 ? 'band' : 'above', usualSettings(drafted)));
    show({ kind: 'watches', id });
  };
}
