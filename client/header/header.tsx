import './header.css';
import { useEffect } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import type { Overview } from '../../shared/protocol.ts';
import { useView } from '../address/use-view.ts';
import { coversPipelines } from '../address/view.ts';
import type { Summary } from '../alarms/summary.ts';
import type { Feed } from '../connection/use-feed.ts';
import { isDown, SERVER_LOST } from '../pipeline/state-label.ts';
import { PageMenu } from './page-menu.tsx';
import { StatusSummary, WorstState } from './status-summary.tsx';
import { ViewTabs } from './view-tabs.tsx';

const ALL_PIPELINES = 'All pipelines';

interface Props {
  feed: Feed;
  /** The pipeline that the page is about, whether or not it runs. */
  name: string | null;
  isLost: boolean;
  /** Null unless the page shows a pipeline that runs. */
  summary: Summary | null;
}

/** What is in doubt comes first, then the count. Without a summary, the page's own heading gives the title. */
function useTitle(subject: string | null, summary: Summary | null, isLost: boolean): void {
  const doubt = isLost ? SERVER_LOST : summary?.doubts[0]?.label;
  const count = summary?.needAttention ? `(${formatCountOf(summary.needAttention, 'alarm')}) ` : '';
  const title = (summary || doubt) && [doubt, subject && count + subject, 'Sidestream'].filter(Boolean).join(' · ');
  useEffect(() => {
    if (!title) return;
    document.title = title;
    return () => {
      document.title = 'Sidestream';
    };
  }, [title]);
}

export function Header({ feed, name, isLost, summary }: Props) {
  const { screen, isAll } = useView().view;
  useTitle(isAll ? ALL_PIPELINES : name, summary, isLost);
  const overview = 'overview' in feed ? feed.overview : undefined;
  return (
    <header className="header">
      <h1>
        <img src="logo.svg" alt="" />
        Sidestream
      </h1>
      {overview && name !== null && <PipelinePicker overview={overview} name={name} disabled={isLost} />}
      {summary && <ViewTabs summary={summary} />}
      {overview?.canEdit === false && (
        <span className="pill caution" title="Changing the rule needs the edit token">
          Read-only
        </span>
      )}
      {screen === 'split' && 'store' in feed && <StatusSummary store={feed.store} isLost={isLost} />}
      {screen !== 'split' && summary && <WorstState summary={summary} />}
      <PageMenu
        {...{ overview, name, isLost }}
        store={summary && screen === 'split' && 'store' in feed ? feed.store : undefined}
      />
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
  const { view, changeView, openPipeline } = useView();
  const states = new Map([...overview.pipelines, ...overview.stored].map((each) => [each.name, each.state]));
  const names = [...new Set([...states.keys(), name])];
  const hasOthers = names.length > 1 || view.isAll;
  const labelOf = (each: string) => {
    const state = states.get(each) ?? 'not found';
    return state === 'stopped' || state === 'not found' || isDown(state) ? `${each} (${state})` : each;
  };
  return (
    <span className={hasOthers ? 'header-pipeline field' : 'header-pipeline'} title={name}>
      <span className="clipped clipped-start" aria-hidden={hasOthers}>
        <bdi>{view.isAll ? ALL_PIPELINES : name}</bdi>
      </span>
      {hasOthers && (
        <select
          aria-label="Pipeline"
          value={view.isAll ? '' : name}
          disabled={disabled}
          onChange={({ target }) => (target.value ? openPipeline(target.value) : changeView({ isAll: true }))}
        >
          {coversPipelines(view.screen) && <option value="">{ALL_PIPELINES}</option>}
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
