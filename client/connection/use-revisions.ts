import type { PublishedRevision } from '../../shared/rule.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { pipelineUrl } from './http.ts';
import { useCall } from './use-call.ts';

/** Oldest first. Asks again for a new revision, and when its cut-overs are complete. */
export function useRevisions() {
  const { info, rule, inForce } = usePipeline();
  return useCall<PublishedRevision[]>(pipelineUrl(info.name, 'revisions'), undefined, `${rule.revision} ${inForce}`);
}
