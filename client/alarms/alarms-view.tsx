import './alarms.css';
import './history.css';
import { Fragment, type ReactNode, useCallback, useMemo, useState } from 'react';
import type { TileCounts, Tiles } from '../../shared/alarm-queries.ts';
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

const LEAD_READINGS = 10;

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

/** How long a key usually takes to send `LEAD_READINGS`. Rounded to a power of two, so that it seldom changes. */
function leadMsOf(tiles: Tiles | undefined): number {
  return tiles?.paceMs ? 2 ** Math.round(Math.log2(LEAD_READINGS * tiles.paceMs)) : 0;
}

export function AlarmsView({ sources: running, summary: given, canEdit, children }: Props) {
  const { screen, isAll } = useView().view;
  const isWall = screen === 'wall';
  const [counts, setCounts] = useState(new Map<string, Tiles | undefined>());
  const onCounts = useCallback(
    (name: string, next: Tiles | undefined) => setCounts((old) => new Map(old).set(name, next)),
    [],
  );
  const leads = running.map(({ name }) => leadMsOf(counts.get(name)));
  const sources = useMemo(
    () => running.map((source, at) => ({ ...source, leadMs: leads[at] })),
    [running, String(leads)],
  );
  const { listings, alarms, mutes, error } = useAlarms(sources);
  const unlisted = sources
    .filter(({ name }) => listings?.get(name)?.error && !given.doubts.some((doubt) => doubt.name === name))
    .map(({ name }) => ({ name, label: 'The list cannot be had', tone: 'failure' as const }));
  const summary = { ...given, doubts: [...given.doubts, ...unlisted] };
  const isInDoubt = (name: string) => summary.doubts.some((doubt) => doubt.name === name);
  const total = totalOf(summary.watched.map((name) => counts.get(name)));

  return (
    <div className="alarms-view stack" data-wall={isWall || undefined}>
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
              <div className="headline alarms-pipeline">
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
