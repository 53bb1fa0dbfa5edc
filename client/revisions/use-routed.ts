import { useState } from 'react';
import type { RevisionTotals } from '../../shared/api.ts';
import type { CorrectionList } from '../../shared/corrections.ts';
import { call, pipelineUrl } from '../connection/http.ts';
import { usePolled } from '../hooks/use-polled.ts';
import { usePipeline } from '../pipeline/context.ts';

const INTERVAL_MS = 1000;

/** Asked again on a clock and by `refresh`. The last answer stays while the server gives none. */
function useFollowed<Reply>(path: string): [Reply | undefined, refresh: () => void] {
  const { info, inForce, isUp } = usePipeline();
  const [refreshes, setRefreshes] = useState(0);
  const reply = usePolled<Reply | undefined>({
    key: `${info.name} ${inForce} ${refreshes}`,
    versionOf: () => isUp,
    intervalMs: INTERVAL_MS,
    load: async (signal, previous) =>
      isUp ? call<Reply>(pipelineUrl(info.name, path), { signal }).catch(() => previous) : previous,
  });
  return [reply, () => setRefreshes((count) => count + 1)];
}

/** What each revision has sent where, oldest first, and the corrections that were asked for. */
export function useRouted() {
  const [routed] = useFollowed<RevisionTotals>('revisions/totals');
  const [list, refresh] = useFollowed<CorrectionList>('corrections');
  return { totals: routed?.totals ?? [], corrections: list?.corrections ?? [], refresh };
}
