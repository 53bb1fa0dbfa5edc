import { createContext, use, useEffect, useState } from 'react';
import type { Coverage, WindowSpec } from '../../shared/window.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import { usePipeline } from '../pipeline/context.ts';
import type { Refresh } from './use-refresh.ts';
import { type Answer, WindowQuery } from './window-query.ts';

/** The range that the page shows. */
interface Windows {
  allGroups: WindowSpec;
  /** Narrowed to the chosen group, if there is one. */
  allKeys: WindowSpec;
  /** Narrowed to the chosen keys, if there are any. */
  chosenKeys: WindowSpec;
  refresh: Refresh;
  /** Live has yet to choose its readings. Nothing is asked, as the answer would be about others. */
  isPending: boolean;
}

export const WindowContext = createContext<Windows | null>(null);
export const useWindows = () => use(WindowContext)!;

export const NO_DETAILS = {};
const NO_REFRESH: Refresh = { version: '', arrivals: '', isFrozen: false };

/** `isCurrent` is false while the data is still that of another window. */
export type WindowAnswer<T> = Answer<T> & { isCurrent: boolean };

interface Query {
  pipeline: string;
  path: string;
  window: WindowSpec;
  details: object | null;
  isReadable: boolean;
  refresh?: Refresh;
  /** The caller shows partial answers during a first read, and marks them as such. */
  takesPartial?: boolean;
}

/**
 * The answer to a call about a window. Asks again when the window or `details` changes (by identity) or `refresh` says
 * so, and not at all while `details` is null or the source cannot be read.
 */
export function useAnswer<T extends { covered: Coverage }>({
  pipeline,
  path,
  window,
  details,
  isReadable,
  refresh = NO_REFRESH,
  takesPartial = false,
}: Query): WindowAnswer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  const [open, setOpen] = useState<{ query: WindowQuery<T>; window: WindowSpec }>();
  const version = `${refresh.version} ${useFrozen(refresh.arrivals, refresh.isFrozen || !!answer.isResting)}`;

  useEffect(() => {
    if (!isReadable) return;
    const report = (change: Answer<T>) => setAnswer((old) => ({ ...old, ...change }));
    report({ error: undefined, progress: undefined });
    const query = new WindowQuery<T>(pipeline, path, window, report, takesPartial);
    setOpen({ query, window });
    return () => query.close();
  }, [pipeline, path, window, isReadable, takesPartial]);

  useEffect(() => {
    if (details && open?.window === window) open.query.ask({ details, version });
  }, [open, window, details, version]);

  // While the source cannot be read, the notice at the top says why.
  const { error, progress } = isReadable ? answer : ({} as Answer<T>);
  // Another group's readings would be shown beside this group's thresholds.
  const data = answer.window?.group === window.group ? answer.data : undefined;
  return { ...answer, data, error, progress, isCurrent: answer.window === window };
}

/** The answer to a call about the range that the page shows. */
export function useWindow<T extends { covered: Coverage }>(
  path: string,
  details: object | null = NO_DETAILS,
  {
    scope = 'chosenKeys',
    takesPartial,
  }: { scope?: Exclude<keyof Windows, 'refresh' | 'isPending'>; takesPartial?: boolean } = {},
): WindowAnswer<T> {
  const { [scope]: window, refresh, isPending } = useWindows();
  const { info, isReadable } = usePipeline();
  const asked = isPending ? null : details;
  return useAnswer({ pipeline: info.name, path, window, details: asked, isReadable, refresh, takesPartial });
}
