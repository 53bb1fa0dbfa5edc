import { useEffect, useMemo } from 'react';
import type { Tiles } from '../../shared/alarm-queries.ts';
import type { AlarmList } from '../../shared/alarms.ts';
import { holdMsOf, watchesOf } from '../../shared/watch.ts';
import type { EpisodePage, WindowSpec } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { spanMsOf, spanOf } from '../address/view.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { selectRule, useLive } from '../connection/use-live.ts';
import { Boundary } from '../controls/boundary.tsx';
import { isDown } from '../pipeline/state-label.ts';
import { useRefresh } from '../window/use-refresh.ts';
import { useAnswer } from '../window/use-window.ts';
import { overlaid } from './overlay.ts';
import type { Source } from './sources.tsx';
import { KeyTiles } from './tiles.tsx';
import { Timeline } from './timeline.tsx';

/** A key can become quiet while no reading arrives, so the tiles are also refreshed on a clock. */
const IDLE_REFRESH_MS = 15_000;
const ALL: WindowSpec = { all: true };
/** A wall cannot be scrolled. */
const WALL_TILES = 360;
const EPISODES = { take: 300 };

const selectIsReadable = ({ view: { status } }: LiveStore) =>
  status.counted && !isDown(status.state) && status.totals.in > 0;
const selectRefreshCount = ({ view, now }: LiveStore) =>
  view.status.state === 'finished' ? 0 : Math.floor(now / IDLE_REFRESH_MS);

interface Props {
  source: Source;
  list: AlarmList | undefined;
  isInDoubt: boolean;
  isWall: boolean;
  /** Undefined while they are not known. */
  onCounts(name: string, counts: Tiles | undefined): void;
}

/** One pipeline's timeline and tiles. */
export function History({ source, list, isInDoubt, isWall, onCounts }: Props) {
  const { name, store } = source;
  const rule = useLive(store, selectRule);
  const isReadable = useLive(store, selectIsReadable) && !source.isLost;
  const span = spanOf(useView().view, store.view.info);
  const spanMs = spanMsOf(span);
  const base = useRefresh(store, String(rule?.revision), 'past', false);
  const arrivals = `${base.arrivals} ${list?.version} ${isInDoubt}`;
  const query = { pipeline: name, isReadable };

  // Further back by the longest hold, so that an episode at the start of the span has time to count.
  const holdMs = Math.max(0, ...watchesOf(rule ?? {}).map(holdMsOf));
  const window = useMemo(() => (spanMs ? { spanMs: spanMs + holdMs } : ALL), [spanMs, holdMs]);
  const refresh = { ...base, arrivals };
  const episodes = useAnswer<EpisodePage>({ ...query, path: 'episodes', window, details: EPISODES, refresh });

  const details = useMemo(() => ({ quietMs: spanMs, take: isWall ? WALL_TILES : undefined }), [spanMs, isWall]);
  const tiles = useAnswer<Tiles>({
    ...query,
    path: 'tiles',
    // All of the source, so that a key stays in sight however long it has been silent.
    window: ALL,
    details,
    refresh: { ...base, arrivals: `${arrivals} ${useLive(store, selectRefreshCount)}` },
  });

  const data = useMemo(() => tiles.data && list && overlaid(tiles.data, list), [tiles.data, list?.version]);
  const counts = tiles.error ? undefined : data;
  useEffect(() => onCounts(name, counts), [onCounts, name, counts]);
  return (
    <div className="history">
      <Boundary name="The timeline">
        <Timeline {...{ source, span, list, isWall }} answer={episodes} slowKeys={data?.slowKeys} />
      </Boundary>
      <Boundary name="The tiles">
        <KeyTiles {...{ source, list, spanMs }} answer={{ ...tiles, data }} isInDoubt={isInDoubt || !counts} />
      </Boundary>
    </div>
  );
}
