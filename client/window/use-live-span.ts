import { useMemo, useState } from 'react';
import type { Pace } from '../../shared/fleet.ts';
import { LIVE_SPAN_MS } from '../../shared/protocol.ts';
import type { PipelineContextValue } from '../pipeline/context.ts';
import { liveSpanMs } from './live-span.ts';
import type { Refresh } from './use-refresh.ts';
import { NO_DETAILS, useAnswer } from './use-window.ts';

/** How far back Live reaches into history. Undefined while the minute that frames bring is enough. */
export function useLiveSpan(pipeline: PipelineContextValue, isLive: boolean, refresh: Refresh): number | undefined {
  const { store, info, group, isReadable, isTimed } = pipeline;
  const window = useMemo(() => (group === null ? {} : { group }), [group]);
  const details = isLive && isTimed ? NO_DETAILS : null;
  const { data } = useAnswer<Pace>({ pipeline: info.name, path: 'pace', window, details, isReadable, refresh });
  const [known, setKnown] = useState<{ pace?: Pace; spanMs: number }>({ spanMs: LIVE_SPAN_MS });
  if (data && data !== known.pace) setKnown({ pace: data, spanMs: liveSpanMs(data, store.now, known.spanMs) });
  return isLive && known.spanMs > LIVE_SPAN_MS ? known.spanMs : undefined;
}
