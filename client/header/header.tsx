import './header.css';
import type { Feed } from '../connection/use-feed.ts';
import { IconButton } from '../controls/buttons.tsx';
import { SetupButtons } from '../setup/setup-buttons.tsx';
import { chooseTheme, useTheme } from '../theme/theme.ts';
import { PipelinePicker } from './pipeline-picker.tsx';
import { Vitals } from './status-summary.tsx';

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
      {'store' in feed && <Vitals store={feed.store} isLost={isLost} />}
      <span className="header-theme">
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
