import './shell.css';
import { useState } from 'react';
import { useView } from '../address/use-view.ts';
import { useFeed } from '../connection/use-feed.ts';
import { Boundary } from '../controls/boundary.tsx';
import { Dock } from '../controls/dock.tsx';
import { Header } from '../header/header.tsx';
import { Notices } from '../notices/notices.tsx';
import { LateChoice } from '../setup/stored.tsx';
import { SignIn } from '../sign-in/sign-in.tsx';
import { Dashboard } from './dashboard.tsx';
import { type Detail, StatusDetails } from './details.tsx';
import { NotRunning, Waiting } from './waiting.tsx';

export function App() {
  const [view, changeView] = useView();
  const feed = useFeed(view.pipeline);
  const [detail, show] = useState<Detail | null>(null);
  const choose = (pipeline: string) => changeView({ pipeline, preset: null, zoom: null, keys: [] });
  const name = 'store' in feed ? feed.store.view.info.name : view.pipeline;
  const stored = 'overview' in feed ? feed.overview.stored.find((each) => each.name === name) : undefined;
  // One that was made in the page is started again in the page, so the ways to do that take its dashboard's place.
  const hasFailed = feed.status === 'live' && stored?.state === 'failed';
  const isCutOff = feed.status === 'absent' ? feed.isLost : feed.status === 'stale' || feed.status === 'unreachable';
  return (
    <div className="page">
      <Boundary name="The header">
        <Header feed={feed} name={name} onChoose={choose} show={show} />
      </Boundary>
      <main className="stack">
        <Dock>
          {'store' in feed && !hasFailed ? (
            <Boundary key={feed.store.view.info.name} name="The dashboard">
              <Notices store={feed.store} lostSince={feed.status === 'stale' ? feed.since : null} show={show} />
              <Dashboard
                store={feed.store}
                canEdit={feed.overview.canEdit}
                isConnected={feed.status === 'live'}
                {...{ view, changeView, detail, show }}
              />
            </Boundary>
          ) : 'overview' in feed ? (
            <NotRunning
              key={name}
              {...{ name, stored }}
              overview={feed.overview}
              isLost={feed.status === 'absent' && feed.isLost}
              onChoose={choose}
            />
          ) : (
            <Waiting reason={feed.status} refusal={feed.status === 'unreachable' ? feed.refusal : null} />
          )}
          {'store' in feed && <StatusDetails detail={detail} store={feed.store} onClose={() => show(null)} />}
          <LateChoice />
        </Dock>
      </main>
      {isCutOff && <SignIn />}
    </div>
  );
}
