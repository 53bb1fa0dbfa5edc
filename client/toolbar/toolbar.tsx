import './toolbar.css';
import { useView } from '../address/use-view.ts';
import { PRESETS, type Preset } from '../address/view.ts';
import { Button } from '../controls/buttons.tsx';
import { Menu } from '../controls/menu.tsx';
import { Segmented } from '../controls/segmented.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { useZone } from '../zone/use-zone.ts';
import { DemoControls } from './demo-controls.tsx';
import { KeyFinder } from './key-finder.tsx';

const RANGES = { ...PRESETS, dates: 'Dates' };
/** The demo has no past week. */
const { '7d': _, ...DEMO_RANGES } = PRESETS;
const UNTIMED_RANGES = { live: PRESETS.live, all: PRESETS.all };
const LAYOUTS = { apart: 'Side by side', together: 'Together' };

interface Props {
  preset: Preset;
  isPaused: boolean;
  onPause(): void;
}

export function Toolbar({ preset, isPaused, onPause }: Props) {
  const { info, isTimed } = usePipeline();
  const zone = useZone();
  return (
    <div className="toolbar row">
      <RangeMenu preset={preset} />
      {!info.source.wholeFile && (
        <Button className="toolbar-pause" onClick={onPause}>
          {isPaused ? 'Resume view' : 'Pause view'}
        </Button>
      )}
      {info.read.key !== null && <KeyFinder />}
      <span className="toolbar-zone small muted clipped">{isTimed && `Times in ${zone.name}`}</span>
      <DemoControls />
    </div>
  );
}

/** The range that every figure below the flow strip covers, and how the charts show it. */
function RangeMenu({ preset }: { preset: Preset }) {
  const { view, changeView } = useView();
  const show = useShowDetail();
  const zone = useZone();
  const { rule, info, isTimed } = usePipeline();
  const chosen = view.zoom ? 'dates' : preset;
  const offered = Object.keys(info.demo ? DEMO_RANGES : isTimed ? RANGES : UNTIMED_RANGES) as (keyof typeof RANGES)[];
  const face = view.zoom && !isTimed ? 'Some rows' : RANGES[chosen];
  return (
    <Menu face={face} label={`Range: ${face}`} side="left">
      {offered.map((range) => (
        <Button
          key={range}
          aria-pressed={range === chosen}
          onClick={() => (range === 'dates' ? show({ kind: range }) : changeView({ preset: range, zoom: null }))}
        >
          {RANGES[range]}
        </Button>
      ))}
      <hr />
      {rule.bands.length > 1 && (
        <Segmented
          label="Layout"
          choices={LAYOUTS}
          value={view.together ? 'together' : 'apart'}
          onChange={(layout) => changeView({ together: layout === 'together' })}
        />
      )}
      <Button className="clipped" onClick={() => show({ kind: 'zone' })}>
        Time zone: {zone.name}
      </Button>
    </Menu>
  );
}
