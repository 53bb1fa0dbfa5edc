import { type ReactNode, useMemo } from 'react';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import { Zone } from '../../shared/zoned-time.ts';
import { useView } from '../address/use-view.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive } from '../connection/use-live.ts';
import { defaultZoneOf, ZoneContext, zoneNamed } from './use-zone.ts';

const selectDefault = ({ view }: LiveStore) => defaultZoneOf(view.info);

/** Shows times in the zone that the address names, or else in the pipeline's. */
export function ZoneProvider({ store, children }: { store: LiveStore; children: ReactNode }) {
  const chosen = useView().view.zone;
  const fallback = useLive(store, selectDefault);
  const zone = useMemo(() => zoneNamed(chosen) ?? zoneNamed(fallback) ?? new Zone(DEFAULT_ZONE), [chosen, fallback]);
  return <ZoneContext value={zone}>{children}</ZoneContext>;
}
