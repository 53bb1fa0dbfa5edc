import { useCallback, useMemo, useRef } from 'react';
import type { Pace } from '../../shared/fleet.ts';
import type { WindowSpec } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import type { PipelineContextValue } from '../pipeline/context.ts';
import { liveWindow, minuteOf } from './live-window.ts';
import type { Refresh } from './use-refresh.ts';
import { NO_DETAILS, useAnswer } from './use-window.ts';

/**
 * The readings that Live shows. Undefined for any other range, and until the pace is known, for which `isPending` is set.
 * `live` has the group's ticks.
 */
export function useLiveWindow(pipeline: PipelineContextValue, live: LiveStore, isLive: boolean, refresh: Refresh) {
  const { info, group, isReadable } = pipeline;
  const window = useMemo(() => (group === null ? {} : { group }), [group]);
  const details = isLive ? NO_DETAILS : null;
  const { data, error } = useAnswer<Pace>({ pipeline: info.name, path: 'pace', window, details, isReadable, refresh });
  const shown = useRef<WindowSpec>(undefined);
  const select = useCallback(
    ({ ticks, now, isBlank }: LiveStore) => {
      if (data && isLive && isReadable && !isBlank)
        shown.current = unlessEqual(liveWindow(data, minuteOf(ticks, now), now, shown.current), shown.current);
      return shown.current;
    },
    [data, isLive, isReadable],
  );
  const chosen = useLive(live, select, TEXT_INTERVAL_MS);
  const held = useFrozen(chosen, refresh.isFrozen);
  const current = isLive ? (held ?? chosen) : undefined;
  return { liveWindow: current, isPending: isLive && !current && error === undefined };
}
