// The pipelines that the page is about: one, or in the Alarms view all of them.
import { useEffect, useMemo, useState } from 'react';
import type { LiveStore } from '../connection/live-store.ts';
import { type Feed, useFeed } from '../connection/use-feed.ts';
import { SERVER_LOST } from '../pipeline/state-label.ts';

export interface Source {
  name: string;
  store: LiveStore;
  isLost: boolean;
  /** How long before an alarm its chart starts, to show a few earlier readings. Set once the tiles have loaded. */
  leadMs?: number;
}

/** Why a pipeline's alarms may not be those of this moment. */
export interface Doubt {
  name: string;
  label: string;
  tone: 'caution' | 'failure';
}

export interface Sources {
  running: Source[];
  /** Those that have no store, each with the reason in a word or two. */
  absent: Doubt[];
}

function whyAbsent(state: string, isLost: boolean): Omit<Doubt, 'name'> {
  if (isLost) return { label: SERVER_LOST, tone: 'failure' };
  if (state === 'failed') return { label: 'Failed', tone: 'failure' };
  return { label: state === 'stopped' ? 'Stopped' : 'Starting', tone: 'caution' };
}

type Followed = ReadonlyMap<string, Source>;

/** A socket follows one pipeline, so each of the others gets its own. */
function Follower({ name, update }: { name: string; update(change: (old: Followed) => Followed): void }) {
  const feed = useFeed(name);
  const store = 'store' in feed ? feed.store : null;
  const isLost = feed.status === 'stale';
  useEffect(() => {
    if (!store) return;
    update((old) => new Map(old).set(name, { name, store, isLost }));
    return () => update((old) => new Map([...old].filter(([other]) => other !== name)));
  }, [name, store, isLost, update]);
  return null;
}

/** `followers` must be rendered. */
export function useSources(feed: Feed, isAll: boolean, isLost: boolean) {
  const [followed, update] = useState<Followed>(new Map());
  const store = 'store' in feed ? feed.store : null;
  const ownName = store?.view.info.name;
  const overview = isAll && 'overview' in feed ? feed.overview : null;

  const sources = useMemo((): Sources => {
    const own = store ? [{ name: store.view.info.name, store, isLost }] : [];
    if (!overview) return { running: own, absent: [] };
    const running = overview.pipelines.flatMap(({ name }) =>
      name === own[0]?.name ? own : (followed.get(name) ?? []),
    );
    const states = new Map([...overview.stored, ...overview.pipelines].map(({ name, state }) => [name, state]));
    const absent = [...states]
      .filter(([name]) => !running.some((source) => source.name === name))
      .map(([name, state]) => ({ name, ...whyAbsent(state, isLost) }));
    return { running, absent };
  }, [store, isLost, overview, followed]);

  const followers = overview?.pipelines.map(
    ({ name }) => name !== ownName && <Follower key={name} name={name} update={update} />,
  );
  return { sources, followers };
}
