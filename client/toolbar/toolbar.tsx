import './toolbar.css';
import { useView } from '../address/use-view.ts';
import { PRESETS, type Preset } from '../address/view.ts';
import { Button } from '../controls/buttons.tsx';
import { Segmented } from '../controls/segmented.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { ZoneButton } from '../zone/zone-button.tsx';
import { DemoControls } from './demo-controls.tsx';
import { KeyFinder } from './key-finder.tsx';

const RANGES = { ...PRESETS, dates: 'Dates' };
/** The demo has no past week, and its controls need the room. */
const { '7d': _, ...DEMO_RANGES } = PRESETS;
const UNTIMED_RANGES = { live: PRESETS.live, all: PRESETS.all };
const LAYOUTS = { apart: 'Side by side', together: 'Together' };

interface Props {
  preset: Preset;
  isPaused: boolean;
  onPause(): void;
}

export function Toolbar({ preset, isPaused, onPause }: Props) {
  const { view, changeView } = useView();
  const show = useShowDetail();
  const { rule, info, isTimed } = usePipeline();
  const hasRule = rule.bands.length > 1;
  return (
    <div className="toolbar row">
      <Segmented<Preset | 'dates'>
        label="Range"
        choices={info.demo ? DEMO_RANGES : isTimed ? RANGES : UNTIMED_RANGES}
        value={view.zoom ? 'dates' : preset}
        onChange={(next) => (next === 'dates' ? show({ kind: next }) : changeView({ preset: next, zoom: null }))}
      />
      {!info.source.wholeFile && (
        <Button className="toolbar-pause" onClick={onPause}>
          {isPaused ? 'Resume view' : 'Pause view'}
        </Button>
      )}
      <ZoneButton place="toolbar" />
      <KeyFinder />
      <DemoControls />
      <div className="row toolbar-end pushed">
        {hasRule && (
          <Segmented
            label="Layout"
            choices={LAYOUTS}
            value={view.together ? 'together' : 'apart'}
            onChange={(layout) => changeView({ together: layout === 'together' })}
          />
        )}
        <Button onClick={() => show({ kind: 'keys' })}>Keys</Button>
        {(hasRule || rule.watch) && <Button onClick={() => show({ kind: 'episodes' })}>Alarm list</Button>}
      </div>
    </div>
  );
}
