import { type ReactNode, useMemo, useState } from 'react';
import { formatCount, formatCountOf, formatDuration, formatShare, UNKNOWN } from '../../shared/format.ts';
import { ownValue } from '../../shared/own-value.ts';
import type { Draft } from '../../shared/rule.ts';
import type { MovedKeys, Preview } from '../../shared/window.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { useDebounced } from '../hooks/use-debounced.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName, groupText, keyText } from '../pipeline/labels.tsx';
import { useWindow } from '../window/use-window.ts';
import { useDraft } from './use-draft.ts';

/** In more readings than this, finding episodes would make the counts trail the pointer. */
const MANY_READINGS = 250_000;
const DEBOUNCE_MS = 120;
const MOVED_KEY_COUNT = 3;

export interface Comparison {
  /** Undefined while there is none that fits the draft. */
  preview?: Preview;
  /** Whether the preview is of a draft, and not of the rule itself. */
  compares: boolean;
  /** Whether the rule has a watch, and whether what is previewed has. Without one, the top band's episodes are counted. */
  watches: [was: boolean, is: boolean];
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
  const settled = useDebounced(changes, DEBOUNCE_MS);
  const isMoving = dragging && readings > MANY_READINGS && changes !== settled;

  const details = useMemo(() => (isMoving ? { ...changes, countsOnly: true } : changes), [isMoving, changes]);
  const { data, error, progress, isCurrent, details: answered = {} } = useWindow<Preview>('preview', details);

  const { watch = rule.watch } = answered as Draft;
  const pin = data?.covered.pin;
  const asksMoved = hasKeys && settled === changes && answered === changes && !!data?.changed;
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
    watches: [!!rule.watch, !!watch],
    hasKeys,
    moved: moved.details === movedQuery ? moved.data : undefined,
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

/** An hour's readings lie a little less than an hour apart, and should read as an hour. */
function roughDuration(ms: number): string {
  const step = ms >= 600_000 ? 60_000 : ms >= 10_000 ? 1000 : 1;
  return formatDuration(Math.round(ms / step) * step);
}

/** The count is the sum of the bands below it, so rejected records are named apart. */
function coverageText(preview: Preview, isNewest: boolean, group: string | null): string {
  const { from, to, timed } = preview.covered;
  const readings = preview.in - preview.rejected;
  const rejected = preview.rejected > 0 ? ` · ${formatCount(preview.rejected)} rejected` : '';
  const span = timed && from !== null && to !== null ? ` (${roughDuration(to - from)})` : '';
  return `On ${isNewest ? 'the last ' : ''}${formatCountOf(readings, 'reading')}${group === null ? '' : ` of ${groupText(group)}`}${span}${rejected}`;
}

function MovedRow({ moved }: { moved: MovedKeys | undefined }) {
  const { rows = [], total = 0 } = moved ?? {};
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
    ...conditional.map(({ name }) => row(`Output ${name}`, ({ outputs }) => ownValue(outputs, name))),
    conditional.length > 0 && !hasProcessFunction && row('No output', ({ noOutput }) => noOutput),
  ];
}

const NO_ALARMS = { count: 0, longestMs: 0 };

function AlarmRows({ preview, compares, watches }: Pick<Comparison, 'preview' | 'compares' | 'watches'>) {
  const { bands } = usePipeline().rule;
  const isSupposed = !watches.includes(true);
  const [was, is] = [preview?.current.episodes, preview?.episodes].map((counted, side) =>
    counted && !watches[side] && !isSupposed ? NO_ALARMS : counted,
  );
  const longest = (alarms: typeof is) =>
    alarms?.count && preview?.covered.timed ? formatDuration(alarms.longestMs) : UNKNOWN;
  return (
    <>
      <Row
        name={<span className="clipped">{isSupposed ? `Rises into ${bands.at(-1)}` : 'Alarms raised'}</span>}
        was={compares && preview && formatCount(was?.count)}
        is={formatCount(is?.count)}
      />
      <Row
        name={isSupposed ? 'Longest stay' : 'Longest alarm'}
        was={compares && preview && longest(was)}
        is={longest(is)}
      />
    </>
  );
}

/** After a change, the counts over the charts differ from the preview's, since they tell where readings were sent. */
function hintText({ bands, revision }: LiveRule): string {
  const drag = `Drag ${bands.length > 2 ? 'a' : 'the'} line to try another`;
  return revision > 1 ? `As the rule is now. ${drag}.` : `${drag} threshold.`;
}

interface Props extends Comparison {
  isNewest: boolean;
}

/** Exact counts from the routing code, for the rule and for the draft. */
export function PreviewSummary({ preview, compares, watches, hasKeys, moved, isReading, isNewest }: Props) {
  const { rule, group } = usePipeline();
  const routed = preview ? preview.in - preview.rejected : 0;
  const before = compares && preview?.current;
  return (
    <section className="preview muted" aria-label="Preview">
      <p className="clipped">
        {preview
          ? coverageText(preview, isNewest, group)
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
        {rule.bands.length > 1 && <AlarmRows {...{ preview, compares, watches }} />}
      </dl>
      {rule.bands.length > 1 && (
        <div className="preview-change" data-compares={compares}>
          <dl>
            <Row name="Would change side" is={<span className="drafted">{formatCount(preview?.changed)}</span>} />
            {hasKeys && <MovedRow moved={moved} />}
          </dl>
          <p className="clipped">{hintText(rule)}</p>
        </div>
      )}
    </section>
  );
}
