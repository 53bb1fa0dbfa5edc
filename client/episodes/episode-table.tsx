import { formatDuration, formatRow, formatValues, UNKNOWN } from '../../shared/format.ts';
import type { Coverage, EpisodeRow } from '../../shared/window.ts';
import type { Range } from '../charts/scale.ts';
import { FittedTable } from '../controls/fitted-table.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { KeyName } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';

/** An episode with some of what came before and after it: at least a few readings, at the window's mean rate. */
export function rangeAround({ start, end }: EpisodeRow, covered?: Coverage): Range {
  const meanGapMs = covered?.readings ? ((covered.to ?? 0) - (covered.from ?? 0)) / covered.readings : 0;
  const margin = Math.ceil(Math.max((end - start) / 2, meanGapMs * 10, covered?.timed === false ? 1 : 1000));
  return [start - margin, end + margin];
}

interface Props {
  label: string;
  episodes: EpisodeRow[];
  covered: Coverage | undefined;
  onZoom(range: Range): void;
}

export function EpisodeTable({ label, episodes, covered, onZoom }: Props) {
  const { info, isTimed } = usePipeline();
  const zone = useZone();
  const hasKeys = episodes.some(({ key }) => key);
  const timed = covered?.timed ?? isTimed;
  const lengthLabel = timed ? 'Duration' : 'End';
  const extremes = formatValues(episodes.map(({ extreme }) => extreme));
  if (episodes.length === 0) return null;
  return (
    <FittedTable label={label}>
      <thead>
        <tr>
          {hasKeys && <th>Key</th>}
          <th>Start</th>
          <th className="number">{lengthLabel}</th>
          <th className="number">Extreme {info.read.unit}</th>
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
              {!timed && episode.start === 0 ? (
                UNKNOWN
              ) : (
                <button
                  type="button"
                  className="link number"
                  title="Zoom to this episode"
                  onClick={() => onZoom(rangeAround(episode, covered))}
                >
                  {timed ? zone.dateTime(episode.start) : formatRow(episode.start)}
                </button>
              )}
            </td>
            <td className="number" data-label={lengthLabel}>
              {timed
                ? formatDuration(episode.durationMs)
                : episode.open || episode.goesOn
                  ? UNKNOWN
                  : formatRow(episode.end)}
            </td>
            <td className="number" data-label="Extreme">
              <b>{extremes[index]}</b>
            </td>
            <td className={episode.open ? 'number caution' : 'number muted'} data-label="State">
              {episode.goesOn ? 'Goes on past this range' : episode.open ? 'open' : 'closed'}
            </td>
          </tr>
        ))}
      </tbody>
    </FittedTable>
  );
}
