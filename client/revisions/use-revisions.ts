import { useEffect, useRef, useState } from 'react';
import type { PublishedRevision } from '../../shared/rule.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { usePipeline } from '../pipeline/context.ts';

/**
 * Oldest first, and undefined until they have been read. Asks again for a new revision, when its cut-overs are complete,
 * and after an outage.
 */
export function useRevisions() {
  const { info, rule, inForce, isUp, isCounted } = usePipeline();
  const [answer, setAnswer] = useState<{ data?: PublishedRevision[]; error?: string }>({});
  /** Those that will not change. They are not fetched again, since one may hold 200,000 keys. */
  const complete = useRef<PublishedRevision[]>([]);
  const isSteady = isUp && isCounted;

  useEffect(() => {
    const asking = new AbortController();
    // The pipeline may come back from an outage with another history.
    if (!isSteady || complete.current.length > rule.revision) complete.current = [];
    const known = complete.current;
    call<PublishedRevision[]>(pipelineUrl(info.name, `revisions?after=${known.length}`), asking).then(
      (later) => {
        if (asking.signal.aborted) return;
        const data = [...known, ...later];
        if (isSteady) complete.current = data.slice(0, inForce);
        setAnswer({ data });
      },
      (error: Error) => asking.signal.aborted || setAnswer(({ data }) => ({ data, error: error.message })),
    );
    return () => asking.abort();
  }, [info.name, rule.revision, inForce, isSteady]);
  return answer;
}
