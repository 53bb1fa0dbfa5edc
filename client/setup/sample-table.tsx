import { formatDateTime, formatValue, UNKNOWN } from '../../shared/format.ts';
import type { SampleRecord } from '../../shared/setup.ts';
import { REASONS } from '../rejected/reasons.ts';

/** Each record beside what is read from it, so that a misreading shows before anything runs. */
export function SampleTable({ records }: { records: SampleRecord[] }) {
  return (
    <table className="table setup-sample" aria-label="Sample records">
      <thead>
        <tr>
          <th>Record</th>
          <th>Key</th>
          <th>Time, in your zone</th>
          <th className="number">Value</th>
        </tr>
      </thead>
      <tbody>
        {[...records.entries()].map(([place, { text, key, time, value, reason }]) => (
          <tr key={place}>
            <td className="clipped muted" title={text}>
              <code>{text}</code>
            </td>
            {reason ? (
              <td colSpan={3} className="clipped failure">
                {REASONS[reason].title}
              </td>
            ) : (
              <>
                <td className="clipped">
                  <bdi>{key || UNKNOWN}</bdi>
                </td>
                <td>{time === null ? UNKNOWN : formatDateTime(time)}</td>
                <td className="number clipped">
                  <b>{formatValue(value)}</b>
                </td>
              </>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
