import { useEffect, useRef, useState } from 'react';
import type { Suggestion } from '../../shared/tuning.ts';
import { DEFAULT_ALARMS_PER_DAY, DEFAULT_FALSE_ALARMS } from '../../shared/tuning-defaults.ts';
import { isDoubtful } from '../../shared/watch-text.ts';
import type { WindowProgress } from '../../shared/window.ts';
import { ActionButton } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { NumberField } from '../controls/parsed-field.tsx';
import { isInvalid, numberWhere, type Typed } from '../controls/typed.ts';
import { useAction } from '../hooks/use-action.ts';
import { usePipeline } from '../pipeline/context.ts';
import type { WatchForm } from '../watches/watch-form.ts';
import { callWithProgress } from '../window/call-with-progress.ts';
import type { Evidence } from './use-score.ts';

const PARSERS = {
  falseAlarms: numberWhere((count) => Number.isInteger(count) && count >= 0, 'Give a whole number of alarms.'),
  alarmsPerDay: numberWhere((count) => count >= 0, 'The number of alarms cannot be negative.'),
};

const exceedsAllowed = ({ candidates, allowed }: Suggestion) =>
  candidates.some(({ falseAlarms }) => falseAlarms > allowed);

/** The search for watches of a field: its controls, what it has found, and what to make of that. */
export function useSuggest({ field, unless }: WatchForm, { window, pin, incidents }: Evidence, hasIncidents: boolean) {
  const { info, isTimed, isReadable } = usePipeline();
  const [budgets, setBudgets] = useState<Record<keyof typeof PARSERS, Typed<number>>>({
    falseAlarms: DEFAULT_FALSE_ALARMS,
    alarmsPerDay: DEFAULT_ALARMS_PER_DAY,
  });
  const [found, setFound] = useState<{ about: string; suggestion: Suggestion }>();
  const [progress, setProgress] = useState<WindowProgress>();
  const { busy, error, run } = useAction();
  const cancelling = useRef<AbortController>(null);
  useEffect(() => () => cancelling.current?.abort(), []);

  const unit = hasIncidents || !isTimed ? 'falseAlarms' : 'alarmsPerDay';
  const budget = budgets[unit];
  const body = { ...window, pin, value: field, unless: unless?.trim() ? unless : undefined, incidents, [unit]: budget };
  const about = JSON.stringify(body);
  const canSearch = isReadable && !!pin && !!incidents && !isInvalid(budget);
  const search = () =>
    run(async () => {
      cancelling.current = new AbortController();
      const { signal } = cancelling.current;
      setProgress(undefined);
      try {
        const suggestion = await callWithProgress<Suggestion>(info.name, 'suggest', {
          body,
          signal,
          onProgress: setProgress,
        });
        setFound({ about, suggestion });
      } catch (failure) {
        if (!signal.aborted) throw failure;
      }
    });
  const words = hasIncidents ? 'false alarms' : isTimed ? 'alarms a day' : 'alarms';

  const controls = (
    <span className="row">
      <ActionButton
        className="tuning-suggest"
        disabled={!busy && !canSearch}
        onClick={busy ? () => cancelling.current?.abort() : search}
      >
        {busy ? 'Cancel' : 'Suggest'}
      </ActionButton>
      <span className="muted">within</span>
      <NumberField
        label={`Most ${words}`}
        minChars={2}
        value={budget}
        parse={PARSERS[unit]}
        onChange={(next) => setBudgets({ ...budgets, [unit]: next })}
        onEnter={() => canSearch && !busy && search()}
      />
      <span className="muted">{budget === 1 ? words.replace('alarms', 'alarm') : words}</span>
    </span>
  );
  const failure = isInvalid(budget) ? budget.problem : error;
  const remark = busy ? (
    <>
      Searching… <progress aria-label="Searched so far" value={progress?.searching ? progress.share! : undefined} />
    </>
  ) : failure ? (
    <Failure message={failure} />
  ) : !found ? (
    'Suggest searches direction, limit, clearing value and time, and offers a few watches.'
  ) : found.about !== about ? (
    'Something has changed since the search. The figures are up to date, but another search may find better watches.'
  ) : (
    <span className={isDoubtful(found.suggestion) ? 'caution' : undefined}>
      {found.suggestion.message}
      {exceedsAllowed(found.suggestion) && ` A row with more ${words} than you allow shows what they would gain.`}
    </span>
  );
  const firstOrigin = found && isDoubtful(found.suggestion) ? 'Closest' : 'Recommended';
  const suggested = (found?.suggestion.candidates ?? []).map(({ watch }, at) => ({
    watch,
    // A recommendation holds only for what was searched.
    origin: at === 0 && found!.about === about ? firstOrigin : 'Suggested',
  }));
  return { suggested, controls, remark };
}
