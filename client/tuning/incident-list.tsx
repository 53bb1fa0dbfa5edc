import { useState } from 'react';
import { formatCount, formatRow } from '../../shared/format.ts';
import { identityOf } from '../../shared/incident-changes.ts';
import type { Incident, Score } from '../../shared/tuning.ts';
import { delayText } from '../../shared/watch-text.ts';
import { Button } from '../controls/buttons.tsx';
import { FittedTable } from '../controls/fitted-table.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useZone } from '../zone/use-zone.ts';
import type { Incidents } from './use-incidents.tsx';

const FIRST_SHOWN = 12;

interface Props {
  incidents: Incidents;
  score: Score | undefined;
  onEdit(incident: Incident): void;
}

export function IncidentList({ incidents: { list = [], change }, score, onEdit }: Props) {
  const { isTimed } = usePipeline();
  const zone = useZone();
  const [showsAll, setShowsAll] = useState(false);
  const { error, run } = useAction();
  if (list.length === 0) return null;
  const caught = new Map(score?.incidents.map((each) => [identityOf(each), each.caughtAt]));
  const timeText = isTimed ? zone.dateTime : formatRow;
  const outcomeOf = (incident: Incident) => {
    const at = caught.get(identityOf(incident));
    if (at === undefined) return <span className="muted">{score && 'Not in these readings'}</span>;
    if (at === null) return <span className="failure">✗ Missed</span>;
    return <span className="good">✓ Caught after {delayText(at - incident.from, isTimed)}</span>;
  };
  return (
    <section className="card stack tuning-table" aria-label="Incidents">
      <div className="row">
        <h2>Incidents</h2>
        <span className="row compact pushed">
          {list.length > FIRST_SHOWN && (
            <Button onClick={() => setShowsAll(!showsAll)}>
              {showsAll ? 'Show fewer' : `Show all ${formatCount(list.length)}`}
            </Button>
          )}
          <Button onClick={() => run(() => change({ remove: list }, 'Removed all incidents.'))}>Remove all</Button>
        </span>
        <DockedFailure title="Not removed." message={error} />
      </div>
      <FittedTable label="Incidents">
        <thead>
          <tr>
            <th>From</th>
            <th>To</th>
            <th>What</th>
            <th>Outcome</th>
            <th>
              <span className="unseen">Edit</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {(showsAll ? list : list.slice(0, FIRST_SHOWN)).map((incident) => (
            <tr key={identityOf(incident)}>
              <td data-label="From">{timeText(incident.from)}</td>
              <td data-label="To">{timeText(incident.to)}</td>
              <td className="wrapped tuning-words">
                <bdi>{[incident.key, incident.note].filter(Boolean).join(': ')}</bdi>
              </td>
              <td>{outcomeOf(incident)}</td>
              <td className="number compact">
                <Button
                  aria-label={`Edit the incident from ${timeText(incident.from)}`}
                  onClick={() => onEdit(incident)}
                >
                  Edit
                </Button>
              </td>
            </tr>
          ))}
        </tbody>
      </FittedTable>
    </section>
  );
}
