import { createContext, use, useState } from 'react';
import { unlessEqual } from '../connection/use-live.ts';
import { useListener } from '../hooks/use-listener.ts';
import { parseView, searchOf, toggled, type View } from './view.ts';

export const ViewContext = createContext<ReturnType<typeof useAddressBar> | null>(null);
export const useView = () => use(ViewContext)!;

/** The value of `ViewContext`. Each change is a step in the browser's history, so Back undoes a zoom. */
export function useAddressBar() {
  const [view, setView] = useState(() => parseView(location.search));

  const readAddress = () => {
    const next = parseView(location.search);
    setView((old) => ({ ...next, zoom: unlessEqual(next.zoom, old.zoom), keys: unlessEqual(next.keys, old.keys) }));
  };
  useListener('popstate', readAddress);

  const changeBy = (method: 'pushState' | 'replaceState') => (change: Partial<View>) => {
    const url = new URL(location.href);
    url.search = searchOf({ ...parseView(location.search), ...change });
    history[method](null, '', url);
    readAddress();
  };
  const changeView = changeBy('pushState');
  return {
    view,
    changeView,
    /** For another address of what is on show, which is no step to go back to. */
    replaceView: changeBy('replaceState'),
    toggleKey: (key: string) => changeView({ keys: toggled(view.keys, key) }),
    /** Keys that were chosen in another group would leave the charts empty. */
    chooseGroup: (group: string | null) => changeView({ group, keys: [] }),
    openPipeline: (pipeline: string) =>
      changeView({ pipeline, isAll: false, preset: null, zoom: null, group: undefined, keys: [] }),
  };
}
