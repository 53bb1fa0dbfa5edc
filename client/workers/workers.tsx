import { formatCount, formatDateTime, formatTime, UNKNOWN } from '../../shared/format.ts';
import type { Gap } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { originText } from '../records/record-text.tsx';

const GAPS: Record<Gap['kind'], string> = {
  skipped: 'Removed before it was read',
  reset: 'The source was replaced, so reading went back',
};

export function Workers({ store }: { store: LiveStore }) {
  const { source, read } = store.view.info;
  const { workers, gaps, lastReadingAt } = useStatus(store);
  const facts = {
    Source: source.name,
    Format: read.format,
    Key: read.key,
    Time: read.time,
    Value: read.value,
    'Last reading': lastReadingAt && formatTime(lastReadingAt),
  };
  return (
    <>
      <dl className="facts">
        {Object.entries(facts).flatMap(([name, value]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name} is`}>{value ?? UNKNOWN}</dd>,
        ])}
      </dl>
      <table className="table" aria-label="Workers">
        <thead>
          <tr>
            <th>Worker</th>
            <th>Partitions</th>
            <th className="number">Lag</th>
          </tr>
        </thead>
        <tbody>
          {workers.map(({ name, partitions, lag }) => (
            <tr key={name}>
              <td className="wrapped">{name}</td>
              <td className="wrapped">{partitions.join(', ') || 'none'}</td>
              <td className="number">{formatCount(lag)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {gaps.length > 0 && <h3>Gaps</h3>}
      {gaps.map(({ kind, partition, from, to, at }) => (
        <p key={`${partition} ${from} ${at}`}>
          <span className="caution">{GAPS[kind]}:</span> {originText(source.kind, { partition, offset: from })} to{' '}
          {formatCount(to)}. <span className="muted">Noticed {formatDateTime(at)}.</span>
        </p>
      ))}
    </>
  );
}
