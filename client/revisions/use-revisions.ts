import { useRef } from 'react';
import type { PublishedRevision } from '../../shared/rule.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { useAsync } from '../hooks/use-async.ts';
import { usePipeline } from '../pipeline/context.ts';

/**
 * Oldest first, and undefined until they have been read. Asks again for a new revision, when its cut-overs are complete,
 * and after an outage.
 */
export function useRevisions() {
  const { info, rule, inForce, isUp, isCounted } = usePipeline();
  /** Those that will not change. They are not fetched again, since one may hold 200,000 keys. */
  const complete = useRef<PublishedRevision[]>([]);
  const isSteady = isUp && isCounted;

  return useAsync(JSON.stringify([info.name, rule.revision, inForce, isSteady]), async (signal) => {
    // The pipeline may come back from an outage with another history.
    if (!isSteady || complete.current.length > rule.revision) complete.current = [];
    const known = complete.current;
    const url = pipelineUrl(info.name, `revisions?after=${known.length}`);
    const all = [...known, ...(await call<PublishedRevision[]>(url, { signal }))];
    if (isSteady && !signal.aborted) complete.current = all.slice(0, inForce);
    return all;
  });
}
