import { type ReactNode, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import { Button } from '../controls/buttons.tsx';
import { type Action, AlarmRow } from './alarm-row.tsx';
import { AcknowledgeDialog, MuteDialog, MutesDialog, RetireDialog } from './dialogs.tsx';
import type { Source } from './sources.tsx';
import type { Summary } from './summary.ts';
import { useTrends } from './trend.tsx';
import { type ListedAlarm, type ListedMute, MAX_LISTED } from './use-alarms.ts';
import { useHeld } from './use-held.ts';
import { WallButton } from './wall-button.tsx';

const FIRST_ROWS = 10;
const WALL_ROWS = 7;

interface Props {
  sources: Source[];
  summary: Summary;
  alarms: ListedAlarm[];
  mutes: ListedMute[];
  isAll: boolean;
  isWall: boolean;
  canEdit: boolean;
  headline: ReactNode;
}

export function OpenAlarms({ sources, summary, alarms, mutes, isAll, isWall, canEdit, headline }: Props) {
  const [isLong, setLong] = useState(false);
  const [open, setOpen] = useState<{ action: Action; listed?: ListedAlarm }>();
  const { rows, holder } = useHeld(alarms);
  const shown = rows.slice(0, isWall ? WALL_ROWS : isLong ? MAX_LISTED : FIRST_ROWS);
  const current = shown.filter(({ isGone }) => !isGone).map(({ row }) => row);
  const trends = useTrends(sources, current);
  const more = rows.length > shown.length || alarms.length === MAX_LISTED ? summary.open - current.length : 0;
  const close = () => setOpen(undefined);
  // Someone else may acknowledge it while its dialog is open.
  const chosen = alarms.find(({ id }) => id === open?.listed?.id) ?? open?.listed;
  const retire = () => setOpen({ ...open, action: 'retire' });
  return (
    <>
      <section className="card open-alarms" aria-label="Open alarms" data-tone={summary.doubts[0]?.tone}>
        <div className="board-head">
          {headline}
          {mutes.length > 0 && (
            <button type="button" className="link muted" onClick={() => setOpen({ action: 'mutes' })}>
              {formatCountOf(mutes.length, 'mute')} ›
            </button>
          )}
          <WallButton subject={isAll ? 'All pipelines' : sources[0]!.name} />
        </div>
        <ul className="alarm-list" {...holder}>
          {shown.map(({ row: listed, isGone }) => (
            <AlarmRow
              key={listed.id}
              listed={listed}
              trend={trends?.get(listed.id)}
              mutes={mutes.flatMap(({ source, mute }) => (source.name === listed.source.name ? mute : []))}
              showsPipeline={isAll}
              gone={isGone ? (alarms.length < MAX_LISTED ? 'Closed' : 'No longer listed') : null}
              onAction={canEdit && !isWall ? (action) => setOpen({ action, listed }) : null}
            />
          ))}
        </ul>
        {(more > 0 || (isLong && rows.length > FIRST_ROWS)) && (
          <p className="board-more row compact muted number">
            {more > 0 && `and ${formatCount(more)} more`}
            {!isWall && <Button onClick={() => setLong(!isLong)}>{isLong ? 'Show fewer' : 'Show more'}</Button>}
          </p>
        )}
      </section>
      {open?.action === 'acknowledge' && <AcknowledgeDialog listed={chosen!} onRetire={retire} onClose={close} />}
      {open?.action === 'mute' && <MuteDialog listed={chosen!} onRetire={retire} onClose={close} />}
      {open?.action === 'retire' && <RetireDialog listed={chosen!} onClose={close} />}
      {open?.action === 'mutes' && (
        <MutesDialog mutes={mutes} canEdit={canEdit && !isWall} showsPipeline={isAll} onClose={close} />
      )}
    </>
  );
}
