import type { Tile, TileCounts, TileState, Tiles } from '../../shared/alarm-queries.ts';
import { ALARM_STATES, stateOf } from '../../shared/alarm-state.ts';
import type { AlarmList } from '../../shared/alarms.ts';

const rankOf = (state: TileState) => (ALARM_STATES as readonly TileState[]).indexOf(state);

function recounted(counts: TileCounts, before: Tile[], after: Tile[]): TileCounts {
  const countIn = (tiles: Tile[], state: TileState) => tiles.filter((tile) => tile.state === state).length;
  const count = (state: keyof TileCounts & TileState) => counts[state] + countIn(after, state) - countIn(before, state);
  return { keys: counts.keys, fine: count('fine'), quiet: count('quiet'), unwatched: count('unwatched') };
}

/** The tiles with the states of a newer list, since history can be slow. A group that is unchanged keeps its identity. */
export function overlaid(data: Tiles, { alarms, open }: AlarmList): Tiles {
  const worstLast = alarms.toSorted((one, other) => rankOf(stateOf(other)) - rankOf(stateOf(one)));
  const states = new Map(worstLast.map((alarm) => [alarm.key, stateOf(alarm)]));
  const stateNow = ({ key, state }: Tile) =>
    states.get(key) ?? (alarms.length === open && rankOf(state) >= 0 ? 'fine' : state);
  const groups = data.groups.map((group) => {
    if (group.tiles.every((tile) => stateNow(tile) === tile.state)) return group;
    const tiles = group.tiles.map((tile): Tile => ({ ...tile, state: stateNow(tile) }));
    return { ...group, ...recounted(group, group.tiles, tiles), tiles };
  });
  const tilesOf = (all: Tiles['groups']) => all.flatMap(({ tiles }) => tiles);
  return { ...data, ...recounted(data, tilesOf(data.groups), tilesOf(groups)), groups };
}
