import { formatDuration, formatValues, UNKNOWN } from '../../shared/format.ts';
import type { Episode } from '../../shared/status.ts';
import type { Coverage } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';
import { FittedTable } from '../controls/fitted-table.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { KeyName } from '../pipeline/labels.tsx';
import { timeText } from '../window/window-note.tsx';

/** An episode with some of what came before and after it: at least a few readings, at the window's mean rate. */
export function rangeAround({ start, durationMs }: Episode, covered?: Coverage): Range {
  const meanGapMs = covered?.readings ? ((covered.to ?? 0) - (covered.from ?? 0)) / covered.readings : 0;
  const margin = Math.ceil(Math.max(durationMs / 2, meanGapMs * 10, covered?.timed === false ? 1 : 1000));
  return [start - margin, start + durationMs + margin];
}

interface Props {
  label: string;
  episodes: Episode[];
  covered: Coverage | undefined;
  onZoom(range: Range): void;
}

export function EpisodeTable({ label, episodes, covered, onZoom }: Props) {
  const { unit } = usePipeline().info.read;
  const hasKeys = episodes.some(({ key }) => key);
  const timed = covered?.timed ?? true;
  const extremes = formatValues(episodes.map(({ extreme }) => extreme));
  if (episodes.length === 0) return null;
  return (
    <FittedTable label={label}>
      <thead>
        <tr>
          {hasKeys && <th>Key</th>}
          <th>Start</th>
          <th className="number">Duration</th>
          <th className="number">Extreme {unit}</th>
          <th className="number">State</th>
        </tr>
      </thead>
      <tbody>
        {episodes.map((episode, index) => (
          <tr key={episode.id}>
            {hasKeys && (
              <td className="key-cell" title={episode.key}>
                <KeyName name={episode.key} />
              </td>
            )}
            <td data-label="Start">
              <button
                type="button"
                className="link number"
                title="Zoom to this episode"
                onClick={() => onZoom(rangeAround(episode, covered))}
              >
                {timeText(episode.start, timed)}
              </button>
            </td>
            <td className="number" data-label="Duration">
              {timed ? formatDuration(episode.durationMs) : UNKNOWN}
            </td>
            <td className="number" data-label="Extreme">
              <b>{extremes[index]}</b>
            </td>
            <td className={episode.open ? 'number caution' : 'number muted'} data-label="State">
              {episode.open ? 'open' : 'closed'}
            </td>
          </tr>
        ))}
      </tbody>
    </FittedTable>
  );
}
