import './toolbar.css';
import type { WindowSpec } from '../../shared/window.ts';
import { PRESETS, type Preset } from '../address/view.ts';
import type { Viewing } from '../bands/caption.tsx';
import { Segmented } from '../controls/segmented.tsx';
import { usePipeline } from '../pipeline/context.ts';
import type { ShowDetail } from '../shell/details.tsx';
import { DemoControls } from './demo-controls.tsx';
import { KeyFinder } from './key-finder.tsx';

const RANGES = { ...PRESETS, dates: 'Dates' };
/** The demo has no past week, and its controls need the room. */
const { '7d': _, ...DEMO_RANGES } = PRESETS;
const LAYOUTS = { apart: 'Side by side', together: 'Together' };

interface Props extends Viewing {
  preset: Preset;
  range: WindowSpec;
  version: string;
  onPause(): void;
  show: ShowDetail;
}

export function Toolbar({ view, changeView, preset, range, version, isPaused, onPause, show }: Props) {
  const { rule, info } = usePipeline();
  const hasRule = rule.bands.length > 1;
  return (
    <div className="toolbar row">
      <Segmented<Preset | 'dates'>
        label="Range"
        choices={info.demo ? DEMO_RANGES : RANGES}
        value={view.zoom ? 'dates' : preset}
        onChange={(next) => (next === 'dates' ? show({ kind: next }) : changeView({ preset: next, zoom: null }))}
      />
      {!info.source.wholeFile && (
        <button type="button" className="button toolbar-pause" onClick={onPause}>
          {isPaused ? 'Resume view' : 'Pause view'}
        </button>
      )}
      <KeyFinder window={range} version={version} chosen={view.keys} onChoose={(keys) => changeView({ keys })} />
      <DemoControls />
      <div className="row toolbar-end">
        {hasRule && (
          <Segmented
            label="Layout"
            choices={LAYOUTS}
            value={view.together ? 'together' : 'apart'}
            onChange={(layout) => changeView({ together: layout === 'together' })}
          />
        )}
        <button type="button" className="button" onClick={() => show({ kind: 'keys' })}>
          Keys
        </button>
        {hasRule && (
          <button type="button" className="button" onClick={() => show({ kind: 'episodes' })}>
            Episodes
          </button>
        )}
      </div>
    </div>
  );
}
