import { useEffect, useRef } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import { kindOf } from '../../shared/watch.ts';
import { SEVERITIES, type Severity } from '../../shared/watch-kinds.ts';
import { watchText } from '../../shared/watch-text.ts';
import { useView } from '../address/use-view.ts';
import { STATES } from '../alarms/words.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Failure } from '../controls/notice.tsx';
import { usePipeline } from '../pipeline/context.ts';
import { useShowDetail } from '../pipeline/detail.ts';
import { ApplyButtons, NoteAndAuthor } from '../rule/apply-controls.tsx';
import { OutcomeNotice } from '../rule/outcome-notice.tsx';
import { useDraft } from '../rule/use-draft.ts';
import { useOpenCount } from './use-watches.ts';
import { closesAlarms, type DraftedWatch, UNNAMED } from './watch-draft.ts';
import { formOf } from './watch-form.ts';
import { useWatchPreview, WatchPreview } from './watch-preview.tsx';
import { WatchSentence } from './watch-sentence.tsx';
import { WatchList } from './watches.tsx';

/** One watch to edit, or the list of all if there is no such watch. Closing it keeps the draft. */
export function WatchDialog({ id }: { id: string | undefined }) {
  const show = useShowDetail();
  const { watches } = useDraft().draft;
  const drafted = watches.find((each) => each.id === id) ?? (id === UNNAMED ? watches[0] : undefined);
  // Switching between the list and a watch removes the focused element, so the focus is set anew.
  const content = useRef<HTMLDivElement>(null);
  useEffect(() => {
    content.current?.querySelector<HTMLElement>('.watch-sentence :is(input, select), .watch-row')?.focus();
  }, [id]);
  const title = !drafted ? 'Watches' : drafted.now ? `Watch ${drafted.now.name ?? ''}` : 'New watch';
  return (
    <Dialog title={title.trim()} wide onClose={() => show(null)}>
      <div ref={content} className="stack">
        {drafted ? <WatchEditor key={id} drafted={drafted} /> : <WatchList />}
      </div>
      <OutcomeNotice />
    </Dialog>
  );
}

function WatchEditor({ drafted }: { drafted: DraftedWatch }) {
  const show = useShowDetail();
  const { canApply, isUp, group, rule } = usePipeline();
  const { changeView } = useView();
  const { editor, draft, isBusy } = useDraft();
  const { id, now, form, name } = drafted;
  const preview = useWatchPreview(drafted);
  const problems = { ...preview.mistakes, ...drafted.problems };
  const isRefused = Object.keys(preview.mistakes).length > 0;
  const close = () => show(null);
  const apply = () => isRefused || editor.apply().then(() => editor.state.draft.isEmpty && close());
  const tune = () => {
    // Groups with limits of their own have little in common, so the page opens on one.
    const groups = Array.isArray(form?.limit)
      ? form.limit.map(([each]) => each)
      : form?.bands && group === null
        ? Object.keys(rule.groups ?? {})
        : [];
    changeView({ screen: 'tune', watch: id, group: groups.find((each) => each === group) ?? groups[0] ?? group });
    close();
  };

  return (
    <>
      {/* A watch that is added or renamed gets another id with its revision, which an edit meanwhile would miss. */}
      <fieldset className="stack watch-editor" aria-label="Watch" disabled={!isUp || isBusy}>
        {form ? (
          <WatchSentence
            {...{ form, problems }}
            saved={now && formOf(now)}
            onChange={(next) => editor.editWatch(id, next)}
            onEnter={apply}
          />
        ) : (
          <p className="watch-sentence muted">
            <s>{watchText(now!)}</s>
          </p>
        )}
        <div className="watch-remarks">
          <Failure message={Object.values(problems)[0] ?? draft.problem} />
          <ClosedAlarms />
        </div>
        <div className="row compact watch-settings">
          {form && (
            <>
              <label className="row">
                <span className="muted">Name</span>
                <input
                  className="field"
                  placeholder={name ?? 'none'}
                  aria-invalid={problems.name !== undefined}
                  autoComplete="off"
                  autoCapitalize="off"
                  spellCheck={false}
                  value={form.name}
                  onChange={({ target }) => editor.editWatch(id, { ...form, name: target.value.replace(/\s/g, '-') })}
                />
              </label>
              <select
                className="field"
                aria-label="Severity"
                value={form.severity}
                onChange={({ target }) => editor.editWatch(id, { ...form, severity: target.value as Severity })}
              >
                {SEVERITIES.map((severity) => (
                  <option key={severity} value={severity}>
                    {STATES[severity].word}
                  </option>
                ))}
              </select>
            </>
          )}
          <span className="row pushed">
            <ActionButton onClick={() => editor.editWatch(id, form ? undefined : formOf(now!))}>
              {form ? 'Remove' : 'Keep it'}
            </ActionButton>
            <ActionButton onClick={() => show({ kind: 'watches' })}>All watches</ActionButton>
          </span>
        </div>
      </fieldset>
      <div className="row watch-actions" data-drafting={!draft.isEmpty}>
        {canApply && <NoteAndAuthor onEnter={apply} />}
        <ApplyButtons isRefused={isRefused} onDone={close} />
      </div>
      <WatchPreview {...preview} name={name}>
        {form && <ActionButton onClick={tune}>Tune on incidents</ActionButton>}
      </WatchPreview>
    </>
  );
}

function whyClosed({ now, form, name }: DraftedWatch): string {
  if (!form) return 'is removed';
  if (name === now!.name) return form.kind === kindOf(now!) ? 'tests something else' : 'is of another kind';
  return now!.name === undefined && form.name === ''
    ? `gets the name ${name}, as each of several needs one`
    : 'is renamed';
}

/** What the draft does to the alarms that are open, for every watch that it changes. */
export function ClosedAlarms() {
  const { watches } = useDraft().draft;
  const openIn = useOpenCount();
  return watches.filter(closesAlarms).map((drafted) => {
    const { id, now, form } = drafted;
    const open = openIn(now);
    const subject = now!.name === undefined ? 'The watch in force' : `Watch ${now!.name}`;
    return (
      <p key={id} className="caution">
        {subject} {whyClosed(drafted)}. That closes{' '}
        {open ? `its ${formatCountOf(open, 'open alarm')}` : 'any alarm that it has open'}
        {form && ', and what is still wrong alarms anew'}.
      </p>
    );
  });
}
