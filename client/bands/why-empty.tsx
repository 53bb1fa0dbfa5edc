import type { Status } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { isDown } from '../header/condition.ts';

function whySilent({ state, totals, problem }: Status, source: string): string {
  if (state === 'starting') return `Opening ${source}…`;
  if (problem?.code === 'topic_missing') return `Waiting for the topic ${source} to be created.`;
  if (isDown(state)) return 'No readings can arrive until the pipeline runs again.';
  if (totals.in === 0)
    return `Connected, but nothing has come from ${source} yet. Readings appear as soon as they are written.`;
  if (totals.in === totals.rejected)
    return 'Every record so far was rejected. Choose “rejected” at the top to see why.';
  return `${state === 'finished' ? 'The source has ended' : 'No readings in the last minute'}. Choose All to see the past.`;
}

interface Props {
  store: LiveStore;
  isNarrowed: boolean;
  othersFilled: boolean;
}

/** What a live chart says when it has nothing to draw. */
export function WhyEmpty({ store, isNarrowed, othersFilled }: Props) {
  const status = useStatus(store);
  if (othersFilled) return 'No reading fell in this band in the last minute.';
  if (isNarrowed) return 'None of the chosen keys was seen in the last minute. Choose a range to see their past.';
  return whySilent(status, store.view.info.source.name);
}
