import { type ReactNode, useMemo, useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import type { EpisodePage } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { PRESETS, type Preset, windowOf } from '../address/view.ts';
import { Segmented } from '../controls/segmented.tsx';
import { EpisodeTable } from '../episodes/episode-table.tsx';
import { useDebounced } from '../hooks/use-debounced.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useDraft } from '../rule/use-draft.ts';
import { useSourceRefresh } from '../window/use-refresh.ts';
import { useAnswer } from '../window/use-window.ts';
import { WindowNote } from '../window/window-note.tsx';
import type { DraftedWatch } from './watch-draft.ts';
import type { Problems } from './watch-form.ts';

/** Each new expression has the source read again, so half-typed ones are not asked about. */
export const TYPING_PAUSE_MS = 250;
const LISTED = 50;

type Range = Preset | 'zoom';
const RANGES = { live: 'Newest', '1h': PRESETS['1h'], '24h': PRESETS['24h'], '7d': PRESETS['7d'], all: PRESETS.all };
const UNTIMED_RANGES = { live: RANGES.live, all: RANGES.all };

/** The setting of a form that a mistake in a watch's setting is shown at. */
const FORM_SETTINGS: Record<string, keyof Problems> = { value: 'field', when: 'when', unless: 'unless' };

/** A list, which a rule of either form accepts. Its name is fixed, so that typing one asks nothing anew. */
const queryOf = (watch: Watch | undefined, rest: object) =>
  JSON.stringify(watch ? { ...rest, watch: [{ ...watch, name: 'preview' }], take: LISTED } : null);

/** The alarms that a watch would raise on a range of history, and those that it raises as it is, on the same readings. */
export function useWatchPreview({ now, form, watch, isChanged }: DraftedWatch) {
  const { store, info, isReadable, isTimed } = usePipeline();
  const { changes } = useDraft();
  const { preset, zoom } = useView().view;
  const ranges = { ...(isTimed ? RANGES : UNTIMED_RANGES), ...(zoom && { zoom: 'As zoomed' }) };
  const [range, setRange] = useState<Range>(
    preset && preset !== 'live' && preset in ranges ? preset : info.source.wholeFile || !isTimed ? 'all' : '24h',
  );
  const window = useMemo(() => (range === 'zoom' ? windowOf('all', zoom) : windowOf(range, null)), [range, zoom]);
  const asked = { pipeline: info.name, path: 'episodes', window, isReadable, refresh: useSourceRefresh(store) };

  // The draft's thresholds decide what lies in a band. A watch that is removed is shown as it is.
  const { watch: _, ...thresholds } = changes;
  const query = form ? queryOf(watch, thresholds) : queryOf(now, {});
  const settled = useDebounced(query, TYPING_PAUSE_MS);
  const details = useMemo(() => JSON.parse(settled), [settled]);
  const answer = useAnswer<EpisodePage>({ ...asked, details });

  const compares = !!form && !!now && (isChanged || Object.keys(thresholds).length > 0);
  const beforeQuery = queryOf(compares && answer.isCurrent ? now : undefined, { pin: answer.data?.covered.pin });
  const beforeDetails = useMemo(() => JSON.parse(beforeQuery), [beforeQuery]);
  const before = useAnswer<EpisodePage>({ ...asked, details: beforeDetails });

  const { refused } = answer;
  const mistakes: Problems = Object.fromEntries(
    Object.entries(query === settled && refused && refused.details === details ? refused.mistakes : {}).map(
      ([setting, message]) => [FORM_SETTINGS[setting.split('.').at(-1)!] ?? 'kind', message],
    ),
  );
  return {
    ...{ answer, mistakes, range, ranges, setRange },
    before: compares && before.details === beforeDetails ? before.data : undefined,
    isValid: (!form || !!watch) && !refused,
    isStale: query !== settled || answer.details !== details,
    verb: !form ? 'Would miss' : compares || !now ? 'Would raise' : 'Raises',
  };
}

function countText({ count, byWatch, rows }: EpisodePage): string {
  if (count === 0) return 'no alarms';
  const keys = rows.some(({ key }) => key) ? ` on ${formatCountOf(byWatch.preview!.keys, 'key')}` : '';
  return formatCountOf(count, 'alarm') + keys;
}

export function WatchPreview(
  preview: ReturnType<typeof useWatchPreview> & { name: string | undefined; children: ReactNode },
) {
  const { answer, before, range, ranges, setRange, isValid, isStale, verb, name = null, children } = preview;
  const page = isValid && answer.isCurrent && !answer.error ? answer.data : undefined;
  return (
    <section
      className="stack watch-preview"
      aria-label="On your history"
      aria-busy={isValid && isStale && !answer.error}
    >
      <div className="row">
        <p className="watch-verdict" role="status">
          <b>{page ? `${verb} ${countText(page)}` : 'On your history'}</b>{' '}
          {page && before && <span className="muted">against {countText(before)} now</span>}
        </p>
        <span className="row compact pushed">
          {children}
          <Segmented<Range> label="Range of history" choices={ranges} value={range} onChange={setRange} />
        </span>
      </div>
      <p className="small muted">
        {isValid ? (
          <WindowNote answer={answer}>
            {page && page.count > page.rows.length && `The longest ${page.rows.length} alarms are listed.`}
          </WindowNote>
        ) : (
          'Complete the sentence to see its alarms.'
        )}
      </p>
      {page && (
        <EpisodeTable
          label="Alarms of this watch"
          episodes={page.rows.map((row) => ({ ...row, watch: name }))}
          covered={page.covered}
          isOfOneWatch
        />
      )}
    </section>
  );
}
