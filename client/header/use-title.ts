import { useEffect } from 'react';
import { formatCount } from '../../shared/format.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { conditionOf, LOST_SERVER } from './condition.ts';

/** Keeps the tab's title current, also while the tab is hidden, which is when its title matters. */
export function useTitle(store: LiveStore, isLost: boolean): void {
  useEffect(() => {
    const update = () => {
      const { info, status } = store.view;
      const { label, tone } = isLost ? LOST_SERVER : conditionOf(status, store.now);
      const open = status.episodes?.count ? `(${formatCount(status.episodes.count)} open) ` : '';
      const title = `${tone === 'failure' || status.warnings.length > 0 ? `${label} · ` : open}${info.name} · Sidestream`;
      if (title !== document.title) document.title = title;
    };
    update();
    return store.subscribe(update);
  }, [store, isLost]);
}
