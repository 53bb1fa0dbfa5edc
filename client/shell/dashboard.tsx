import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { liveGroupName } from '../../shared/protocol.ts';
import { LinkedDraft } from '../address/draft-link.tsx';
import { useView } from '../address/use-view.ts';
import { hasTimes, spanMsOf, spanOf, windowOf } from '../address/view.ts';
import { WatchChart } from '../alarms/watch-chart.tsx';
import { LiveBands } from '../bands/live-bands.tsx';
import { PastBands } from '../bands/past-bands.tsx';
import type { LiveStore } from '../connection/live-store.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import { selectRule, useLive } from '../connection/use-live.ts';
import { Boundary } from '../controls/boundary.tsx';
import { CrashNotice } from '../demo/crash-notice.tsx';
import { FlowStrip } from '../flow/flow-strip.tsx';
import { loadLocal, saveLocal } from '../hooks/local-storage.ts';
import { useFrozen } from '../hooks/use-frozen.ts';
import { useLastKnown } from '../hooks/use-last-known.ts';
import { PipelineContext, type PipelineContextValue } from '../pipeline/context.ts';
import type { Detail } from '../pipeline/detail.ts';
import { isDown } from '../pipeline/state-label.ts';
import { UnknownOutcome } from '../rule/outcome-notice.tsx';
import { ruleApi } from '../rule/rule-api.ts';
import { DraftContext, useDraftEditor } from '../rule/use-draft.ts';
import { KeyColours } from '../theme/colours.ts';
import { Toolbar } from '../toolbar/toolbar.tsx';
import { Tuning } from '../tuning/tuning.tsx';
import { ReloadedWatch } from '../watches/reloaded-watch.ts';
import { Watches } from '../watches/watches.tsx';
import { useLiveWindow } from '../window/use-live-window.ts';
import { useRefresh } from '../window/use-refresh.ts';
import { WindowContext } from '../window/use-window.ts';
import { Details } from './details.tsx';
import { FlowAndRule } from './flow-and-rule.tsx';
import { Waiting } from './waiting.tsx';

interface Props {
  store: LiveStore;
  watchGroup(group: string | undefined): void;
  canEdit: boolean;
  isConnected: boolean;
  detail: Detail | null;
  /** The Alarms view, with the card of watches, which needs the rule and its draft. */
  alarms(watches?: ReactNode): ReactNode;
}

const selectInfo = ({ view }: LiveStore) => view.info;
const selectInForce = ({ view }: LiveStore) => view.status.inForce;
const selectIsCounted = ({ view }: LiveStore) => view.status.counted;
const selectIsDown = ({ view }: LiveStore) => isDown(view.status.state);
const selectLiveGroup = ({ view }: LiveStore) => view.group?.name;
const selectHasReadings = ({ view }: LiveStore) => view.status.totals.in > 0;

export function Dashboard(props: Props) {
  const rule = useLive(props.store, selectRule);
  const { screen } = useView().view;
  // A restarted server has no rule at first. The last one is kept, so that a draft is not lost.
  const known = useLastKnown(rule ?? undefined);
  if (known) return <Panels key={known.bands.join()} {...props} newestRule={known} />;
  const { unsettled } = ruleApi(props.store.view.info.name);
  return (
    <>
      {screen === 'split' && <FlowStrip store={props.store} rule={null} isConnected={props.isConnected} />}
      {screen === 'split' ? <Waiting reason="rule" /> : props.alarms()}
      {props.canEdit && unsettled && <UnknownOutcome change={unsettled} />}
    </>
  );
}

/** The store for the live charts, which has no readings until they are those of `group`. */
function useGroupStore(store: LiveStore, group: string | null, watchGroup: Props['watchGroup']): LiveStore {
  const name = group === null ? undefined : liveGroupName(group);
  useEffect(() => watchGroup(name), [watchGroup, name]);
  const hasCome = useLive(store, selectLiveGroup) === name;
  return useMemo(() => (hasCome ? store : store.blank()), [hasCome, store]);
}

function Panels(props: Props & { newestRule: LiveRule }) {
  const { store, watchGroup, newestRule, canEdit, isConnected, detail, alarms } = props;
  const { view } = useView();
  const isSplit = view.screen === 'split';
  const isTuning = view.screen === 'tune';
  const hasRange = isSplit || isTuning;
  const info = useLive(store, selectInfo);
  const inForce = useLive(store, selectInForce);
  const isCounted = useLive(store, selectIsCounted);
  const hasReadings = useLive(store, selectHasReadings);
  const isUp = !useLive(store, selectIsDown) && isConnected;
  const canApply = canEdit && !info.locked;
  const editing = useDraftEditor(store, newestRule, canApply, isUp);
  // Kept from the start, so that no later revision changes what the page shows.
  const [firstGroup] = useState(() => Object.keys(newestRule.groups ?? {})[0] ?? null);
  const { group: chosenGroup = isSplit ? firstGroup : null } = view;
  const group = info.group && hasRange ? chosenGroup : null;
  const groupStore = useGroupStore(store, group, watchGroup);
  const [paused, setPaused] = useState<{ store: LiveStore; group: string | null } | null>(null);
  if (paused && paused.group !== group) setPaused(null);
  const [keyColours] = useState(() => {
    const name = `key-colours.${info.name}`;
    return new KeyColours(loadLocal(name, []), (keys) => saveLocal(name, keys));
  });

  const { rule } = editing.draft;
  const lacksValues = hasReadings && rule.bands.length === 1 && info.read.value === null;
  const isTimed = hasTimes(info);
  const pipeline = useMemo(
    (): PipelineContextValue => ({
      store,
      info,
      rule,
      group,
      ruleState: isCounted ? (rule.revision > inForce ? 'requested' : 'in force') : 'stored',
      inForce,
      isCounted,
      canEdit,
      isUp,
      canApply,
      canChange: canEdit && isUp,
      isReadable: isUp && hasReadings,
      lacksValues,
      isTimed,
      keyColours,
    }),
    [
      store,
      info,
      rule,
      group,
      inForce,
      isCounted,
      canEdit,
      canApply,
      isUp,
      hasReadings,
      lacksValues,
      isTimed,
      keyColours,
    ],
  );

  const { zoom, keys } = view;
  const asked = view.preset ?? (info.source.wholeFile ? 'all' : 'live');
  const preset = (asked === 'live' ? !isTuning : isTimed) ? asked : 'all';
  const isLive = isSplit && preset === 'live' && !zoom;
  const isFrozen = editing.dragging || !editing.draft.isEmpty || !!(detail || paused);
  const ruleVersion = `${rule.revision} ${inForce}`;
  const usual = useRefresh(store, ruleVersion, isLive ? 'live' : 'past', isFrozen);
  const { liveWindow, isPending } = useLiveWindow(pipeline, groupStore, isLive, usual);
  const pastOfLive = liveWindow?.live ? undefined : liveWindow;
  const refresh = useRefresh(store, ruleVersion, pastOfLive?.last ? 'newest' : isLive ? 'live' : 'past', isFrozen);
  const spanMs = hasRange ? undefined : spanMsOf(spanOf(view, info));
  const allGroups = useMemo(
    () => pastOfLive ?? (spanMs ? { spanMs } : hasRange ? windowOf(preset, zoom) : { all: true }),
    [pastOfLive, hasRange, preset, zoom, spanMs],
  );
  const allKeys = useMemo(() => (group === null ? allGroups : { ...allGroups, group }), [allGroups, group]);
  const chosenKeys = useMemo(
    () => (hasRange && keys.length ? { ...allKeys, only: keys } : allKeys),
    [hasRange, allKeys, keys],
  );
  const windows = useMemo(
    () => ({ allGroups, allKeys, chosenKeys, refresh, isPending }),
    [allGroups, allKeys, chosenKeys, refresh, isPending],
  );
  const isPaused = !!paused;
  // The panels behind the watch dialog keep the old draft, or each half-typed expression would re-read the source.
  const behindDialog = useFrozen(editing, detail?.kind === 'watches');

  // A link to a key's chart must show it, and the rule bar fills a phone's screen.
  useEffect(() => {
    const toolbar = document.querySelector('.toolbar');
    if (zoom && keys.length === 1 && toolbar && toolbar.getBoundingClientRect().top > innerHeight / 2)
      toolbar.scrollIntoView();
  }, [isSplit]);

  return (
    <PipelineContext value={pipeline}>
      <DraftContext value={behindDialog}>
        <WindowContext value={windows}>
          {isSplit ? (
            <>
              <FlowAndRule {...{ isLive, isConnected, isPaused }} />
              <Toolbar
                preset={preset}
                isPaused={isPaused}
                onPause={() => setPaused(paused ? null : { store: groupStore.frozen(), group })}
              />
              {!isLive && (
                <Boundary name="The watched field">
                  <WatchChart />
                </Boundary>
              )}
              <Boundary name="The charts">
                {isLive && !pastOfLive ? (
                  <LiveBands
                    store={paused?.store ?? groupStore}
                    isStill={isPaused || !isConnected}
                    isPaused={isPaused}
                  />
                ) : (
                  <PastBands
                    isPaused={isPaused}
                    live={pastOfLive && { spanMs: pastOfLive.spanMs, store: paused?.store ?? groupStore }}
                  />
                )}
              </Boundary>
            </>
          ) : isTuning ? (
            <Boundary name="Tuning">
              <Tuning preset={preset} />
            </Boundary>
          ) : (
            alarms(
              <Boundary name="The watches">
                <Watches />
              </Boundary>,
            )
          )}
          <CrashNotice />
          <DraftContext value={editing}>
            <Details detail={detail} />
            <LinkedDraft />
            <ReloadedWatch detail={detail} />
          </DraftContext>
        </WindowContext>
      </DraftContext>
    </PipelineContext>
  );
}
