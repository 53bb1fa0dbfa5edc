import { useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { useCall } from '../connection/http.ts';
import { Failure } from '../controls/notice.tsx';
import type { ChosenSource } from './suggestions.ts';

const MAX_LISTED = 200;

interface Props {
  onChoose(chosen: ChosenSource): void;
}

function Topics({ onChoose }: Props) {
  const { data, error } = useCall<string[]>('api/setup/topics');
  const [search, setSearch] = useState('');
  if (error) return <Failure message={error} />;
  const found = data?.filter((topic) => topic.toLowerCase().includes(search.trim().toLowerCase())) ?? [];
  return (
    <div className="setup-topics stack">
      <input
        type="search"
        className="field"
        aria-label="Find a topic"
        placeholder="Find a topic…"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <ul aria-label="Topics">
        {found.slice(0, MAX_LISTED).map((topic) => (
          <li key={topic}>
            <button type="button" onClick={() => onChoose({ source: { topic }, label: topic })}>
              {topic}
            </button>
          </li>
        ))}
        {found.length === 0 && <li className="muted">{data ? 'No topic was found.' : 'Asking the cluster…'}</li>}
        {found.length > MAX_LISTED && (
          <li className="muted">Search to see {formatCountOf(found.length - MAX_LISTED, 'more topic')}.</li>
        )}
      </ul>
    </div>
  );
}

export function TopicList({ brokers, onChoose }: Props & { brokers: string[] }) {
  return (
    <section className="stack">
      <h3 className="clipped">
        From a topic {brokers.length > 0 && <span className="muted small">at {brokers.join(', ')}</span>}
      </h3>
      {brokers.length > 0 ? (
        <Topics onChoose={onChoose} />
      ) : (
        <p className="muted">
          No Kafka cluster is configured. To choose among its topics, start Sidestream with the address of its brokers.
        </p>
      )}
    </section>
  );
}
