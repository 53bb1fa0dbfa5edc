import { useEffect } from 'react';
import { useView } from '../address/use-view.ts';
import { useListener } from '../hooks/use-listener.ts';
import { usePipeline } from '../pipeline/context.ts';
import { type Detail, useShowDetail } from '../pipeline/detail.ts';
import { useDraft } from '../rule/use-draft.ts';
import { isNewWatchId, newWatchId } from './watch-draft.ts';
import type { WatchForm } from './watch-form.ts';

const STORAGE_KEY = 'sidestream.new-watch';

interface Saved {
  pipeline: string;
  form: WatchForm;
}

function save(saved: Saved | undefined): void {
  try {
    if (saved) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(saved));
    else sessionStorage.removeItem(STORAGE_KEY);
  } catch {
    // Storage may be forbidden or full. A reload then loses the watch.
  }
}

/** Gives the saved watch once, and only to a page that was reloaded. */
function take(): Saved | undefined {
  try {
    const text = sessionStorage.getItem(STORAGE_KEY);
    sessionStorage.removeItem(STORAGE_KEY);
    const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
    return text && navigation?.type === 'reload' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Drafts a new watch again after a reload, if it was open in the dialog or in Tuning. It applies nothing. */
export function ReloadedWatch({ detail }: { detail: Detail | null }) {
  const { view, replaceView } = useView();
  const show = useShowDetail();
  const pipeline = usePipeline().info.name;
  const { editor, draft, isBusy } = useDraft();
  const isTuning = view.screen === 'tune';

  useListener('pagehide', () => {
    const openId = detail?.kind === 'watches' ? detail.id : isTuning ? view.watch : undefined;
    const form = draft.watches.find(({ id }) => id === openId && isNewWatchId(id))?.form;
    // A watch that is being applied may be in the rule after the reload, and would then be added twice.
    save(form && !isBusy ? { pipeline, form } : undefined);
  });

  useEffect(() => {
    const saved = take();
    if (saved?.pipeline !== pipeline) return;
    const id = newWatchId();
    editor.editWatch(id, saved.form);
    if (isTuning) replaceView({ watch: id });
    else show({ kind: 'watches', id });
  }, []);
  return null;
}
