import { Fragment, type ReactNode, useRef, useState } from 'react';
import type { Candidate } from '../../shared/read.ts';
import { DEFAULT_ZONE, KAFKA_KEY } from '../../shared/read-defaults.ts';
import {
  type Field,
  numberOrText,
  type ReadSettings,
  SETTING_ENTRIES,
  type Setting,
  type SettingName,
} from '../../shared/read-settings.ts';
import type { Sample } from '../../shared/setup.ts';
import { ZONES } from '../zone/use-zone.ts';
import { ComputedFields } from './computed-fields.tsx';
import { type Choice, Select, SettledTextField, TextField } from './fields.tsx';
import { JoinedFields } from './joined-fields.tsx';
import { DERIVED_TITLE, type Derived } from './use-derived.ts';

const AUTOMATIC: Choice<undefined> = [undefined, 'Automatic'];

const FIELDS: SettingName[] = ['value', 'key', 'time', 'group'];
/** The settings that change the layout, each with those that hold only for one layout. */
const DEPENDENTS: Partial<Record<SettingName, SettingName[]>> = {
  format: [...FIELDS, 'delimiter', 'aligned', 'header', 'skip', 'width', 'rows', 'scale'],
  encoding: FIELDS,
  delimiter: [...FIELDS, 'aligned', 'width'],
  aligned: FIELDS,
  header: FIELDS,
};

const SUITS: Partial<Record<SettingName, (candidate: Candidate) => boolean>> = {
  value: ({ isNumber, isTime }) => isNumber && !isTime,
  key: ({ isNumber }) => !isNumber,
  time: ({ isTime }) => isTime,
  group: ({ isNumber, isTime }) => !isNumber && !isTime,
};

/** Those that suit the role come first. */
const fieldChoicesOf = (candidates: Candidate[], suits: (candidate: Candidate) => boolean): Choice<Field>[] =>
  candidates
    .toSorted((one, other) => Number(suits(other)) - Number(suits(one)))
    .map(({ field, label, examples }) => [field, examples[0] ? `${label} · ${examples[0]}` : label]);

function choicesOf(name: SettingName, { kind, choices = {}, form }: Setting, isTopic: boolean): Choice<unknown>[] {
  const offered = Object.entries(choices)
    .filter(([value]) => isTopic || !form?.forTopics?.includes(value))
    .map(([value, text]): Choice<unknown> => [kind === 'boolean' ? value === 'true' : value, text]);
  // Detection always finds a layout, but names an encoding only when asked.
  return DEPENDENTS[name] && name !== 'encoding' ? offered : [AUTOMATIC, ...offered];
}

/** A setting that is left to detection must not hide what was detected. */
const withoutUnset = (read: ReadSettings): ReadSettings =>
  Object.fromEntries(Object.entries(read).filter(([, value]) => value !== undefined));

/** Spaces, semicolons and commas separate the values, but a comma between digits may also be part of a number. */
export function parseMissingValues(text: string): { values?: (number | string)[]; problem?: string } {
  const unclear = /[^\s,;]*\d,\d[^\s,;]*/.exec(text)?.[0];
  if (unclear) {
    return { problem: `${unclear} could be one number or two. Put a space between two, or write one as in 1234.5.` };
  }
  return { values: text.match(/[^\s,;]+/g)?.map((word) => (Number.isFinite(Number(word)) ? Number(word) : word)) };
}

interface Props {
  sample: Sample | undefined;
  /** What the user has chosen; the rest is detected. */
  given: ReadSettings;
  derived: Derived;
  isTopic: boolean;
  unit: string;
  /** The text of "Stands for no reading". */
  missingText: string;
  onMissingText(text: string): void;
  onChange(given: ReadSettings): void;
  onUnit(unit: string): void;
}

export function ReadFields(props: Props) {
  const { sample, given, derived, isTopic, unit, missingText, onChange, onUnit, onMissingText } = props;
  const read = { ...sample?.read, ...given };
  const candidates = sample?.candidates ?? [];
  const change = (part: ReadSettings) => onChange(withoutUnset({ ...given, ...part }));

  // Another layout has other fields. What was chosen in one comes back with it.
  const chosenByLayout = useRef(new Map<string, ReadSettings>());
  function set(name: SettingName, next: unknown) {
    const pick = (from: ReadSettings = {}) =>
      Object.fromEntries((DEPENDENTS[name] ?? []).map((each) => [each, from[each]]));
    chosenByLayout.current.set(`${name} ${read[name]}`, pick(given));
    change({ ...pick(chosenByLayout.current.get(`${name} ${next}`)), [name]: next });
  }

  // Opens by itself when a note may point at a setting in it, but only the user closes it.
  const [hasNeededMore, setNeededMore] = useState(false);
  if (sample?.notes.length && !hasNeededMore) setNeededMore(true);

  function fieldOf(name: SettingName, setting: Setting): ReactNode {
    const { kind, label, choices, max, form } = setting;
    const common = { label, onChange: (value: unknown) => set(name, value) };
    const select = { ...common, isUnclear: !!sample?.problem?.code.startsWith(name) };
    const text = { label, placeholder: form?.placeholder };
    // The unit changes nothing in the sample, so typing it reads none.
    if (name === 'unit') return <TextField {...text} maxLength={max} value={unit} onChange={onUnit} />;
    if (choices) return <Select {...select} value={read[name]} choices={choicesOf(name, setting, isTopic)} />;
    switch (kind) {
      case 'field': {
        // A computed field takes the place of the record's field of that name.
        const own = candidates.filter(({ field }) => !derived.choices.some(([computed]) => computed === field));
        const fields = [...derived.choices, ...fieldChoicesOf(own, SUITS[name]!)];
        if (name === 'value') return <Select {...select} value={read.value} choices={fields} />;
        return <Select<unknown> {...select} value={given[name]} choices={[[undefined, 'None'], ...fields]} />;
      }
      case 'expressions':
        return <ComputedFields label={label} derived={derived} mistakes={sample?.mistakes} />;
      case 'duration':
        return (
          <SettledTextField
            {...text}
            value={derived.lateText}
            problem={derived.lateProblem}
            onChange={derived.setLate}
          />
        );
      case 'fields': {
        const alone: Choice<Field | null>[] = [[null, 'None']];
        if (name === 'key' && isTopic) alone.push([KAFKA_KEY, "The Kafka record's key"]);
        const fields = fieldChoicesOf(candidates, SUITS[name]!);
        return <JoinedFields {...select} {...{ alone, fields }} value={read[name] as ReadSettings['key']} />;
      }
      case 'zone':
        return <Select {...select} value={read[name] ?? DEFAULT_ZONE} choices={ZONES.map((zone) => [zone, zone])} />;
      case 'standIns':
        return (
          <TextField
            {...text}
            value={missingText}
            problem={parseMissingValues(missingText).problem}
            onChange={(typed) => {
              onMissingText(typed);
              set(name, parseMissingValues(typed).values);
            }}
          />
        );
      default: {
        const parse = kind === 'text' ? String : numberOrText;
        const onChange = (typed: string) => set(name, typed === '' ? undefined : parse(typed));
        return <SettledTextField {...text} value={String(read[name] ?? '')} onChange={onChange} />;
      }
    }
  }

  const holds = {
    file: !isTopic,
    csv: read.format === 'csv',
    json: read.format === 'json',
    spaces: read.delimiter === ' ',
    unnamed: !read.header,
    time: !!read.time,
    zone: !!read.zone,
  };
  // What was chosen stays in sight, so that it can be taken back.
  const isChosen = (name: SettingName) => (name === 'late' ? derived.lateText !== '' : name in given);
  const fieldsOf = (section?: 'main' | 'derived') =>
    SETTING_ENTRIES.filter(
      ([name, { form }]) =>
        form && form.section === section && (isChosen(name) || (form.needs ?? []).every((need) => holds[need])),
    )
      // Computed fields take whole rows, so the others stand together before them.
      .sort(([one], [other]) => Number(one === 'compute') - Number(other === 'compute'))
      .map(([name, setting]) => <Fragment key={name}>{fieldOf(name, setting)}</Fragment>);

  return (
    <>
      <div className="setup-fields">{fieldsOf('main')}</div>
      <details open={hasNeededMore || undefined}>
        <summary className="muted">More about the format</summary>
        <div className="setup-fields">{fieldsOf()}</div>
      </details>
      <details>
        <summary className="muted">{DERIVED_TITLE}</summary>
        <div className="setup-fields">{fieldsOf('derived')}</div>
      </details>
    </>
  );
}
