import { useEffect, useMemo, useState } from 'react';
import type { Draft } from '../../shared/rule.ts';
import { watchOf } from '../../shared/thresholds.ts';
import type { Preview, WindowSpec } from '../../shared/window.ts';
import { useWindow } from '../connection/use-window.ts';
import { usePipeline } from '../page/pipeline-context.ts';
import { useDraft } from './use-draft.ts';

/** In more readings than this, finding episodes would make the counts trail the pointer. */
const MANY_READINGS = 250_000;
const REST_MS = 120;

export interface Comparison {
  /** Undefined while there is none that fits the draft. */
  preview?: Preview;
  /** Whether the preview is of a draft, and not of the rule itself. */
  compares: boolean;
  /** The band that the preview's episodes are in. */
  watched: string;
  /** The episodes of the current rule in that band. */
  episodesBefore?: Preview['episodes'];
  error?: string;
}

/** The draft's preview. In a large window, episodes are left out until the pointer rests. */
export function usePreview(window: WindowSpec, version: string, readings: number): Comparison {
  const { draft, changes, hasChanges, dragging } = useDraft();
  const { isReadable } = usePipeline();
  const { rule, problem } = draft;
  const [rested, setRested] = useState(changes);
  const isMoving = dragging && readings > MANY_READINGS && changes !== rested;

  useEffect(() => {
    if (!isMoving) return;
    const timer = setTimeout(() => setRested(changes), REST_MS);
    return () => clearTimeout(timer);
  }, [isMoving, changes]);

  const details = useMemo(() => (isMoving ? { ...changes, countsOnly: true } : changes), [isMoving, changes]);
  const { data, error, details: answered = {} } = useWindow<Preview>('preview', window, details, version);

  // A preview's `current` counts the episodes in the band that is watched now, so another band needs its own.
  const { watch = rule.watch } = answered as Draft;
  const { band } = watchOf({ bands: rule.bands, watch: watch ?? undefined });
  const pin = data?.covered.pin;
  const alike = useMemo(
    () => (band === watchOf(rule).band ? null : { watch: { ...watchOf(rule), band }, pin }),
    [rule, band, pin],
  );
  const other = useWindow<Preview>('preview', window, alike, version);
  const isOfDraft = Object.keys(answered).length > 0;
  // The figures of a draft that is gone must not stay as the rule's while no others can come.
  const isLeftOver = isOfDraft && !hasChanges && (!isReadable || error !== undefined);
  return {
    preview: problem || isLeftOver ? undefined : data,
    compares: hasChanges && isOfDraft,
    watched: band,
    episodesBefore: alike ? (other.details === alike ? other.data?.episodes : undefined) : data?.current.episodes,
    error,
  };
}
