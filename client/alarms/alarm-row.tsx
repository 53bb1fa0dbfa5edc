import { stateOf } from '../../shared/alarm-state.ts';
import { phraseOf } from '../../shared/alarm-text.ts';
import type { Alarm, Mute } from '../../shared/alarms.ts';
import { UNKNOWN } from '../../shared/format.ts';
import { hasTimes } from '../address/view.ts';
import { ViewLink } from '../address/view-link.tsx';
import { groupText, keyText } from '../pipeline/labels.tsx';
import { useZone } from '../zone/use-zone.ts';
import { chartOfEpisode } from './links.ts';
import { SmallTrend, type Trend } from './trend.tsx';
import type { ListedAlarm } from './use-alarms.ts';
import { lengthText, minuteText, STATES } from './words.ts';

export type Action = 'acknowledge' | 'mute' | 'mutes' | 'retire';

interface Props {
  listed: ListedAlarm;
  trend: Trend | undefined;
  /** Those of its pipeline. */
  mutes: Mute[];
  showsPipeline: boolean;
  /** Set for an alarm that has left the list but keeps its row: the text that replaces its buttons. */
  gone: string | null;
  /** Null where nothing can be changed. */
  onAction: ((action: Action) => void) | null;
}

const covers = (mute: Mute, alarm: Alarm) =>
  (['key', 'group', 'watch'] as const).every((part) => mute[part] === undefined || mute[part] === (alarm[part] ?? ''));

interface AlarmActionProps {
  label: string;
  /** What was done, which then takes the label's place. */
  done: string | false | undefined;
  disabled: boolean;
  onClick: (() => void) | null;
}

/** The same button before and after the action, so that it keeps the focus. */
function AlarmAction({ label, done, disabled, onClick }: AlarmActionProps) {
  if (!onClick) return done && <span className="small muted clipped">{done}</span>;
  return (
    <button
      type="button"
      className={done ? 'link small muted clipped' : 'button'}
      title={done || undefined}
      aria-haspopup="dialog"
      disabled={disabled}
      onClick={onClick}
    >
      {done || label}
    </button>
  );
}

export function AlarmRow({ listed: { alarm, source }, trend, mutes, showsPipeline, gone, onAction }: Props) {
  const zone = useZone();
  const { key, group, kind, severity, acknowledgement, acknowledged, muted } = alarm;
  const { info } = source.store.view;
  const isTimed = hasTimes(info);
  const timeText = (time: number) => minuteText(zone, time, source.store.now);
  const [before, value, after] = phraseOf(alarm, info.read);
  const place = [showsPipeline ? source.name : [], group === null ? [] : groupText(group)].flat().join(' · ');
  const until = Math.max(...mutes.filter((mute) => covers(mute, alarm)).map((mute) => mute.until));
  const note = acknowledgement?.note ? `: ${acknowledgement.note}` : '';
  return (
    <li className="alarm" data-state={gone ? 'closed' : stateOf(alarm)}>
      <span className="alarm-severity">
        <span aria-hidden="true">{STATES[severity].mark}</span> {STATES[severity].word}
      </span>
      <ViewLink className="alarm-key" to={chartOfEpisode(source, alarm)} title={alarm.watch ?? undefined}>
        <b className="clipped clipped-start">
          <bdi>{keyText(key)}</bdi>
        </b>
      </ViewLink>
      <span className="alarm-phrase number" data-kind={kind}>
        {before}
        <b>{value}</b>
        {after}
        {kind === 'silent' && isTimed && (
          <>
            {value ? ' at ' : ' since '}
            <time>{timeText(alarm.start)}</time>
          </>
        )}
      </span>
      <span className="alarm-place muted clipped">{place}</span>
      <span className="alarm-duration number">{isTimed ? lengthText(alarm.durationMs) : UNKNOWN}</span>
      <SmallTrend trend={trend} limit={alarm.limit} />
      <span className="alarm-actions">
        {gone && <span className="small muted">{gone}</span>}
        {!gone && (acknowledged || !muted) && (
          <AlarmAction
            label="Acknowledge"
            done={acknowledgement && `Acknowledged ${timeText(acknowledgement.at)}${note}`}
            disabled={source.isLost}
            onClick={onAction && (() => onAction('acknowledge'))}
          />
        )}
        {!gone && (muted || !acknowledged) && (
          <AlarmAction
            label="Mute"
            done={muted && (until > 0 ? `Muted until ${timeText(until)}` : 'Muted')}
            disabled={source.isLost}
            onClick={onAction && (() => onAction(muted ? 'mutes' : 'mute'))}
          />
        )}
      </span>
    </li>
  );
}
