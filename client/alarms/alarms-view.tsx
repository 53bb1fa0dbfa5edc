import './alarms.css';
import './history.css';
import { Fragment, type ReactNode, useCallback, useState } from 'react';
import type { TileCounts } from '../../shared/board.ts';
import { useView } from '../address/use-view.ts';
import { ViewLink } from '../address/view-link.tsx';
import { Boundary } from '../controls/boundary.tsx';
import { DockedFailure } from '../controls/notice.tsx';
import { Headline } from './headline.tsx';
import { History } from './history.tsx';
import { OpenAlarms } from './open-alarms.tsx';
import type { Source } from './sources.tsx';
import type { Summary } from './summary.ts';
import { useAlarms } from './use-alarms.ts';

interface Props {
  sources: Source[];
  summary: Summary;
  canEdit: boolean;
  /** The card at the foot. */
  children?: ReactNode;
}

function totalOf(all: (TileCounts | undefined)[]): TileCounts | undefined {
  const sum = (name: keyof TileCounts) => all.reduce((total, counts) => total + counts![name], 0);
  if (all.includes(undefined)) return undefined;
  return { keys: sum('keys'), fine: sum('fine'), quiet: sum('quiet'), unwatched: sum('unwatched') };
}

export function AlarmsView({ sources, summary: given, canEdit, children }: Props) {
  const { screen, isAll } = useView().view;
  const isWall = screen === 'wall';
  const { listings, alarms, mutes, error } = useAlarms(sources);
  const [counts, setCounts] = useState(new Map<string, TileCounts | undefined>());
  const onCounts = useCallback(
    (name: string, next: TileCounts | undefined) => setCounts((old) => new Map(old).set(name, next)),
    [],
  );
  const unlisted = sources
    .filter(({ name }) => listings?.get(name)?.error && !given.doubts.some((doubt) => doubt.name === name))
    .map(({ name }) => ({ name, label: 'The list cannot be had', tone: 'failure' as const }));
  const summary = { ...given, doubts: [...given.doubts, ...unlisted] };
  const isInDoubt = (name: string) => summary.doubts.some((doubt) => doubt.name === name);
  const total = totalOf(summary.watched.map((name) => counts.get(name)));

  return (
    <div className="board stack" data-wall={isWall || undefined}>
      {isWall && <h1 className="unseen">Alarms</h1>}
      <Boundary name="The open alarms">
        <OpenAlarms
          {...{ sources, summary, alarms, mutes, isAll, isWall, canEdit }}
          headline={<Headline {...{ sources, summary, isAll }} counts={total} />}
        />
      </Boundary>
      {sources.map((source) => {
        const { name } = source;
        const isWatched = summary.watched.includes(name);
        return (
          <Fragment key={name}>
            {isAll && (isWatched || !isWall) && (
              <div className="headline board-pipeline">
                <h2 className="clipped">
                  <ViewLink
                    className="link"
                    to={{ pipeline: name, isAll: false, group: undefined, keys: [], zoom: null }}
                  >
                    {name}
                  </ViewLink>
                </h2>
                {!isWatched && !isInDoubt(name) && <p className="muted">has no watch. Open it to add one.</p>}
              </div>
            )}
            {isWatched && (
              <History {...{ source, isWall, onCounts }} list={listings?.get(name)?.list} isInDoubt={isInDoubt(name)} />
            )}
          </Fragment>
        );
      })}
      {!isWall && children}
      {unlisted.length > 0 && <DockedFailure title="The open alarms could not be fetched." message={error} />}
    </div>
  );
}
