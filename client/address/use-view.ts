import { useCallback, useEffect, useState } from 'react';
import { unlessEqual } from '../connection/use-live.ts';
import { parseView, searchOf, type View } from './view.ts';

export type ChangeView = (change: Partial<View>) => void;

/** The view in the address bar. Each change is a step in the browser's history, so Back undoes a zoom. */
export function useView(): [View, ChangeView] {
  const [view, setView] = useState(() => parseView(location.search));

  const follow = useCallback(() => {
    const next = parseView(location.search);
    setView((old) => ({ ...next, zoom: unlessEqual(next.zoom, old.zoom), keys: unlessEqual(next.keys, old.keys) }));
  }, []);

  useEffect(() => {
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, [follow]);

  const change = useCallback<ChangeView>(
    (parts) => {
      const url = new URL(location.href);
      url.search = searchOf({ ...parseView(location.search), ...parts });
      history.pushState(null, '', url);
      follow();
    },
    [follow],
  );
  return [view, change];
}
