import type { PublishedRevision } from '../../shared/rule.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { pipelineUrl } from './http.ts';
import { useCall } from './use-call.ts';

/**
 * Oldest first, and undefined until the pipeline has read them. Asks again for a new revision, when its cut-overs are
 * complete, and after an outage.
 */
export function useRevisions() {
  const { info, rule, inForce, isUp, isCounted } = usePipeline();
  const version = `${rule.id} ${inForce} ${isUp} ${isCounted}`;
  const { data, error } = useCall<PublishedRevision[]>(pipelineUrl(info.name, 'revisions'), undefined, version);
  return { data: data?.length ? data : undefined, error };
}
