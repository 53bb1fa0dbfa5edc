import './toolbar.css';
import type { WindowSpec } from '../../shared/window.ts';
import { Segmented } from '../controls/segmented.tsx';
import { DemoControls } from '../demo/demo-controls.tsx';
import type { ShowDetail } from '../page/details.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import type { ChangeView } from '../page/use-view.ts';
import { PRESETS, type Preset, type View } from '../page/view.ts';
import { ChosenKeys, KeyFinder } from './key-finder.tsx';

const LAYOUTS = { apart: 'Side by side', together: 'Together' };

interface Props {
  view: View;
  changeView: ChangeView;
  preset: Preset;
  range: WindowSpec;
  version: string;
  isPaused: boolean;
  onPause(): void;
  show: ShowDetail;
}

export function Toolbar({ view, changeView, preset, range, version, isPaused, onPause, show }: Props) {
  const { rule, info } = usePipeline();
  const hasRule = rule.bands.length > 1;
  const choose = (keys: string[]) => changeView({ keys });
  return (
    <div className="toolbar row">
      <Segmented
        label="Range"
        choices={PRESETS}
        value={view.zoom ? null : preset}
        onChange={(next) => changeView({ preset: next, zoom: null })}
      />
      {view.zoom && (
        <button type="button" className="button" onClick={() => changeView({ zoom: null })}>
          Reset zoom
        </button>
      )}
      {!info.source.wholeFile && (
        <button type="button" className="button" onClick={onPause}>
          {isPaused ? 'Resume view' : 'Pause view'}
        </button>
      )}
      {isPaused && (
        <span className="caution" role="status">
          The view is paused; routing continues.
        </span>
      )}
      <KeyFinder window={range} version={version} chosen={view.keys} onChoose={choose} />
      <ChosenKeys chosen={view.keys} onChoose={choose} />
      {!isPaused && <DemoControls />}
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
