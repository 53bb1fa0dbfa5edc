import './readings-table.css';
import { memo, useState } from 'react';
import { formatRow, formatValues } from '../../shared/format.ts';
import type { Reading } from '../../shared/protocol.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { KeyName } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';

/** Rows are keyed by position, so an update changes only text. */
const ROWS = [0, 1, 2, 3, 4, 5];

interface Props {
  /** Newest first. */
  readings: Reading[];
  /** False if nothing tells when they were taken or arrived. Their `at` is then a row number. */
  isTimed?: boolean;
  band: number;
}

export const ReadingsTable = memo(function ReadingsTable({ readings, isTimed = true, band }: Props) {
  const show = useShowDetail();
  const zone = useZone();
  const { read } = usePipeline().info;
  const [isPointedAt, setPointedAt] = useState(false);
  const [isFocused, setFocused] = useState(false);
  // Frozen under the pointer or the focus, so that a click opens the intended row.
  const shown = useFrozen(readings, isPointedAt || isFocused);
  const values = formatValues(shown.map(({ value }) => value));
  const hasKeys = read.key !== null || shown.some(({ key }) => key);
  return (
    <div className="readings" onPointerEnter={() => setPointedAt(true)} onPointerLeave={() => setPointedAt(false)}>
      <table
        className="table"
        aria-label="Newest readings"
        onFocus={({ target }) => setFocused(target.matches(':focus-visible'))}
        onBlur={() => setFocused(false)}
      >
        <thead>
          <tr>
            <th className="readings-time">{isTimed ? 'Time' : 'Row'}</th>
            {hasKeys && <th>Key</th>}
            <th className="number" style={{ width: `${Math.max(10, ...values.map(({ length }) => length + 3))}ch` }}>
              {read.unit || 'Value'}
            </th>
          </tr>
        </thead>
        <tbody>
          {ROWS.map((row) => {
            const reading = shown[row];
            if (!reading) return null;
            return (
              <tr key={row}>
                <td className="muted readings-time">
                  <button
                    type="button"
                    onClick={() => show({ kind: 'record', reading, band, row: isTimed ? undefined : reading.at })}
                  >
                    {isTimed ? zone.time(reading.time ?? reading.at) : formatRow(reading.at)}
                  </button>
                </td>
                {hasKeys && (
                  <td className="clipped">
                    <KeyName name={reading.key} />
                  </td>
                )}
                <td className="number">
                  <b>{values[row]}</b>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
});
