import { formatCount, UNKNOWN } from '../../shared/format.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { useZone } from '../zone/use-zone.ts';

export function Workers({ store }: { store: LiveStore }) {
  const { source, read, group, compute = {}, late } = store.view.info;
  const { workers, partitions, gaps, lastReadingAt } = useStatus(store);
  const zone = useZone();
  const facts = {
    [source.label]: source.name,
    ...(source.isPartitioned && { Partitions: formatCount(partitions) }),
    Format: read.format,
    Key: read.key,
    Time: read.time,
    Value: read.value,
    ...(group && { Group: group }),
    ...Object.fromEntries(
      Object.entries(compute).map(([name, text]) => [`Computed ${name}`, <code key={name}>{text}</code>]),
    ),
    ...(late && { 'Late after': late }),
    'Last reading': lastReadingAt && `${zone.time(lastReadingAt)} ${zone.name}`,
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
      {gaps.map(({ partition, from, at, message }) => (
        <p key={`${partition} ${from} ${at}`}>
          {message} <span className="muted">Noticed {zone.dateTime(at)}.</span>
        </p>
      ))}
    </>
  );
}
