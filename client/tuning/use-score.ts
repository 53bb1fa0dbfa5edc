import { useMemo } from 'react';
import type { Draft } from '../../shared/rule.ts';
import type { Incident, Score } from '../../shared/tuning.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import type { Coverage, WindowSpec } from '../../shared/window.ts';
import { useDebounced } from '../hooks/use-debounced.ts';
import { usePipeline } from '../pipeline/context.ts';
import { TYPING_PAUSE_MS } from '../watches/watch-preview.tsx';
import { useSourceRefresh } from '../window/use-refresh.ts';
import { useAnswer } from '../window/use-window.ts';

/** A watch, with the drafted thresholds that decide what lies in a band. */
export interface Candidate {
  watch: Watch;
  thresholds: Omit<Draft, 'watch'>;
}

/** What every candidate is scored on, so that their figures can be compared. */
export interface Evidence {
  window: WindowSpec;
  /** Undefined until the window has been read. */
  pin: string | undefined;
  incidents: Incident[] | undefined;
}

/** An answer about a watch. New readings do not change it, and a half-typed expression is not asked about. */
export function useAnswerAbout<T extends { covered: Coverage }>(
  path: string,
  window: WindowSpec,
  watch: Watch | undefined,
  body: object | undefined,
) {
  const { store, info, isReadable } = usePipeline();
  const expressions = JSON.stringify([watch?.when, watch?.unless]);
  const text = JSON.stringify((useDebounced(expressions, TYPING_PAUSE_MS) === expressions && body) || null);
  const details = useMemo(() => JSON.parse(text), [text]);
  const answer = useAnswer<T>({
    pipeline: info.name,
    path,
    window,
    details,
    isReadable,
    refresh: useSourceRefresh(store),
  });
  return { ...answer, isStale: !answer.isCurrent || answer.details !== details };
}

/** While a draft is dragged, the score is that of a moment ago, and `isStale`. */
export function useScore(candidate: Candidate | undefined, { window, pin, incidents }: Evidence) {
  const watch = candidate && { ...candidate.watch, name: undefined };
  const body = watch && pin && incidents ? { ...candidate.thresholds, watch, pin, incidents } : undefined;
  const { data, error, isCurrent, isStale } = useAnswerAbout<Score>('score', window, watch, body);
  return { score: watch && isCurrent && !error ? data : undefined, error, isStale: !!watch && isStale && !error };
}

export type Scored = ReturnType<typeof useScore>;
