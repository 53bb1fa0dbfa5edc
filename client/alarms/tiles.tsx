import { type KeyboardEvent, memo, useMemo } from 'react';
import type { Tile, TileGroup, Tiles } from '../../shared/alarm-queries.ts';
import type { AlarmList } from '../../shared/alarms.ts';
import { formatCount, formatCountOf, formatValue } from '../../shared/format.ts';
import { useView } from '../address/use-view.ts';
import { ViewLink } from '../address/view-link.tsx';
import { groupText, keyText } from '../pipeline/labels.tsx';
import type { WindowAnswer } from '../window/use-window.ts';
import { useZone } from '../zone/use-zone.ts';
import { HistoryNote } from './history-note.tsx';
import { chartOfEpisode, chartOfTile } from './links.ts';
import type { Source } from './sources.tsx';
import { minuteText, nounOf, STATES, shareText } from './words.ts';

/** A group is one stop for the Tab key, and the arrows move within it. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const tiles = [...event.currentTarget.querySelectorAll('a')];
  const at = tiles.indexOf(event.target as HTMLAnchorElement);
  const columns = tiles.filter(({ offsetTop }) => offsetTop === tiles[0]!.offsetTop).length;
  const steps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const next = event.key === 'Home' ? 0 : event.key === 'End' ? tiles.length - 1 : at + steps[event.key]!;
  if (Number.isNaN(next) || event.altKey || event.metaKey) return;
  event.preventDefault();
  tiles[next]?.focus();
}

interface GridProps {
  source: Source;
  group: TileGroup;
  label: string;
  alarms: AlarmList['alarms'];
  covered: Tiles['covered'];
  spanMs: number | undefined;
  isInDoubt: boolean;
}

const Grid = memo(function Grid({ source, group, label, alarms, covered, spanMs, isInDoubt }: GridProps) {
  const zone = useZone();
  const worstOf = new Map(alarms.toReversed().map((alarm) => [alarm.key, alarm]));
  const { unit } = source.store.view.info.read;
  const textOf = ({ key, state, last, lastSeen }: Tile) => {
    const word = isInDoubt && state === 'fine' ? 'Not known' : STATES[state].word;
    const at = covered.timed && lastSeen !== null ? ` at ${minuteText(zone, lastSeen, source.store.now)}` : '';
    const reading = last === null ? '' : `. Last reading ${formatValue(last)}${unit && ` ${unit}`}${at}`;
    return `${keyText(key)}: ${word}${reading}`;
  };
  return (
    <div className="tile-grid" role="toolbar" aria-label={label} onKeyDown={moveFocus}>
      {group.tiles.map((tile, at) => {
        const [alarm, text] = [worstOf.get(tile.key), textOf(tile)];
        return (
          <ViewLink
            key={tile.key}
            to={alarm ? chartOfEpisode(source, alarm) : chartOfTile(source, tile, group.group, covered.to, spanMs)}
            className="tile"
            data-state={isInDoubt && tile.state === 'fine' ? 'unknown' : tile.state}
            data-mark={STATES[tile.state].mark}
            title={text}
            aria-label={text}
            tabIndex={at === 0 ? undefined : -1}
          />
        );
      })}
    </div>
  );
});

function countsText({ keys, fine, quiet, unwatched, tiles }: TileGroup, noun: string, isInDoubt: boolean): string {
  const parts = [
    isInDoubt || unwatched > 0 ? formatCountOf(keys, noun) : `${shareText(fine, keys)} fine`,
    unwatched > 0 && 'not watched',
    quiet > 0 && `${formatCount(quiet)} quiet`,
    tiles.length < keys && `the worst ${formatCount(tiles.length)} shown`,
  ];
  return parts.filter(Boolean).join(' · ');
}

interface Props {
  source: Source;
  answer: WindowAnswer<Tiles>;
  list: AlarmList | undefined;
  spanMs: number | undefined;
  isInDoubt: boolean;
}

export function KeyTiles({ source, answer, list, spanMs, isInDoubt }: Props) {
  const { isAll } = useView().view;
  const { data } = answer;
  const noun = nounOf(source.store.view.info);
  // The list changes too often to draw every tile again.
  const alarms = useMemo(() => list?.alarms ?? [], [data?.covered]);
  const others = data ? data.groupCount - data.groups.length : 0;
  const count = data?.groups.reduce((sum, { tiles }) => sum + tiles.length, 0) ?? 0;
  return (
    <section
      className="card tiles"
      aria-label={isAll ? `Keys of ${source.name}` : 'Keys'}
      data-size={count > 500 ? 'small' : count > 60 ? 'usual' : 'large'}
    >
      {data?.groups.map((group) => {
        const label = group.group === null ? `All ${noun}s` : groupText(group.group);
        return (
          <div key={group.group}>
            <div className="headline">
              <h3 className="clipped">{label}</h3>
              <p className="small muted number">{countsText(group, noun, isInDoubt)}</p>
            </div>
            <Grid {...{ source, group, label, alarms, spanMs, isInDoubt }} covered={data.covered} />
          </div>
        );
      })}
      {others > 0 && <p className="small muted">and {formatCountOf(others, 'more group')}, none of them worse</p>}
      <HistoryNote source={source} answer={answer} />
    </section>
  );
}
