import { formatValue, UNKNOWN } from '../../shared/format.ts';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import { describeFound } from '../../shared/sample-words.ts';
import type { Sample } from '../../shared/setup.ts';
import { formatZonedTime } from '../../shared/zoned-time.ts';
import { REASONS } from '../rejected/reasons.ts';

/** Each record beside what is read from it, so that a misreading shows before anything runs. */
export function SampleTable({ sample }: { sample: Sample }) {
  const {
    records,
    read: { zone = DEFAULT_ZONE, group: groupField },
  } = sample;
  const hasGroups = groupField !== undefined;
  return (
    <table className="table setup-sample" aria-label="Sample records" data-groups={hasGroups}>
      <caption className="muted">{describeFound(sample, zone)}.</caption>
      <thead>
        <tr>
          <th>Record</th>
          <th>Key</th>
          <th className="clipped">Time, in {zone}</th>
          {hasGroups && <th>Group</th>}
          <th className="number">Value</th>
        </tr>
      </thead>
      <tbody>
        {[...records.entries()].map(([place, { text, key, time, group, value, reason }]) => (
          <tr key={place}>
            <td className="clipped muted" title={text}>
              <code>{text}</code>
            </td>
            {reason ? (
              <td colSpan={hasGroups ? 4 : 3} className="clipped failure">
                {REASONS[reason].title}
              </td>
            ) : (
              <>
                <td className="clipped">
                  <bdi>{key || UNKNOWN}</bdi>
                </td>
                <td className="clipped">{time === null ? UNKNOWN : formatZonedTime(time, zone)}</td>
                {hasGroups && (
                  <td className="clipped">
                    <bdi>{group || UNKNOWN}</bdi>
                  </td>
                )}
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
