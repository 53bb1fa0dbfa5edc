import { useEffect, useState } from 'react';
import type { PublishedRevision } from '../../shared/rule.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { call, pipelineUrl } from './http.ts';

/** Oldest first. */
export function useRevisions(): { revisions?: PublishedRevision[]; error?: string } {
  const { info, rule, inForce } = usePipeline();
  const [answer, setAnswer] = useState({});
  // Also runs for a new revision, and when its cut-overs are complete.
  useEffect(() => {
    const closing = new AbortController();
    call(pipelineUrl(info.name, 'revisions'), { signal: closing.signal }).then(
      (revisions) => setAnswer({ revisions }),
      (error) => closing.signal.aborted || setAnswer({ error: error.message }),
    );
    return () => closing.abort();
  }, [info.name, rule.revision, inForce]);
  return answer;
}
