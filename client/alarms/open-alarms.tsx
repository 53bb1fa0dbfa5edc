import { type ReactNode, useState } from 'react';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { type Action, AlarmRow } from './alarm-row.tsx';
import { AcknowledgeDialog, MuteDialog, MutesDialog, RetireDialog } from './dialogs.tsx';
import type { Source } from './sources.tsx';
import type { Summary } from './summary.ts';
import { useTrends } from './trend.tsx';
import { type ListedAlarm, type ListedMute, MAX_LISTED, useFoundAlarms } from './use-alarms.ts';
import { useHeld } from './use-held.ts';
import { WallButton } from './wall-button.tsx';
import { shareText } from './words.ts';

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

/** An alarm gets an earlier start, and so another id, when its watch has read the past. */
const isSame = ({ id, source, alarm }: ListedAlarm, earlier: ListedAlarm) =>
  id === earlier.id ||
  (source.name === earlier.source.name &&
    (['partition', 'watch', 'key'] as const).every((part) => alarm[part] === earlier.alarm[part]) &&
    alarm.start < earlier.alarm.start);

export function OpenAlarms({ sources, summary, alarms: urgent, mutes, isAll, isWall, canEdit, headline }: Props) {
  const [isLong, setLong] = useState(false);
  const [open, setOpen] = useState<{ action: Action; listed?: ListedAlarm }>();
  const [search, setSearch] = useState('');
  const found = useFoundAlarms(sources, isWall ? '' : search.trim());
  const alarms = found?.alarms ?? urgent;
  const { rows, holder } = useHeld(alarms, found?.search);
  const shown = rows.slice(0, isWall ? WALL_ROWS : isLong ? MAX_LISTED : FIRST_ROWS);
  const current = shown.filter(({ isGone }) => !isGone).map(({ row }) => row);
  const trends = useTrends(sources, current);
  const more =
    rows.length > shown.length || alarms.length === MAX_LISTED ? (found ?? summary).open - current.length : 0;
  const close = () => setOpen(undefined);
  // Someone else may acknowledge it while its dialog is open.
  const chosen = open?.listed && (alarms.find((each) => isSame(each, open.listed!)) ?? open.listed);
  const retire = () => setOpen({ ...open, action: 'retire' });
  return (
    <>
      <section className="card open-alarms" aria-label="Open alarms" data-tone={summary.doubts[0]?.tone}>
        <div className="card-head">
          {headline}
          {mutes.length > 0 && (
            <button type="button" className="link muted" onClick={() => setOpen({ action: 'mutes' })}>
              {formatCountOf(mutes.length, 'mute')} ›
            </button>
          )}
          <WallButton subject={isAll ? 'All pipelines' : sources[0]!.name} />
        </div>
        {!isWall && (summary.open > MAX_LISTED || search) && (
          <div className="alarm-search row">
            <input
              className="field"
              type="search"
              aria-label="Search alarms"
              placeholder="Search by key, group or watch…"
              maxLength={200}
              value={search}
              onChange={({ target }) => setSearch(target.value)}
            />
            <span className="muted number" role="status">
              {found && !found.error && `${shareText(found.open, summary.open)} found`}
            </span>
          </div>
        )}
        {found?.error && <Failure message={found.error} />}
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
          <p className="card-more row compact muted number">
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
