import { useEffect, useMemo, useState } from 'react';
import type { Preview, WindowSpec } from '../../shared/window.ts';
import { useWindow } from '../connection/use-window.ts';
import { useDraft } from './use-draft.ts';

/** In more readings than this, finding episodes would make the counts trail the pointer. */
const MANY_READINGS = 250_000;
const REST_MS = 120;

/** The draft's preview. In a large window, episodes are left out until the pointer rests. */
export function usePreview(window: WindowSpec, version: string, readings: number) {
  const { changes, dragging } = useDraft();
  const [rested, setRested] = useState(changes);
  const isMoving = dragging && readings > MANY_READINGS && changes !== rested;

  useEffect(() => {
    if (!isMoving) return;
    const timer = setTimeout(() => setRested(changes), REST_MS);
    return () => clearTimeout(timer);
  }, [isMoving, changes]);

  const details = useMemo(() => (isMoving ? { ...changes, countsOnly: true } : changes), [isMoving, changes]);
  return useWindow<Preview>('preview', window, details, version);
}
