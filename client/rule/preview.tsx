import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { watchOf } from '../../shared/draft.ts';
import { formatCount, formatCountOf, formatDuration, formatShare, UNKNOWN } from '../../shared/format.ts';
import type { Draft } from '../../shared/rule.ts';
import type { Coverage, Preview } from '../../shared/window.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName } from '../pipeline/labels.tsx';
import { useWindow } from '../window/use-window.ts';
import { useDraft } from './use-draft.ts';

/** In more readings than this, finding episodes would make the counts trail the pointer. */
const MANY_READINGS = 250_000;
const REST_MS = 120;

interface Comparison {
  /** Undefined while there is none that fits the draft. */
  preview?: Preview;
  /** Whether the preview is of a draft, and not of the rule itself. */
  compares: boolean;
  /** The band that the preview's episodes are in. */
  watched: string;
  /** The episodes of the current rule in that band. */
  episodesBefore?: Preview['episodes'];
  /** A first read is under way. Previews are exact, so there is none until it ends. */
  isReading: boolean;
  error?: string;
}

/** The draft's preview. In a large window, episodes are left out until the pointer rests. */
export function usePreview(readings: number): Comparison {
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
  const { data, error, progress, isCurrent, details: answered = {} } = useWindow<Preview>('preview', details);

  // A preview's `current` counts the episodes in the band that is watched now, so another band needs its own.
  const { watch = rule.watch } = answered as Draft;
  const { band } = watchOf({ bands: rule.bands, watch: watch ?? undefined });
  const pin = data?.covered.pin;
  const otherBandQuery = useMemo(
    () => (band === watchOf(rule).band ? null : { watch: { ...watchOf(rule), band }, pin }),
    [rule, band, pin],
  );
  const other = useWindow<Preview>('preview', otherBandQuery);
  const isOfDraft = Object.keys(answered).length > 0;
  // The figures of a draft that is gone must not stay as the rule's while no others can come.
  const isLeftOver = isOfDraft && !hasChanges && (!isReadable || error !== undefined);
  // Nor must those of another range stay through a long first read.
  const isReading = !isCurrent && progress !== undefined;
  return {
    isReading,
    preview: problem || isLeftOver || isReading ? undefined : data,
    compares: hasChanges && isOfDraft,
    watched: band,
    episodesBefore: otherBandQuery
      ? other.details === otherBandQuery
        ? other.data?.episodes
        : undefined
      : data?.current.episodes,
    error,
  };
}

function Row({ name, was, is }: { name: ReactNode; was?: string | false; is: ReactNode }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd className="number">
        {was && (was !== UNKNOWN || is !== UNKNOWN) && `${was} → `}
        <b>{is}</b>
      </dd>
    </div>
  );
}

function coverageText({ readings, from, to, timed }: Coverage, isNewest: boolean): string {
  const span = timed && from !== null && to !== null ? ` (${formatDuration(to - from)})` : '';
  return `On ${isNewest ? 'the last ' : ''}${formatCountOf(readings, 'reading')}${span}`;
}

interface Props extends Comparison {
  isNewest: boolean;
}

/** Exact counts from the routing code, for the rule and for the draft. */
export function PreviewSummary({ preview, compares, watched, episodesBefore, isReading, isNewest }: Props) {
  const { rule } = usePipeline();
  const routed = preview ? preview.in - preview.rejected : 0;
  const before = compares && preview?.current;
  const longest = (episodes?: Preview['episodes']) =>
    episodes?.count && preview?.covered.timed ? formatDuration(episodes.longestMs) : UNKNOWN;
  return (
    <section className="preview muted" aria-label="Preview">
      <p className="clipped">
        {preview
          ? coverageText(preview.covered, isNewest)
          : isReading
            ? 'Waiting for the whole range…'
            : 'Nothing to preview yet'}
      </p>
      <dl>
        {[...rule.bands.entries()].reverse().map(([band, name]) => (
          <Row
            key={name}
            name={
              <>
                <BandName band={band} /> {preview && formatCount(preview.bands[name])}
              </>
            }
            was={before && formatShare(before.bands[name] ?? 0, routed)}
            is={formatShare(preview?.bands[name] ?? 0, routed)}
          />
        ))}
        {rule.bands.length > 1 && (
          <>
            <Row
              name="Would change side"
              is={before ? <span className="drafted">{formatCount(preview.changed)}</span> : UNKNOWN}
            />
            <Row
              name={<span className="clipped">Episodes in {watched}</span>}
              was={before && formatCount(episodesBefore?.count)}
              is={formatCount(preview?.episodes?.count)}
            />
            <Row name="Longest" was={before && longest(episodesBefore)} is={longest(preview?.episodes)} />
          </>
        )}
      </dl>
    </section>
  );
}
