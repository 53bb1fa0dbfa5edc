import { useMemo, useState } from 'react';
import type { Tiles } from '../../shared/alarm-queries.ts';
import type { Alarm, AlarmList } from '../../shared/alarms.ts';
import { formatCount, formatRow } from '../../shared/format.ts';
import type { EpisodePage } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { hasTimes, type Span, spanMsOf } from '../address/view.ts';
import { ViewLink } from '../address/view-link.tsx';
import type { Range } from '../charts/scale.ts';
import { Button } from '../controls/buttons.tsx';
import { keyText } from '../pipeline/labels.tsx';
import type { WindowAnswer } from '../window/use-window.ts';
import { useZone } from '../zone/use-zone.ts';
import { HistoryNote } from './history-note.tsx';
import { alarmedAfter, type Bar, lanesOf, type Seen, shiftOf } from './lanes.ts';
import { chartOfEpisode } from './links.ts';
import type { Source } from './sources.tsx';
import { percentOf, TimeGrid } from './time-grid.tsx';
import { useHeld } from './use-held.ts';
import { lengthText, minuteText, STATES } from './words.ts';

const FIRST_LANES = 12;
const WALL_LANES = 9;
const MAX_LANES = 100;

const SPAN_TEXTS: Record<Span, [short: string, title: string]> = {
  '1h': ['1 h', 'The last hour'],
  '12h': ['12 h', 'The last 12 hours'],
  '24h': ['24 h', 'The last 24 hours'],
  '7d': ['7 d', 'The last 7 days'],
  all: ['All', 'From the beginning'],
};

/** Readings seldom begin just where a span does. */
const NEARLY_ALL = 0.95;

/** Names what is drawn, where the readings reach less far back than the span. */
function titleOf(span: Span, [from, to]: Range): string {
  const isShorter = to - from < (spanMsOf(span) ?? 0) * NEARLY_ALL;
  return isShorter ? `The last ${lengthText(Math.max(to - from, 1000))}` : SPAN_TEXTS[span][1];
}

function useSeen(list: AlarmList | undefined, page: EpisodePage | undefined, slowKeys: Props['slowKeys']): Seen {
  const [last, setLast] = useState<{ list?: AlarmList; page?: EpisodePage; alarmed: Set<string> }>({
    alarmed: new Set(),
  });
  const { alarmed } = last;
  if (last.list !== list || last.page !== page)
    setLast({ list, page, alarmed: alarmedAfter(alarmed, list?.alarms ?? [], page?.rows ?? []) });
  return useMemo(() => ({ alarmed, slowMs: new Map(slowKeys) }), [alarmed, slowKeys]);
}

interface Props {
  source: Source;
  span: Span;
  list: AlarmList | undefined;
  answer: WindowAnswer<EpisodePage>;
  slowKeys: Tiles['slowKeys'] | undefined;
  isWall: boolean;
}

export function Timeline({ source, span, list, answer, slowKeys, isWall }: Props) {
  const { view, changeView } = useView();
  const zone = useZone();
  const [isLong, setLong] = useState(false);
  const { info } = source.store.view;
  const isTimed = hasTimes(info);
  const page = answer.isCurrent ? answer.data : undefined;
  const seen = useSeen(list, page, slowKeys);

  const { time, lanes } = useMemo(() => {
    const alarms = list?.alarms ?? [];
    const latest = Math.max(page?.covered.to ?? Number.POSITIVE_INFINITY, source.store.now);
    const endsOf = (alarm: Alarm) => [0, alarm.durationMs].map((ms) => alarm.start + shiftOf(alarm, seen, latest) + ms);
    const times = [
      ...[page?.covered.from, page?.covered.to].flatMap((time) => time ?? []),
      ...(isTimed ? alarms.flatMap(endsOf) : []),
    ];
    const to = Math.max(...times);
    const from = Math.min(Math.max(Math.min(...times), to - (spanMsOf(span) ?? to - Math.min(...times))), to - 1);
    const time: Range = [from, to];
    return { time, lanes: lanesOf(list ?? { alarms }, page?.rows ?? [], seen, time, isTimed) };
  }, [list, page, seen, span, isTimed]);

  const { rows, holder } = useHeld(lanes);
  const shown = rows.slice(0, isWall ? WALL_LANES : isLong ? MAX_LANES : FIRST_LANES);
  const { now } = source.store;
  const timeText = (at: number) => (isTimed ? minuteText(zone, at, now) : formatRow(at));
  const isNow = !source.isLost && Math.abs(now - time[1]) < Math.max((time[1] - time[0]) / 100, 60_000);
  const barText = ({ episode, start, end, state, isPending }: Bar) => {
    const openText = isPending ? 'still going on, with no alarm yet' : 'still open';
    const length = end === null ? openText : isTimed ? `for ${lengthText(end - start)}` : `to ${formatRow(end)}`;
    const name = [keyText(episode.key), episode.watch ?? []].flat().join(' ');
    return `${name}: ${STATES[state].word.toLowerCase()}, from ${timeText(start)}, ${length}`;
  };
  const notes = [
    page && page.count > page.rows.length
      ? `some of ${formatCount(page.count)} alarms`
      : lanes.length > shown.length && `and ${formatCount(lanes.length - shown.length)} more`,
    page?.covered.cutShort && 'the source no longer holds the earlier readings',
  ].filter(Boolean);

  return (
    <section className="card timeline" aria-label={view.isAll ? `Timeline of ${source.name}` : 'Timeline'}>
      <div className="card-head">
        <div className="headline">
          <h3>{page?.covered.readings ? titleOf(span, time) : SPAN_TEXTS[span][1]}</h3>
          <p className="small muted">{isTimed && zone.name}</p>
        </div>
        {isTimed && !isWall && (
          <select
            className="field"
            aria-label="Span"
            value={span}
            onChange={({ target }) => changeView({ span: target.value as Span })}
          >
            {Object.entries(SPAN_TEXTS).map(([value, [text]]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        )}
      </div>
      {shown.length > 0 ? (
        <div className="lanes" {...holder}>
          <TimeGrid time={time} isTimed={isTimed} endLabel={isNow ? 'now' : timeText(time[1])} />
          <ul>
            {shown.map(({ row: { id, bars } }) => (
              <li key={id}>
                <span className="lane-mark" data-state={bars[0]!.state} data-mark={STATES[bars[0]!.state].mark} />
                <span className="clipped clipped-start">
                  <bdi>{keyText(bars[0]!.episode.key)}</bdi>
                </span>
                <span className="small muted clipped">{bars[0]!.episode.watch}</span>
                <span className="lane">
                  {bars.map((bar, at) => (
                    <ViewLink
                      key={bar.episode.id}
                      to={chartOfEpisode(source, bar.episode)}
                      className="bar"
                      data-state={bar.state}
                      data-open={bar.end === null && !bar.isPending}
                      data-pending={bar.isPending}
                      title={barText(bar)}
                      tabIndex={at < 5 ? undefined : -1}
                      style={{
                        right: `calc(100% - ${percentOf(time, bar.end ?? time[1])})`,
                        width: `calc(${percentOf(time, bar.end ?? time[1])} - ${percentOf(time, bar.start)})`,
                      }}
                    />
                  ))}
                </span>
              </li>
            ))}
          </ul>
        </div>
      ) : (
        page && (
          <p className="muted">{page.covered.readings > 0 ? 'No alarm in these readings.' : 'No readings yet.'}</p>
        )
      )}
      <HistoryNote source={source} answer={answer} />
      {(notes.length > 0 || isLong) && (
        <p className="card-more row compact muted number">
          {notes.join('; ')}
          {!isWall && (isLong || rows.length > FIRST_LANES) && (
            <Button onClick={() => setLong(!isLong)}>{isLong ? 'Show fewer' : 'Show more'}</Button>
          )}
        </p>
      )}
    </section>
  );
}
