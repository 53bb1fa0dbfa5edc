import './header.css';
import type { Feed } from '../connection/use-feed.ts';
import { IconButton } from '../controls/icon-button.tsx';
import type { ShowDetail } from '../page/details.tsx';
import { SetupButtons } from '../setup/setup-buttons.tsx';
import { chooseTheme, useTheme } from '../theme/theme.ts';
import { isDown } from './condition.ts';
import { Vitals } from './vitals.tsx';

interface Props {
  feed: Feed;
  onChoose(pipeline: string): void;
  show: ShowDetail;
}

export function Header({ feed, onChoose, show }: Props) {
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <header className="header">
      <h1>
        <img src="logo.svg" alt="" />
        Sidestream
      </h1>
      {'store' in feed && (
        <>
          {feed.overview.pipelines.length > 1 ? (
            <select
              className="field header-pipeline"
              aria-label="Pipeline"
              value={feed.store.view.info.name}
              disabled={feed.status === 'stale'}
              onChange={(event) => onChoose(event.target.value)}
            >
              {feed.overview.pipelines.map(({ name, state }) => (
                <option key={name} value={name}>
                  {name}
                  {isDown(state) && ` (${state})`}
                </option>
              ))}
            </select>
          ) : (
            <b className="header-pipeline clipped">{feed.store.view.info.name}</b>
          )}
          {!feed.overview.canEdit && (
            <span className="pill caution" title="Changing the rule needs the edit token">
              Read-only
            </span>
          )}
          <Vitals store={feed.store} isLost={feed.status === 'stale'} show={show} />
        </>
      )}
      <span className="header-theme">
        {'overview' in feed && feed.overview.canEdit && (
          <SetupButtons
            pipelines={feed.overview.pipelines}
            shown={'store' in feed ? feed.store.view.info.name : undefined}
            disabled={feed.status === 'stale'}
            onChoose={onChoose}
          />
        )}
        <IconButton
          icon={other === 'dark' ? 'moon' : 'sun'}
          label={`Use the ${other} theme`}
          onClick={() => chooseTheme(other)}
        />
      </span>
    </header>
  );
}
