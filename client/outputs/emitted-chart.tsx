import { useCallback, useState } from 'react';
import { formatCountOf, formatValues } from '../../shared/format.ts';
import { type Area, Axes } from '../charts/axes.tsx';
import { LIVE_AGES, type Plot, xOf, yOf } from '../charts/plot.ts';
import { axisAround, type ValueAxis } from '../charts/value-axis.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { TEXT_INTERVAL_MS, unlessEqual, useLive } from '../connection/use-live.ts';
import { valueName } from '../pipeline/labels.tsx';
import { type Column, emittedColumns } from './emitted-columns.ts';

/** The last minute of an output of the process function. Records have any form, so each lies at its reading's value. */
export function EmittedChart({ store, output }: { store: LiveStore; output: string }) {
  const select = useCallback(
    ({ ticks, now }: LiveStore, previous?: { columns: Column[]; extremes: number[]; values: ValueAxis }) => {
      const columns = emittedColumns(ticks, output, now);
      const extremes = columns.flatMap(({ min, max }) => [min, max]);
      const values = unlessEqual(axisAround(extremes, [], previous?.values), previous?.values);
      return unlessEqual({ columns, extremes, values }, previous);
    },
    [output],
  );
  const { columns, extremes, values } = useLive(store, select, TEXT_INTERVAL_MS);
  const [area, setArea] = useState<Area>();
  const plot: Plot | undefined = area && { ...area, time: LIVE_AGES, values };
  const count = columns.reduce((sum, column) => sum + column.count, 0);
  const [least, most] = count > 0 ? formatValues([Math.min(...extremes), Math.max(...extremes)]) : [];
  const value = valueName(store.view.info.read.value) ?? 'value';
  return (
    <>
      <figure className="chart emitted-chart" data-blank={count === 0}>
        <Axes
          label={`Chart of ${output}`}
          time={LIVE_AGES}
          timeKind="age"
          values={values}
          width={area?.width ?? 0}
          onArea={setArea}
        />
        {plot && (
          <svg className="chart-plot" style={area} aria-hidden="true">
            <path
              d={columns.map(({ age, min, max }) => `M${xOf(plot, age)} ${yOf(plot, min)}V${yOf(plot, max)}`).join('')}
            />
          </svg>
        )}
      </figure>
      <p className="small muted">
        {formatCountOf(count, 'record')} in the last minute
        {count > 0 && `, emitted for readings with ${value} from ${least} to ${most}`}.
      </p>
    </>
  );
}
