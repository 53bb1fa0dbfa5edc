import './page.css';
import { useState } from 'react';
import { useFeed } from '../connection/use-feed.ts';
import { Boundary } from '../controls/boundary.tsx';
import { Dock } from '../controls/dock.tsx';
import { Header } from '../header/header.tsx';
import { Notices } from '../notices/notices.tsx';
import { Dashboard } from './dashboard.tsx';
import type { Detail } from './details.tsx';
import { StatusDetails } from './status-details.tsx';
import { useView } from './use-view.ts';
import { Waiting } from './waiting.tsx';

export function App() {
  const [view, changeView] = useView();
  const feed = useFeed(view.pipeline);
  const [detail, show] = useState<Detail | null>(null);
  const choose = (pipeline: string) => changeView({ pipeline, preset: null, zoom: null, keys: [] });
  return (
    <div className="page">
      <Boundary name="The header">
        <Header feed={feed} onChoose={choose} show={show} />
      </Boundary>
      <main className="stack">
        <Dock>
          {'store' in feed ? (
            <Boundary key={feed.store.view.info.name} name="The dashboard">
              <Notices store={feed.store} lostSince={feed.status === 'stale' ? feed.since : null} show={show} />
              <Dashboard
                store={feed.store}
                canEdit={feed.overview.canEdit}
                isConnected={feed.status === 'live'}
                {...{ view, changeView, detail, show }}
              />
              <StatusDetails detail={detail} store={feed.store} onClose={() => show(null)} />
            </Boundary>
          ) : (
            <Waiting reason={feed.status} refusal={feed.status === 'unreachable' ? feed.refusal : null} />
          )}
        </Dock>
      </main>
    </div>
  );
}
