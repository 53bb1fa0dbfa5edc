import { useMemo } from 'react';
import type { WindowSpec } from '../../shared/window.ts';
import { useView } from '../address/use-view.ts';
import { PRESETS, type Preset } from '../address/view.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useLive } from '../connection/use-live.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { GroupSelect } from '../groups/group-select.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { KeyFinder } from '../toolbar/key-finder.tsx';

const RANGES: Preset[] = ['15m', '1h', '24h', '7d', 'all'];

/** The figures hold still while readings arrive, so that drafts can be compared. This offers the new ones. */
export function NewReadings({ window, onReread }: { window: WindowSpec; onReread(): void }) {
  const { store } = usePipeline();
  const selectHasNew = useMemo(() => {
    const before = store.view.status.totals.in;
    return ({ view }: LiveStore) => view.status.totals.in > before;
  }, [store, window]);
  const hasNew = useLive(store, selectHasNew) && window.to === undefined;
  if (!hasNew) return null;
  return (
    <button type="button" className="link" onClick={onReread}>
      Take in new readings
    </button>
  );
}

/** Chooses the readings that watches are scored on. */
export function Scope({ preset }: { preset: Preset }) {
  const { view, changeView, chooseGroup } = useView();
  const { info, group, isTimed } = usePipeline();
  const show = useShowDetail();
  const face = !view.zoom ? PRESETS[preset] : isTimed ? 'Dates' : 'Some rows';
  return (
    <>
      {info.group && <GroupSelect label="Group" none="all groups" value={group} onChange={chooseGroup} />}
      {info.read.key !== null && <KeyFinder />}
      <Menu face={face} label={`Range: ${face}`} side="left">
        {(isTimed ? RANGES : RANGES.slice(-1)).map((range) => (
          <Button
            key={range}
            aria-pressed={!view.zoom && range === preset}
            onClick={() => changeView({ preset: range, zoom: null })}
          >
            {PRESETS[range]}
          </Button>
        ))}
        {isTimed && (
          <Button aria-pressed={!!view.zoom} onClick={() => show({ kind: 'dates' })}>
            Dates
          </Button>
        )}
      </Menu>
    </>
  );
}
