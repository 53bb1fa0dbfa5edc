import { useEffect, useId, useRef, useState } from 'react';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { NewPipeline, Sample, StartChoice } from '../../shared/setup.ts';
import type { Problem } from '../../shared/status.ts';
import { call, newRequestId, Refusal, useCall } from '../connection/http.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure, Notice } from '../controls/notice.tsx';
import type { Typed } from '../controls/typed.ts';
import { useAction } from '../hooks/use-action.ts';
import { type Choice, Select, TextField } from './fields.tsx';
import { OpenQuestion } from './questions.tsx';
import { parseMissingValues, ReadFields } from './read-fields.tsx';
import { SampleTable } from './sample-table.tsx';
import { StartChoices } from './start-choices.tsx';
import { type ChosenSource, suggestName, suggestThreshold } from './suggestions.ts';
import { ThresholdPicker } from './threshold-picker.tsx';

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
  const { data: sample, error, isCurrent } = useCall<Sample>('api/setup/sample', { source, read: given });
  const [typedUnit, setUnit] = useState<string>();
  const unit = typedUnit ?? sample?.read.unit ?? '';
  const [missingText, setMissingText] = useState('');
  const [picked, setPicked] = useState<{ threshold: Typed<number>; value: ReadSettings['value'] }>();
  const [name, setName] = useState(() => suggestName(chosen, taken));
  const [speed, setSpeed] = useState<number>();
  const [writes, setWrites] = useState(false);
  const [renamed, setRenamed] = useState<Partial<NewPipeline['topics']>>({});
  const creating = useAction();
  const [sent, setSent] = useState<Attempt>({});
  const [id] = useState(newRequestId);
  const ruleId = useId();
  const fields = useRef<HTMLFieldSetElement>(null);
  const declined = useRef<string[]>([]);
  const notices = useRef<HTMLDivElement>(null);
  const nameField = useRef<HTMLInputElement>(null);

  // A threshold belongs to the field that it was picked for.
  const threshold =
    picked && picked.value === sample?.read.value ? picked.threshold : suggestThreshold(sample?.percentiles ?? []);
  const topics = { high: `${name}-high`, low: `${name}-low`, ...renamed };
  const canReplay = !isTopic && !!sample?.read.time;
  const isUnclear = !!parseMissingValues(missingText).problem;
  const isAsked = sample?.questions.some(({ code }) => code === sample.problem?.code);
  const isReady = sample && isCurrent && !error && !sample.problem && !isUnclear && typeof threshold === 'number';

  const request: Partial<NewPipeline> = {
    id,
    name,
    source,
    fileName: isTopic ? undefined : chosen.label,
    read: { ...sample?.read, unit: unit.trim() || undefined },
    threshold: isReady ? threshold : undefined,
    speed: canReplay ? speed : undefined,
    topics: writes ? topics : undefined,
  };
  // What the server said holds only for the settings that it was asked about.
  const settings = JSON.stringify(request);
  const isAnswered = sent.settings === settings;
  const question = isAnswered ? sent.question : undefined;
  const problems = isAnswered ? sent.problems : undefined;
  const failure = isAnswered ? creating.error : undefined;
  // The pipeline may exist as it was sent, and would then not get a change.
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
    const { value: _value, key: _key, time: _time, ...layout } = given;
    setGiven({ ...(read.encoding ? layout : given), ...read });
    if (read.missing) setMissingText(read.missing.join(' '));
    // The button goes with its question.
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
          {...{ sample, given, isTopic, unit, missingText }}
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
          {sample?.problem && !error && !isAsked && (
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
          <ThresholdPicker
            {...{ sample, isTopic, threshold, unit }}
            onChange={(next) => isLocked || setPicked({ threshold: next, value: sample.read.value })}
          />
        )}
        <div className="setup-part setup-fields">
          <TextField label="Name" ref={nameField} value={name} problem={problems?.name} onChange={setName} />
          {canReplay && <Select label="Pace" value={speed} choices={PACES} onChange={setSpeed} />}
          {hasCluster && <Select label="Outputs" value={writes} choices={OUTPUTS} onChange={setWrites} />}
          {writes &&
            (['high', 'low'] as const).map((band) => (
              <TextField
                key={band}
                label={`Topic for ${band}`}
                value={topics[band]}
                problem={problems?.[band]}
                onChange={(topic) => setRenamed({ ...renamed, [band]: topic })}
              />
            ))}
        </div>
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
          {isUnclear && 'Correct “Stands for no reading”, under More about the format.'}
          {!failure &&
            !isUnclear &&
            !question &&
            (isAsked
              ? 'Settle the question above to start.'
              : writes
                ? `Writes the whole ${isTopic ? 'topic' : 'file'} from its start, and creates topics that are missing. Rejected records go to ${name}.rejected.`
                : 'Nothing is written anywhere. The threshold can be changed later.')}
        </p>
        {/* On a small screen, the threshold's field can be out of sight. */}
        <b id={ruleId} className="setup-rule">
          {typeof threshold === 'number' && `High is above ${threshold} ${unit}`.trim()}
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
