import { useView } from '../address/use-view.ts';
import { PRESETS, type Preset } from '../address/view.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { GroupSelect } from '../groups/group-select.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { KeyFinder } from '../toolbar/key-finder.tsx';

const RANGES: Preset[] = ['15m', '1h', '24h', '7d', 'all'];

/** Chooses the readings that watches are scored on. Choosing a range again takes in the new ones. */
export function Scope({ preset, onReread }: { preset: Preset; onReread(): void }) {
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
            onClick={() => {
              changeView({ preset: range, zoom: null });
              onReread();
            }}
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
