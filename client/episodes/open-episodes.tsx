import { useState } from 'react';
import { formatClock, formatCount } from '../../shared/format.ts';
import type { Range } from '../charts/scale.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { EpisodeTable } from './episode-table.tsx';

/** The live episodes at one moment: a list that followed them would move its rows, and all below, under the pointer. */
export function OpenEpisodes({ store, onZoom }: { store: LiveStore; onZoom(range: Range): void }) {
  const look = () => ({ episodes: store.view.status.episodes, at: store.now });
  const [{ episodes, at }, setSeen] = useState(look);
  if (!episodes)
    return <p className="muted">Nothing is watched live. Choose a band under Watch and apply it to get alarms.</p>;
  const { count, longest } = episodes;
  return (
    <>
      <div className="row compact">
        <h3>
          {count ? formatCount(count) : 'None'} open at {formatClock(at)}
          {count > longest.length && `; the longest ${longest.length}`}
        </h3>
        <button type="button" className="button pushed" onClick={() => setSeen(look)}>
          Refresh
        </button>
      </div>
      <EpisodeTable label="Open episodes" episodes={longest} covered={undefined} onZoom={onZoom} />
    </>
  );
}
