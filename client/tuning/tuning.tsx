import './tuning.css';
import { useEffect, useMemo, useState } from 'react';
import { formatCount, formatCountOf, formatDuration } from '../../shared/format.ts';
import type { Incident, Score } from '../../shared/tuning.ts';
import type { Coverage } from '../../shared/window.ts';
import { CopyLink } from '../address/draft-link.tsx';
import { useView } from '../address/use-view.ts';
import type { Preset } from '../address/view.ts';
import { ViewLink } from '../address/view-link.tsx';
import type { Range } from '../charts/scale.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { useLastKnown } from '../hooks/use-last-known.ts';
import { usePipeline } from '../pipeline/context.ts';
import { groupText, keyText } from '../pipeline/labels.tsx';
import { ApplyButtons } from '../rule/apply-controls.tsx';
import { OutcomeNotice } from '../rule/outcome-notice.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { ClosedAlarms } from '../watches/watch-dialog.tsx';
import { type DraftedWatch, UNNAMED } from '../watches/watch-draft.ts';
import { formOf, type WatchForm } from '../watches/watch-form.ts';
import { WatchSentence } from '../watches/watch-sentence.tsx';
import { Watches } from '../watches/watches.tsx';
import { DownloadButton, pinnedWindow } from '../window/download-button.tsx';
import { useWindows } from '../window/use-window.ts';
import { WindowNote } from '../window/window-note.tsx';
import { Compare } from './compare.tsx';
import { IncidentDialog } from './incident-dialog.tsx';
import { IncidentList } from './incident-list.tsx';
import { useLimits } from './limit-lines.tsx';
import { LoadIncidents } from './load-incidents.tsx';
import { NewReadings, Scope } from './scope.tsx';
import { TuningChart, useTested } from './tuning-chart.tsx';
import { useIncidents } from './use-incidents.tsx';
import { useScore } from './use-score.ts';

/** The page on which one watch is scored on past incidents. Without such a watch, the list of all. */
export function Tuning({ preset }: { preset: Preset }) {
  const { view, replaceView } = useView();
  const { draft, isBusy } = useDraft();
  const id = view.watch ?? UNNAMED;
  const byId = draft.watches.find((each) => each.id === id);
  // Applying a new watch makes its name its id. Until the reply, the rule may have it too, and the draft's is renamed.
  const name = useLastKnown(isBusy ? undefined : byId?.name);
  const drafted = byId ?? draft.watches.find((each) => each.name === (name ?? id));
  useEffect(() => {
    if (drafted && drafted.id !== id) replaceView({ watch: drafted.id });
  }, [drafted?.id, id]);
  return drafted?.form ? <WatchTuning {...{ drafted, preset }} form={drafted.form} /> : <Watches />;
}

function headlineOf({ alarms, caught, falseAlarms, incidents }: Score): string {
  const some = (count: number, noun: string) => (count > 0 ? formatCountOf(count, noun) : `no ${noun}s`);
  return incidents.length === 0
    ? `Raises ${some(alarms, 'alarm')}`
    : `Catches ${formatCount(caught)} of ${formatCountOf(incidents.length, 'incident')}, with ${some(falseAlarms, 'false alarm')}`;
}

function extentOf({ readings, from, to, timed }: Coverage, group: string | null, keys: string[]): string {
  const whose = keys.length > 0 ? keys.map(keyText).join(', ') : group !== null && groupText(group);
  const span = timed && from !== null ? `${formatDuration(to! - from)}, ` : '';
  return `in ${span}${formatCountOf(readings, 'reading')}${whose ? ` of ${whose}` : ''}`;
}

/** What the draft does to the groups that the figures do not cover. */
function remarkOnGroups(
  { now }: DraftedWatch,
  { limit }: WatchForm,
  group: string | null,
  hasOthers: boolean,
): string | undefined {
  const was = now && formOf(now).limit;
  if (!Array.isArray(limit))
    return group === null
      ? undefined
      : `The figures are of ${groupText(group)} alone, but the watch covers all groups.`;
  const isNarrower = now && (!Array.isArray(was) || was.some(([each]) => !limit.some(([other]) => other === each)));
  if (isNarrower) return 'Groups without a limit here would no longer be watched.';
  if (group !== null && limit.some(([each]) => each !== group))
    return `The figures are of ${groupText(group)} alone. The time and the distance to clear hold for the other groups too.`;
  if (!now && hasOthers && group !== null)
    return `This is a new watch. The others stay as they are, also for ${groupText(group)}.`;
}

function WatchTuning({ drafted, form, preset }: { drafted: DraftedWatch; form: WatchForm; preset: Preset }) {
  const { view } = useView();
  const { info, rule, group, isUp } = usePipeline();
  const { editor, draft, changes, isBusy } = useDraft();
  const { id, now, name, watch, problems } = drafted;
  const { watch: _, ...thresholds } = changes;
  const candidate = watch && { watch, thresholds };

  const { chosenKeys } = useWindows();
  const [reads, setReads] = useState(0);
  const window = useMemo(() => ({ ...chosenKeys }), [chosenKeys, reads]);
  const tested = useTested(form, window);
  const { covered } = tested;
  const incidents = useIncidents();
  const evidence = { window, pin: covered?.pin, incidents: incidents.list };
  const scored = useScore(candidate, evidence);
  const { score, error } = scored;
  const hasIncidents = useLastKnown(score && score.incidents.length > 0) ?? false;

  const [edited, setEdited] = useState<Incident>();
  const mark = ([from, to]: Range) => setEdited({ from, to, ...(view.keys.length === 1 && { key: view.keys[0] }) });
  const limits = useLimits(drafted, form);
  const failure = Object.values(problems)[0] ?? draft.problem ?? error;
  const remark = drafted.isChanged && remarkOnGroups(drafted, form, group, draft.watches.length > 1);

  return (
    <>
      <section className="card tuning-watch" aria-label="Watch">
        <ViewLink className="muted" to={{ screen: 'alarms' }}>
          <span aria-hidden="true">‹ </span>Watches
        </ViewLink>
        <fieldset className="watch-editor" aria-label={name ?? 'The watch'} disabled={!isUp || isBusy}>
          <WatchSentence
            {...{ form, problems }}
            saved={now && formOf(now)}
            onChange={(next) => editor.editWatch(id, next)}
            onEnter={() => editor.apply()}
          />
        </fieldset>
        <div className="row tuning-apply">
          <CopyLink watch={now?.name === undefined && now ? id : name} preset={preset} />
          <ApplyButtons />
        </div>
        <div className="watch-remarks row">
          <Failure message={failure} />
          {remark && <p className="caution">{remark}</p>}
          <ClosedAlarms />
        </div>
        <OutcomeNotice />
      </section>

      <section className="card stack tuning-score" aria-label="Score" aria-busy={scored.isStale}>
        <div className="tuning-head">
          <p role="status">
            <b>{score ? headlineOf(score) : 'On your history'}</b>{' '}
            <span className="muted clipped">{covered && extentOf(covered, group, view.keys)}</span>
          </p>
          <div className="row">
            <Scope preset={preset} />
            <ActionButton
              disabled={covered?.from == null}
              onClick={() => mark(view.zoom ?? [covered!.from!, covered!.to!])}
            >
              Mark an incident
            </ActionButton>
            <LoadIncidents incidents={incidents} />
            <DownloadButton
              info={info}
              subject="alarms"
              path="episodes.csv"
              window={score && pinnedWindow(tested.answer)}
              details={{ ...thresholds, watch: name !== undefined || Array.isArray(rule.watch) ? [watch] : watch }}
              count={covered?.readings}
              recount={(totals) => totals.covered.readings}
            />
          </div>
        </div>
        <TuningChart {...{ tested, limits, score }} onMark={mark} onEdit={setEdited} />
        <p className="row small muted">
          <WindowNote answer={tested.answer}>Drag across the chart to mark an incident.</WindowNote>
          <NewReadings window={window} onReread={() => setReads(reads + 1)} />
          <span className="pushed" aria-hidden="true">
            <span className="drafted">▲</span> {hasIncidents ? 'first alarm of an incident' : 'alarm'}
            {hasIncidents && ' · △ false alarm'}
          </span>
        </p>
      </section>

      <Compare {...{ drafted, form, scored, evidence, hasIncidents }} draft={candidate} />
      <IncidentList {...{ incidents, score }} onEdit={setEdited} />
      {incidents.notices}
      {edited && <IncidentDialog incident={edited} incidents={incidents} onClose={() => setEdited(undefined)} />}
    </>
  );
}
