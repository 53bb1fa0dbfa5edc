import './header.css';
import type { Overview } from '../../shared/protocol.ts';
import { useView } from '../address/use-view.ts';
import type { Feed } from '../connection/use-feed.ts';
import { IconButton } from '../controls/buttons.tsx';
import { isDown } from '../pipeline/state-label.ts';
import { SetupButtons } from '../setup/setup-buttons.tsx';
import { chooseTheme, useTheme } from '../theme/theme.ts';
import { StatusSummary } from './status-summary.tsx';

interface Props {
  feed: Feed;
  /** The pipeline that the page is about, whether or not it runs. */
  name: string | null;
  isLost: boolean;
}

export function Header({ feed, name, isLost }: Props) {
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  const overview = 'overview' in feed ? feed.overview : undefined;
  return (
    <header className="header">
      <h1>
        <img src="logo.svg" alt="" />
        Sidestream
      </h1>
      {overview && name !== null && <PipelinePicker overview={overview} name={name} disabled={isLost} />}
      {overview?.canEdit === false && (
        <span className="pill caution" title="Changing the rule needs the edit token">
          Read-only
        </span>
      )}
      {'store' in feed && <StatusSummary store={feed.store} isLost={isLost} />}
      <span className="header-theme pushed">
        {overview?.canEdit && <SetupButtons overview={overview} shown={name} disabled={isLost} />}
        <IconButton
          icon={other === 'dark' ? 'moon' : 'sun'}
          label={`Use the ${other} theme`}
          onClick={() => chooseTheme(other)}
        />
      </span>
    </header>
  );
}

interface PickerProps {
  overview: Overview;
  name: string;
  disabled: boolean;
}

/** Names the pipeline that the page is about, and offers the others: those that run, and those that are stopped. */
function PipelinePicker({ overview, name, disabled }: PickerProps) {
  const { openPipeline } = useView();
  const states = new Map([...overview.pipelines, ...overview.stored].map((each) => [each.name, each.state]));
  const names = [...new Set([...states.keys(), name])];
  const hasOthers = names.length > 1;
  const labelOf = (each: string) => {
    const state = states.get(each) ?? 'not found';
    return state === 'stopped' || state === 'not found' || isDown(state) ? `${each} (${state})` : each;
  };
  return (
    <span className={hasOthers ? 'header-pipeline field' : 'header-pipeline'} title={name}>
      <span className="clipped clipped-start" aria-hidden={hasOthers}>
        <bdi>{name}</bdi>
      </span>
      {hasOthers && (
        <select
          aria-label="Pipeline"
          value={name}
          disabled={disabled}
          onChange={({ target }) => openPipeline(target.value)}
        >
          {names.map((each) => (
            <option key={each} value={each}>
              {labelOf(each)}
            </option>
          ))}
        </select>
      )}
    </span>
  );
}
