import type { ReactNode } from 'react';
import { formatCount, UNKNOWN } from '../../shared/format.ts';
import { delayText, watchText } from '../../shared/watch-text.ts';
import { useView } from '../address/use-view.ts';
import { ActionButton, IconButton } from '../controls/buttons.tsx';
import { FittedTable } from '../controls/fitted-table.tsx';
import { usePreference } from '../hooks/local-storage.ts';
import { usePipeline } from '../pipeline/context.ts';
import { differenceText } from '../rule/rule-text.ts';
import { editsBetween, settingsWith } from '../rule/settings.ts';
import { useDraft } from '../rule/use-draft.ts';
import { type DraftedWatch, newWatchId } from '../watches/watch-draft.ts';
import { encode, formOf, type WatchForm } from '../watches/watch-form.ts';
import { useSuggest } from './suggest.tsx';
import { placed } from './suggested-watch.ts';
import { type Candidate, type Evidence, type Scored, useScore } from './use-score.ts';

/** Each is scored again whenever the range or the incidents change. */
const MAX_KEPT = 8;

const identityOf = ({ watch, thresholds }: Candidate) =>
  encode({ ...formOf(watch), name: '', severity: 'warning' }) + JSON.stringify(thresholds);
const keysIn = ({ keyChanges = {} }: Candidate['thresholds']) => Object.keys(keyChanges);

interface Props {
  drafted: DraftedWatch;
  form: WatchForm;
  /** Undefined while the sentence is incomplete. */
  draft: Candidate | undefined;
  scored: Scored;
  evidence: Evidence;
  hasIncidents: boolean;
}

/** The watch in force, suggestions, kept drafts and the draft, each scored on the same readings and incidents. */
export function Compare({ drafted: { id, now }, form, draft, scored, evidence, hasIncidents }: Props) {
  const { info, rule } = usePipeline();
  const { editor, drafted, changes, isBusy } = useDraft();
  const { changeView } = useView();
  const [kept, setKept] = usePreference<Candidate[]>(`kept-drafts.${info.name}`, []);
  const { suggested, controls, remark } = useSuggest(form, evidence, hasIncidents);
  const { watch: _, ...draftedThresholds } = changes;
  const isDraft = (candidate: Candidate) => !!draft && identityOf(candidate) === identityOf(draft);
  const isInForce = !!now && isDraft({ watch: now, thresholds: {} });

  const take = ({ watch, thresholds }: Candidate, isSeparate: boolean) => {
    const target = { ...settingsWith(rule, thresholds), watch: drafted.watch };
    editor.editAll(editsBetween(drafted, target, [...keysIn(thresholds), ...keysIn(changes)]));
    const takenId = isSeparate ? newWatchId() : id;
    editor.editWatch(takenId, { ...formOf(watch), name: isSeparate ? '' : form.name, severity: form.severity });
    if (isSeparate) changeView({ watch: takenId });
  };
  const row = (origin: string, candidate: Candidate, key: string | number, more?: ReactNode, isSeparate = false) => (
    <ScoredRow key={key} {...{ origin, candidate, evidence, hasIncidents }}>
      {more}
      <ActionButton
        aria-label={`${isSeparate ? 'Try as a new watch:' : 'Try'} ${watchText(candidate.watch)}`}
        disabled={isBusy || isDraft(candidate)}
        onClick={() => take(candidate, isSeparate)}
      >
        {isSeparate ? 'Try as a new watch' : 'Try'}
      </ActionButton>
    </ScoredRow>
  );

  return (
    <section className="card stack tuning-table" aria-label="Compare">
      <div className="row">
        <h2>Compare</h2>
        <ActionButton
          className="pushed"
          title={`This browser keeps up to ${MAX_KEPT} for the pipeline`}
          disabled={!draft || kept.length >= MAX_KEPT || kept.some(isDraft)}
          onClick={() => setKept([...kept, draft!])}
        >
          Keep this draft
        </ActionButton>
        {controls}
      </div>
      <FittedTable label="Watches and their scores">
        <thead>
          <tr>
            <th>
              <span className="unseen">Origin</span>
            </th>
            <th>Watch</th>
            {hasIncidents && <th className="number">Caught</th>}
            <th className="number">{hasIncidents ? 'False alarms' : 'Alarms'}</th>
            {hasIncidents && (
              <th className="number" title="The median time from the start of a caught incident to its first alarm">
                Delay
              </th>
            )}
            <th>
              <span className="unseen">Try</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {now && row('In force', { watch: now, thresholds: {} }, 'in force')}
          {suggested.map(({ origin, watch: found }, at) => {
            const { watch, isSeparate } = placed(found, form, !now);
            return row(origin, { watch, thresholds: draftedThresholds }, at, undefined, isSeparate);
          })}
          {kept.map((candidate) =>
            row(
              'Kept',
              candidate,
              identityOf(candidate),
              <IconButton
                icon="close"
                label={`Forget ${watchText(candidate.watch)}`}
                onClick={() => setKept(kept.filter((other) => other !== candidate))}
              />,
            ),
          )}
          {draft && !isInForce && <Row origin="Draft" candidate={draft} {...{ scored, hasIncidents }} />}
        </tbody>
      </FittedTable>
      <p className="small muted" role="status">
        {remark}
      </p>
    </section>
  );
}

interface RowProps {
  origin: string;
  candidate: Candidate;
  hasIncidents: boolean;
  children?: ReactNode;
}

function ScoredRow({ evidence, ...props }: RowProps & { evidence: Evidence }) {
  return <Row {...props} scored={useScore(props.candidate, evidence)} />;
}

function Row({
  origin,
  candidate: { watch, thresholds },
  scored,
  hasIncidents,
  children,
}: RowProps & { scored: Scored }) {
  const { rule, isTimed } = usePipeline();
  const { score, error, isStale } = scored;
  const figure = (label: string, text: string | undefined) => (
    <td className="number tuning-figure" data-label={label}>
      {text ?? UNKNOWN}
    </td>
  );
  return (
    <tr className={origin === 'Draft' ? 'drafted' : undefined} aria-busy={isStale}>
      <th scope="row">{origin}</th>
      <td className="wrapped tuning-words">
        {[watchText(watch), differenceText(rule, settingsWith(rule, thresholds), keysIn(thresholds))]
          .filter(Boolean)
          .join('; ')}
        {error && <span className="failure"> {error}</span>}
      </td>
      {hasIncidents &&
        figure('Caught', score && `${formatCount(score.caught)} of ${formatCount(score.incidents.length)}`)}
      {figure(hasIncidents ? 'False alarms' : 'Alarms', score && formatCount(score.falseAlarms))}
      {hasIncidents && figure('Delay', score && delayText(score.delayMs, isTimed))}
      <td className="number compact tuning-actions">{children}</td>
    </tr>
  );
}
