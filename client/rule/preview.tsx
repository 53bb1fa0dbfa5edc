import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { watchOf } from '../../shared/draft.ts';
import { formatCount, formatCountOf, formatDuration, formatShare, UNKNOWN } from '../../shared/format.ts';
import type { Draft } from '../../shared/rule.ts';
import type { Coverage, MovedKeys, Preview } from '../../shared/window.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName, groupText, keyText } from '../pipeline/labels.tsx';
import { useWindow } from '../window/use-window.ts';
import { useDraft } from './use-draft.ts';

/** In more readings than this, finding episodes would make the counts trail the pointer. */
const MANY_READINGS = 250_000;
const REST_MS = 120;
const MOVED_KEY_COUNT = 3;

interface Comparison {
  /** Undefined while there is none that fits the draft. */
  preview?: Preview;
  /** Whether the preview is of a draft, and not of the rule itself. */
  compares: boolean;
  /** The band that the preview's episodes are in. */
  watched: string;
  /** The episodes of the current rule in that band. */
  episodesBefore?: Preview['episodes'];
  hasKeys: boolean;
  /** Undefined until the pointer rests. */
  moved?: MovedKeys;
  /** A first read is under way. Previews are exact, so there is none until it ends. */
  isReading: boolean;
  error?: string;
}

/** The draft's preview. The keys that it moves, and in a large window its episodes, wait until the pointer rests. */
export function usePreview(readings: number): Comparison {
  const { draft, changes, hasChanges, dragging } = useDraft();
  const { isReadable, info } = usePipeline();
  // Decided once, since a row that came with detection would move the page.
  const [hasKeys] = useState(info.read.key !== null || info.read.format === null);
  const { rule, problem } = draft;
  const [rested, setRested] = useState(changes);
  const isMoving = dragging && readings > MANY_READINGS && changes !== rested;

  useEffect(() => {
    const timer = setTimeout(() => setRested(changes), REST_MS);
    return () => clearTimeout(timer);
  }, [changes]);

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
  const asksMoved = hasKeys && rested === changes && answered === changes && !!data?.changed;
  const movedQuery = useMemo(
    () => (asksMoved ? { ...changes, pin, take: MOVED_KEY_COUNT } : null),
    [asksMoved, changes, pin],
  );
  const moved = useWindow<MovedKeys>('moved-keys', movedQuery);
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
    hasKeys,
    moved: moved.details === movedQuery ? moved.data : undefined,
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

function coverageText({ readings, from, to, timed }: Coverage, isNewest: boolean, group: string | null): string {
  const span = timed && from !== null && to !== null ? ` (${formatDuration(to - from)})` : '';
  return `On ${isNewest ? 'the last ' : ''}${formatCountOf(readings, 'reading')}${group === null ? '' : ` of ${groupText(group)}`}${span}`;
}

function MovedRow({ moved }: { moved: MovedKeys | false | undefined }) {
  const { rows = [], total = 0 } = moved || {};
  const named = rows.map(({ key, changed }) => `${keyText(key)} (${formatCount(changed)})`).join(', ');
  const others = total > rows.length ? ` and ${formatCountOf(total - rows.length, 'other key')}` : '';
  return (
    <div className="preview-moved">
      <dt>Most moved</dt>
      <dd className="clipped" title={named + others || undefined}>
        <b>{named || UNKNOWN}</b>
      </dd>
    </div>
  );
}

/** An output with no condition takes whole bands, whose rows say all there is. */
function OutputRows({ preview, compares }: Pick<Comparison, 'preview' | 'compares'>) {
  const { outputs, hasProcessFunction } = usePipeline().info;
  const conditional = outputs.filter(({ where, takes }) => where !== undefined && takes.length > 0);
  const row = (label: string, countIn: (counts: Preview['current'] | Preview) => number | undefined) => (
    <Row
      key={label}
      name={<span className="clipped">{label}</span>}
      was={compares && preview && formatCount(countIn(preview.current))}
      is={formatCount(preview && countIn(preview))}
    />
  );
  return [
    ...conditional.map(({ name }) =>
      row(`Output ${name}`, ({ outputs }) => (Object.hasOwn(outputs, name) ? outputs[name] : undefined)),
    ),
    conditional.length > 0 && !hasProcessFunction && row('No output', ({ noOutput }) => noOutput),
  ];
}

interface Props extends Comparison {
  isNewest: boolean;
}

/** Exact counts from the routing code, for the rule and for the draft. */
export function PreviewSummary({
  preview,
  compares,
  watched,
  episodesBefore,
  hasKeys,
  moved,
  isReading,
  isNewest,
}: Props) {
  const { rule, group } = usePipeline();
  const routed = preview ? preview.in - preview.rejected : 0;
  const before = compares && preview?.current;
  const longest = (episodes?: Preview['episodes']) =>
    episodes?.count && preview?.covered.timed ? formatDuration(episodes.longestMs) : UNKNOWN;
  return (
    <section className="preview muted" aria-label="Preview">
      <p className="clipped">
        {preview
          ? coverageText(preview.covered, isNewest, group)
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
        <OutputRows preview={preview} compares={compares} />
        {rule.bands.length > 1 && (
          <>
            <Row
              name="Would change side"
              is={before ? <span className="drafted">{formatCount(preview.changed)}</span> : UNKNOWN}
            />
            {hasKeys && <MovedRow moved={before && moved} />}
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
