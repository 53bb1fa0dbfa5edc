import { useEffect, useState } from 'react';
import type { Coverage, WindowSpec } from '../../shared/window.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { type Answer, WindowQuery } from './window-query.ts';

export const NO_DETAILS = {};

/**
 * The answer to a window call. Asks again when `window`, `details` (both by identity) or `version` changes, and not
 * at all while `details` is null or the source cannot be read.
 */
export function useWindow<T extends { covered: Coverage }>(
  path: string,
  window: WindowSpec,
  details: object | null,
  version: string,
): Answer<T> & { isCurrent: boolean } {
  const { info, isReadable } = usePipeline();
  const [answer, setAnswer] = useState<Answer<T> & { window?: WindowSpec }>({});
  const [open, setOpen] = useState<{ query: WindowQuery<T>; window: WindowSpec }>();

  useEffect(() => {
    if (!isReadable) return;
    const report = (change: Answer<T>) => setAnswer((old) => ({ ...old, ...change, ...(change.data && { window }) }));
    const query = new WindowQuery<T>(info.name, path, window, report);
    setOpen({ query, window });
    return () => query.close();
  }, [info.name, path, window, isReadable]);

  useEffect(() => {
    if (details && open?.window === window) open.query.ask({ details, version });
  }, [open, window, details, version]);

  // While the source cannot be read, the notice at the top says why.
  return { ...answer, error: isReadable ? answer.error : undefined, isCurrent: answer.window === window };
}
