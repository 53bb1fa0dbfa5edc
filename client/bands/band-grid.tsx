import './bands.css';
import { type ReactNode, useState } from 'react';
import { formatCount, formatShare } from '../../shared/format.ts';
import type { Totals } from '../../shared/status.ts';
import type { WindowSpec } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import type { Cursor } from '../charts/time-chart.tsx';
import { Boundary } from '../controls/boundary.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { destinationsText, roleText } from '../pipeline/output-text.ts';
import { bandColour, bandSymbol } from '../theme/colours.ts';
import { DownloadButton } from '../window/download-button.tsx';
import { Caption } from './caption.tsx';

const NO_VALUES = 'These readings have no value to chart. If a field holds a number, name it in the value setting.';

interface Props {
  isPaused: boolean;
  /** Notes on how to read the charts. */
  caption: ReactNode;
  /** A band of null is all of them in one chart. */
  chart(band: number | null, cursor: Cursor): ReactNode;
  figures(band: number): ReactNode;
  readings(band: number): ReactNode;
}

/** A panel for each band, the highest first. */
export function BandGrid({ isPaused, caption, chart, figures, readings }: Props) {
  const { together } = useView().view;
  const { rule, info, lacksValues } = usePipeline();
  const [share, move] = useState<number | null>(null);
  const count = rule.bands.length;
  const untaken = info.hasProcessFunction ? 'to the process function' : 'only shown';
  return (
    <div className="bands" data-count={count}>
      <Caption isPaused={isPaused}>{lacksValues ? NO_VALUES : caption}</Caption>
      {together && !lacksValues && (
        <section className="card bands-together" aria-label="All bands">
          <Boundary name="The chart">{chart(null, { share, move })}</Boundary>
        </section>
      )}
      {[...rule.bands.entries()].reverse().map(([band, name]) => {
        const outputs = info.outputs
          .filter(({ takes }) => takes.includes(name))
          .sort((a, b) => a.takes.length - b.takes.length);
        const sinks = destinationsText(outputs);
        return (
          <section key={name} className="card band" aria-label={name}>
            <Boundary name={`The panel of ${name}`}>
              <div className="band-head">
                <h2 className="clipped" style={{ color: bandColour(band, count) }}>
                  <span aria-hidden="true">{bandSymbol(band, count)} </span>
                  {name}
                </h2>
                <span className="pill muted">{outputs[0] ? roleText(outputs[0]) : untaken}</span>
                <span className="band-sinks muted clipped" title={sinks}>
                  {sinks && `→ ${sinks}`}
                </span>
                {figures(band)}
              </div>
              {!together && !lacksValues && chart(band, { share, move })}
              {readings(band)}
            </Boundary>
          </section>
        );
      })}
    </div>
  );
}

interface FiguresProps {
  band: string;
  totals: Totals | undefined;
  /** The readings that `totals` counts, if they can be asked for again. */
  window: WindowSpec | undefined;
  isPartial?: boolean;
}

export function BandFigures({ band, totals, window, isPartial }: FiguresProps) {
  const { info, isReadable } = usePipeline();
  const remark = isPartial ? 'of the part read' : 'of this range';
  const count = totals && (totals.bands[band] ?? 0);
  return (
    <div className="band-figures compact">
      <span className="number muted">{`${formatShare(count ?? 0, totals ? totals.in - totals.rejected : 0)} ${remark}`}</span>{' '}
      <b className={isPartial ? 'number muted' : 'number'}>{`${formatCount(count)}${isPartial ? '+' : ''}`}</b>
      <DownloadButton
        {...{ info, count }}
        subject={band}
        path="readings.csv"
        window={isReadable ? window : undefined}
        details={{ band }}
        recount={({ bands }) => bands[band] ?? 0}
      />
    </div>
  );
}
