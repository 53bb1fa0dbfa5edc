import './shell.css';
import { type ReactNode, useState } from 'react';
import { useAddressBar, useView, ViewContext } from '../address/use-view.ts';
import { AlarmsView } from '../alarms/alarms-view.tsx';
import { useSources } from '../alarms/sources.tsx';
import { useSummary } from '../alarms/summary.ts';
import { useFeed } from '../connection/use-feed.ts';
import { Boundary } from '../controls/boundary.tsx';
import { Dock } from '../controls/notice.tsx';
import { FlowStrip } from '../flow/flow-strip.tsx';
import { Header } from '../header/header.tsx';
import { Notices } from '../notices/notices.tsx';
import { type Detail, ShowDetailContext } from '../pipeline/detail.ts';
import { LateChoice } from '../setup/stored.tsx';
import { SignIn } from '../sign-in/sign-in.tsx';
import { ZoneProvider } from '../zone/zone-provider.tsx';
import { Dashboard } from './dashboard.tsx';
import { StatusDetails } from './details.tsx';
import { NotRunning, Waiting } from './waiting.tsx';

export function App() {
  const [detail, show] = useState<Detail | null>(null);
  return (
    <ViewContext value={useAddressBar()}>
      <ShowDetailContext value={show}>
        <Page detail={detail} />
      </ShowDetailContext>
    </ViewContext>
  );
}

function Page({ detail }: { detail: Detail | null }) {
  const { view } = useView();
  const feed = useFeed(view.pipeline);
  const name = 'store' in feed ? feed.store.view.info.name : view.pipeline;
  const stored = 'overview' in feed ? feed.overview.stored.find((each) => each.name === name) : undefined;
  // A failed pipeline that was made in the page shows its restart choices instead of its dashboard.
  const hasFailed = feed.status === 'live' && stored?.state === 'failed';
  const isLost = feed.status === 'absent' ? feed.isLost : feed.status === 'stale' || feed.status === 'unreachable';
  const { sources, followers } = useSources(feed, view.isAll, isLost);
  const summary = useSummary(sources);
  const [first] = sources.running;
  const isShown = view.isAll ? !!first : 'store' in feed && !hasFailed;
  const canEdit = 'overview' in feed && feed.overview.canEdit;
  const alarms = (watches?: ReactNode) => (
    <AlarmsView sources={sources.running} {...{ summary, canEdit }}>
      {watches}
    </AlarmsView>
  );
  return (
    <div className="page">
      {followers}
      <Boundary name="The header">
        <Header feed={feed} name={name} isLost={isLost} summary={isShown ? summary : null} />
      </Boundary>
      <main className="stack">
        <Dock>
          {view.isAll && first ? (
            <Boundary name="The alarms">
              <ZoneProvider store={first.store}>{alarms()}</ZoneProvider>
            </Boundary>
          ) : 'store' in feed && !hasFailed ? (
            <Boundary key={feed.store.view.info.name} name="The dashboard">
              <ZoneProvider store={feed.store}>
                <Notices store={feed.store} lostSince={feed.status === 'stale' ? feed.since : null} />
                <Dashboard
                  store={feed.store}
                  watchGroup={feed.watchGroup}
                  canEdit={canEdit}
                  alarms={alarms}
                  isConnected={feed.status === 'live'}
                  detail={detail}
                />
              </ZoneProvider>
            </Boundary>
          ) : 'overview' in feed ? (
            <>
              {hasFailed && <FlowStrip store={feed.store} rule={null} isConnected />}
              <NotRunning key={name} overview={feed.overview} {...{ name, stored, isLost }} />
            </>
          ) : (
            <Waiting reason={feed.status} refusal={feed.status === 'unreachable' ? feed.refusal : null} />
          )}
          {'store' in feed && (
            <ZoneProvider store={feed.store}>
              <StatusDetails detail={detail} store={feed.store} canEdit={canEdit} />
            </ZoneProvider>
          )}
          <LateChoice />
        </Dock>
      </main>
      {isLost && <SignIn />}
    </div>
  );
}
