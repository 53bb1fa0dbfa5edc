import './history.css';
import { useMemo } from 'react';
import type { Trends } from '../../shared/alarm-queries.ts';
import { testedBy, watchesOf } from '../../shared/watch.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { useView } from '../address/use-view.ts';
import { valuesOf } from '../charts/plot.ts';
import { type Range, steadyRange } from '../charts/scale.ts';
import { valueTicks } from '../charts/ticks.ts';
import { IconButton } from '../controls/buttons.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { keyText } from '../pipeline/labels.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { useWindow } from '../window/use-window.ts';
import { percentOf, TimeGrid } from './time-grid.tsx';
import { pathOf } from './trend.tsx';

const COLUMNS = 400;
const TRUTH = { values: [0, 1], label: (value: number) => String(value === 1) };

/** What an alarm's watch tests, for its key. The charts of the bands show neither another field nor its limit. */
export function WatchChart() {
  const { view } = useView();
  const watch = watchesOf(useDraft().drafted).find(({ name = '' }) => name === view.watch);
  return watch && view.keys.length === 1 && <Chart watch={watch} keyName={view.keys[0]!} />;
}

function Chart({ watch, keyName }: { watch: Watch; keyName: string }) {
  const { view, changeView } = useView();
  const { info, group } = usePipeline();
  const { name = null, above, below, when } = watch;
  const drafted = useDraft().changes.watch;
  const details = useMemo(
    () => ({ lines: [{ key: keyName, watch: name }], columns: COLUMNS, watch: drafted }),
    [keyName, name, drafted],
  );
  const { data, error, isCurrent } = useWindow<Trends>('trends', details);

  const limits = above ?? below;
  const limit = typeof limits === 'object' ? Object.entries(limits).find(([each]) => each === group)?.[1] : limits;
  const runs = (isCurrent && data?.lines[0]) || [];
  const time: Range = view.zoom ?? [data?.covered.from ?? 0, data?.covered.to ?? 0];
  const values: Range = when ? [-0.2, 1.2] : steadyRange([...valuesOf(runs), ...(limit === undefined ? [] : [limit])]);
  const ticks = when ? TRUTH : valueTicks(values, 3);
  const title = `${testedBy(watch) ?? info.read.value ?? 'The value'} of ${keyText(keyName)}`;
  return (
    <section className="card watch-chart" aria-label="Watched field">
      <div className="card-head compact">
        <div className="headline">
          <h2 className="clipped">{title}</h2>
          <p className="muted clipped">
            {name ?? 'watched'}
            {limit !== undefined && `: alarm ${above === undefined ? 'below' : 'above'} ${limit}`}
          </p>
        </div>
        <IconButton icon="close" label="Close this chart" onClick={() => changeView({ watch: null })} />
      </div>
      <div className="watch-plot chart">
        {runs.length > 0 && time[0] < time[1] ? (
          <>
            <TimeGrid time={time} isTimed={data!.covered.timed} />
            {ticks.values.map((value) => (
              <span key={value} className="watch-tick small muted number" style={{ bottom: percentOf(values, value) }}>
                {ticks.label(value)}
              </span>
            ))}
            <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`Chart of ${title}`}>
              {limit !== undefined && (
                <path className="trend-limit" d={pathOf({ time, runs: [[time[0], limit, time[1], limit]] }, values)} />
              )}
              <path className="trend-line" d={pathOf({ time, runs }, values)} />
            </svg>
          </>
        ) : (
          <p className={error ? 'failure' : 'muted'}>
            {error ?? (isCurrent ? 'No reading of this range has it.' : 'Reading the source…')}
          </p>
        )}
      </div>
    </section>
  );
}
