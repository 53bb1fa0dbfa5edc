import { chartedWatchOf } from '../../shared/alarm-link.ts';
import { formatDuration, formatRow, formatValues, UNKNOWN } from '../../shared/format.ts';
import type { Coverage, EpisodeRow } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { STATES } from '../alarms/words.ts';
import type { Range } from '../charts/scale.ts';
import { FittedTable } from '../controls/fitted-table.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { groupText, KeyName } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';

/** An episode with some of what came before and after it: at least a few readings, at the window's mean rate. */
export function zoomAround({ start, end }: EpisodeRow, covered?: Coverage): Range {
  const meanGapMs = covered?.readings ? ((covered.to ?? 0) - (covered.from ?? 0)) / covered.readings : 0;
  const margin = Math.ceil(Math.max((end - start) / 2, meanGapMs * 10, covered?.timed === false ? 1 : 1000));
  return [start - margin, end + margin];
}

interface Props {
  label: string;
  episodes: EpisodeRow[];
  covered: Coverage | undefined;
  /** Leaves out the watch and its severity, where the list is about one. */
  isOfOneWatch?: boolean;
}

export function EpisodeTable({ label, episodes, covered, isOfOneWatch }: Props) {
  const { info, isTimed } = usePipeline();
  const zone = useZone();
  const { changeView } = useView();
  const show = useShowDetail();
  const showChart = (episode: EpisodeRow) => {
    const { key, group } = episode;
    changeView({
      screen: 'split',
      watch: chartedWatchOf(episode),
      zoom: zoomAround(episode, covered),
      keys: key ? [key] : [],
      ...(group !== null && { group }),
    });
    show(null);
  };
  const hasWatches = !isOfOneWatch && episodes.some(({ watch, severity }) => watch !== null || severity !== 'warning');
  const hasGroups = episodes.some(({ group }) => group !== null);
  const hasKeys = episodes.some(({ key }) => key);
  const timed = covered?.timed ?? isTimed;
  const lengthLabel = timed ? 'Duration' : 'End';
  const valueLabel = episodes.some(({ limit }) => limit !== null) ? 'Extreme' : 'Value';
  const extremes = formatValues(episodes.map(({ extreme }) => extreme));
  const isOfValue = ({ kind, field }: EpisodeRow) => kind === 'when' || field === null || field === info.read.value;
  if (episodes.length === 0) return null;
  return (
    <FittedTable label={label}>
      <thead>
        <tr>
          {hasKeys && <th>Key</th>}
          {hasGroups && <th>Group</th>}
          {hasWatches && <th>Watch</th>}
          {hasWatches && <th>Severity</th>}
          <th>Start</th>
          <th className="number">{lengthLabel}</th>
          <th className="number">
            {valueLabel} {episodes.every(isOfValue) && info.read.unit}
          </th>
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
            {hasGroups && (
              <td className="wrapped" data-label="Group">
                {groupText(episode.group ?? '')}
              </td>
            )}
            {hasWatches && (
              <>
                <td data-label="Watch">{episode.watch ?? UNKNOWN}</td>
                <td className={episode.severity === 'critical' ? 'failure' : 'caution'} data-label="Severity">
                  {STATES[episode.severity].word}
                </td>
              </>
            )}
            <td data-label="Start">
              {!timed && episode.start === 0 ? (
                UNKNOWN
              ) : (
                <button
                  type="button"
                  className="link number"
                  title="Show the chart around this alarm"
                  onClick={() => showChart(episode)}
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
            <td className="number" data-label={valueLabel}>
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
