import { useEffect, useId, useRef, useState } from 'react';
import { formatCountOf } from '../../shared/format.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { NewPipeline, StartChoice } from '../../shared/setup.ts';
import type { Problem } from '../../shared/status.ts';
import { call, newRequestId, Refusal } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure, Notice } from '../controls/notice.tsx';
import { isInvalid } from '../controls/typed.ts';
import { useAction } from '../hooks/use-action.ts';
import { type Choice, ExpressionField, Select, TextField } from './fields.tsx';
import { OpenQuestion } from './questions.tsx';
import { parseMissingValues, ReadFields } from './read-fields.tsx';
import { SampleTable } from './sample-table.tsx';
import { StartChoices } from './start-choices.tsx';
import { type ChosenSource, suggestName, suggestThreshold } from './suggestions.ts';
import { ThresholdPicker } from './threshold-picker.tsx';
import { DERIVED_TITLE, useDerived } from './use-derived.ts';
import { useNewRule } from './use-new-rule.ts';
import { useSample } from './use-sample.ts';

const PACES: Choice<number | undefined>[] = [
  [undefined, 'Read it all at once'],
  [1, 'Replay in real time'],
  [60, 'Replay a minute a second'],
  [3600, 'Replay an hour a second'],
  [86_400, 'Replay a day a second'],
];
const OUTPUTS: Choice<boolean>[] = [
  [false, 'Only watch'],
  [true, 'Write to Kafka topics'],
];

const BANDS = ['high', 'low'] as const;

const UNANSWERED =
  'The server did not answer, so the pipeline may have been made. Choose Start pipeline again: it is made only once.';

type FieldProblems = Partial<Record<'name' | 'high' | 'low', string>>;

/** The server begins each mistake in a request with the path of its field. */
const MISTAKE = /(?:^|\s)(?:topics\.(?=high|low))?(name|high|low): /;

/** A refusal by the fields that it is about, unless it is about something else. */
function fieldProblemsOf({ code, message }: Problem): FieldProblems | undefined {
  if (code === 'name_taken') return { name: message };
  const [other, ...parts] = message.split(MISTAKE);
  if (other || parts.length === 0) return undefined;
  const problems: FieldProblems = {};
  for (let at = 0; at < parts.length; at += 2)
    problems[parts[at] as keyof FieldProblems] ??= parts[at + 1]!.replace(/\.?$/, '.');
  return problems;
}

/** The last attempt to make the pipeline, and what came of it. */
interface Attempt {
  settings?: string;
  question?: Problem;
  problems?: FieldProblems;
  /** The choice that it carried, while its outcome is unknown. */
  unanswered?: StartChoice;
}

/** Takes the focus from the button that raised the question, which is disabled until it is answered. */
function focusQuestion(question: HTMLElement | null): void {
  question?.focus({ preventScroll: true });
  question?.scrollIntoView();
}

interface Props {
  chosen: ChosenSource;
  /** The names of other pipelines. */
  taken: string[];
  hasCluster: boolean;
  onBack(): void;
  onCreated(name: string): void;
}

export function PipelineForm({ chosen, taken, hasCluster, onBack, onCreated }: Props) {
  const { source } = chosen;
  const isTopic = 'topic' in source;
  const [given, setGiven] = useState<ReadSettings>({});
  const derived = useDerived(given, setGiven);
  const [detectedValue, setDetectedValue] = useState<ReadSettings['value']>();
  const rule = useNewRule(derived.identityOf(given.value ?? detectedValue), derived.identityOf(given.group));
  const [writes, setWrites] = useState(false);
  const [conditions, setConditions] = useState({ high: '', low: '' });
  const conditioned = BANDS.filter((band) => writes && conditions[band].trim());
  const where = conditioned[0] && Object.fromEntries(conditioned.map((band) => [band, conditions[band]]));
  const { sample, error, isCurrent } = useSample({
    source,
    read: { ...given, ...derived.read },
    where,
    ownGroups: [...rule.own.keys()],
    group: rule.group,
  });
  if (sample?.read.value !== detectedValue) setDetectedValue(sample?.read.value);
  const [typedUnit, setUnit] = useState<string>();
  const unit = typedUnit ?? sample?.read.unit ?? '';
  const [missingText, setMissingText] = useState('');
  const [name, setName] = useState(() => suggestName(chosen, taken));
  const [speed, setSpeed] = useState<number>();
  const [renamed, setRenamed] = useState<Partial<NewPipeline['topics']>>({});
  const creating = useAction();
  const [sent, setSent] = useState<Attempt>({});
  const [id] = useState(newRequestId);
  const ruleId = useId();
  const fields = useRef<HTMLFieldSetElement>(null);
  const declined = useRef<string[]>([]);
  const notices = useRef<HTMLDivElement>(null);
  const nameField = useRef<HTMLInputElement>(null);

  const threshold = rule.common ?? suggestThreshold(sample?.percentiles ?? []);
  const topics = { high: `${name}-high`, low: `${name}-low`, ...renamed };
  const canReplay = !isTopic && !!sample?.read.time;
  const mistakes = sample?.mistakes ?? {};
  const faultyBand = conditioned.find((band) => mistakes[`where.${band}`]);
  // What is wrong may be folded away or out of sight, so the foot of the form names it.
  const correction = [
    parseMissingValues(missingText).problem && 'Correct “Stands for no reading”, under More about the format.',
    derived.lateProblem && `Correct “Late after”, under ${DERIVED_TITLE}.`,
    !derived.isComplete(mistakes) && `Finish the computed fields, under ${DERIVED_TITLE}.`,
    rule.own.size > 0 && [threshold, ...rule.own.values()].some(isInvalid) && 'Give each threshold as a number.',
    faultyBand && `Correct the condition for ${faultyBand}.`,
  ].find(Boolean);
  const isAsked = sample?.questions.some(({ code }) => code === sample.problem?.code);
  const isReady = sample && isCurrent && !error && !sample.problem && !correction && typeof threshold === 'number';

  const request: Partial<NewPipeline> = {
    id,
    name,
    source,
    fileName: isTopic ? undefined : chosen.label,
    read: { ...sample?.read, unit: unit.trim() || undefined },
    threshold: isReady ? threshold : undefined,
    groups: rule.own.size > 0 ? (Object.fromEntries(rule.own) as NewPipeline['groups']) : undefined,
    where,
    speed: canReplay ? speed : undefined,
    topics: writes ? topics : undefined,
  };
  // What the server said holds only for the settings that it was asked about.
  const settings = JSON.stringify(request);
  const isAnswered = sent.settings === settings;
  const question = isAnswered ? sent.question : undefined;
  const problems = isAnswered ? sent.problems : undefined;
  const failure = isAnswered ? creating.error : undefined;
  // After an unanswered request the pipeline may exist already, and further edits would not reach it.
  const isLocked = creating.busy || !!sent.unanswered;

  useEffect(() => {
    if (!problems || isLocked) return;
    const field = fields.current?.querySelector<HTMLElement>('[aria-invalid="true"]');
    field?.focus({ preventScroll: true });
    field?.scrollIntoView({ block: 'center' });
  }, [problems, isLocked]);

  const create = (choice: StartChoice = {}) =>
    creating.run(async () => {
      setSent({ settings });
      try {
        await call('api/setup/pipelines', { body: { ...request, ...choice } });
        onCreated(name);
      } catch (error) {
        // A proxy's own answer says nothing of what the server did.
        if (!(error instanceof Refusal) || error.reply.error.code === 'http') {
          setSent({ settings, unanswered: choice });
          throw new Error(UNANSWERED, { cause: error });
        }
        const refusal = error.reply.error;
        if (refusal.choices) return setSent({ settings, question: refusal });
        const problems = fieldProblemsOf(refusal);
        if (!problems) throw error;
        setSent({ settings, problems });
      }
    });

  function answer(read: ReadSettings) {
    // Fields that were chosen before the encoding have garbled names.
    const { value: _value, key: _key, time: _time, group: _group, ...layout } = given;
    setGiven({ ...(read.encoding ? layout : given), ...read });
    if (read.missing) setMissingText(read.missing.join(' '));
    // The pressed button disappears with its question, so the focus moves.
    notices.current?.focus({ preventScroll: true });
  }

  function chooseAnotherName() {
    declined.current.push(name);
    setName(suggestName(chosen, [...taken, ...declined.current]));
    nameField.current?.focus();
  }

  if (!sample && !error) return <p className="muted">Reading a sample…</p>;
  return (
    <>
      <fieldset className="setup-form" ref={fields} disabled={isLocked}>
        <ReadFields
          {...{ sample, given, derived, isTopic, unit, missingText }}
          onChange={setGiven}
          onUnit={setUnit}
          onMissingText={setMissingText}
        />
        <div className="stack setup-notices" aria-live="polite" tabIndex={-1} ref={notices}>
          {error && (
            <Notice tone="failure" title="This cannot be read.">
              {error}
            </Notice>
          )}
          {sample?.problem && !error && !isAsked && sample.problem.code !== 'invalid_expression' && (
            <Notice tone="caution" title="Not ready yet.">
              {sample.problem.message}
            </Notice>
          )}
          {!error &&
            sample?.questions.map((asked) => (
              <OpenQuestion key={asked.cause} question={asked} isStale={!isCurrent} onChoose={answer} />
            ))}
          {sample && !sample.problem && sample.rejected * 2 > sample.in && (
            <Notice tone="caution" title="Most records would be rejected.">
              Check the value and the format against the records below.
            </Notice>
          )}
          {sample?.notes.map((note) => (
            <Notice key={note} tone="plain" title="Note.">
              {note}
            </Notice>
          ))}
        </div>
        {!!sample?.records.length && <SampleTable sample={sample} />}
        {sample && threshold !== undefined && (
          <ThresholdPicker {...{ sample, isTopic, rule, unit, isLocked }} common={threshold} />
        )}
        {sample?.warnings.map((warning) => (
          <Notice key={warning} tone="caution" title="Check this.">
            {warning}
          </Notice>
        ))}
        <div className="setup-part setup-fields">
          <TextField label="Name" ref={nameField} value={name} problem={problems?.name} onChange={setName} />
          {canReplay && <Select label="Pace" value={speed} choices={PACES} onChange={setSpeed} />}
          {hasCluster && <Select label="Outputs" value={writes} choices={OUTPUTS} onChange={setWrites} />}
          {writes &&
            BANDS.map((band) => (
              <TextField
                key={band}
                label={`Topic for ${band}`}
                value={topics[band]}
                problem={problems?.[band]}
                onChange={(topic) => setRenamed({ ...renamed, [band]: topic })}
              />
            ))}
        </div>
        {writes && (
          <details>
            <summary className="muted">Write only some readings</summary>
            <div className="setup-fields setup-conditions">
              {BANDS.map((band) => (
                <ExpressionField
                  key={band}
                  label={`Condition for ${band}`}
                  placeholder="such as currency == 'EUR'"
                  value={conditions[band]}
                  problem={mistakes[`where.${band}`]}
                  onChange={(text) => setConditions({ ...conditions, [band]: text })}
                />
              ))}
            </div>
          </details>
        )}
      </fieldset>
      {question?.choices && (
        <div className="stack setup-question" role="alert" tabIndex={-1} ref={focusQuestion}>
          <p className="problem-text">{question.message}</p>
          <StartChoices choices={question.choices} disabled={!isReady} onStart={create} onRename={chooseAnotherName} />
        </div>
      )}
      <div className="row setup-actions">
        <Button onClick={onBack}>Back</Button>
        <p className="muted">
          <Failure message={failure} />
          {correction}
          {!failure &&
            !correction &&
            !question &&
            (isAsked
              ? 'Settle the question above to start.'
              : writes
                ? `Writes the whole ${isTopic ? 'topic' : 'file'} from its start, and creates topics that are missing. Rejected records go to ${name}.rejected.${where ? ' A reading that fails its condition is not written.' : ''}`
                : 'Nothing is written anywhere. The threshold can be changed later.')}
        </p>
        {/* On a small screen, the threshold's field can be out of sight. */}
        <b id={ruleId} className="setup-rule">
          {typeof threshold === 'number' && `High is above ${threshold} ${unit}`.trim()}
          {typeof threshold === 'number' &&
            rule.own.size > 0 &&
            `, except for ${formatCountOf(rule.own.size, 'group')}`}
        </b>
        <Button
          className="primary"
          aria-describedby={ruleId}
          disabled={!isReady || creating.busy || !!question}
          onClick={() => create(sent.unanswered)}
        >
          {creating.busy ? 'Starting…' : 'Start pipeline'}
        </Button>
      </div>
    </>
  );
}
