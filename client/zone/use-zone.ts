import { createContext, use } from 'react';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import type { PipelineInfo } from '../../shared/status.ts';
import { Zone } from '../../shared/zoned-time.ts';

export const ZONES = [...new Set([DEFAULT_ZONE, ...Intl.supportedValuesOf('timeZone')])];
export const BROWSER_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone ?? DEFAULT_ZONE;

/** Undefined if the browser knows no such zone. */
export function zoneNamed(name: string | null): Zone | undefined {
  try {
    return name ? new Zone(name) : undefined;
  } catch {
    return undefined;
  }
}

/** A file's times are shown in the zone that they are read in, so that its dates are its own. */
export const defaultZoneOf = ({ zone, source, read }: PipelineInfo): string =>
  zone ?? (source.kind === 'file' && read.time !== null ? DEFAULT_ZONE : BROWSER_ZONE);

export const ZoneContext = createContext<Zone | null>(null);
/** The zone that every time in the page is shown in. */
export const useZone = () => use(ZoneContext)!;
