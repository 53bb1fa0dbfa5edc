import { useRef, useState } from 'react';
import type { Candidate, Field, ReadSettings } from '../../shared/read.ts';
import type { KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { Sample } from '../../shared/setup.ts';
import { type Choice, Select, TextField } from './fields.tsx';

/** Spelled out, because importing its value would load the schemas. */
const OF_KAFKA: typeof KAFKA_KEY = 'kafka:key';
const ZONES = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])];
const DELIMITERS = Object.entries({ ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' });
const FORMATS = Object.entries({ csv: 'CSV', json: 'JSON' });
const DECIMALS = Object.entries({ '.': 'Point: 1.5', ',': 'Comma: 1,5' });
const DATE_ORDERS = Object.entries({ dmy: 'Day first', mdy: 'Month first' });
const TIME_UNITS = Object.entries({
  s: 'Seconds',
  ms: 'Milliseconds',
  us: 'Microseconds',
  ns: 'Nanoseconds',
  excel: 'Spreadsheet days',
});
const FIRST_ROWS: Choice<boolean>[] = [
  [true, 'Column names'],
  [false, 'A reading'],
];
const FIELDS: (keyof ReadSettings)[] = ['value', 'key', 'time'];
const CSV_LAYOUT: (keyof ReadSettings)[] = ['delimiter', 'header'];
const LAYOUT = ['format', ...CSV_LAYOUT];
const AUTOMATIC: Choice<undefined> = [undefined, 'Automatic'];
const NONE: Choice<null> = [null, 'None'];

/** Those that suit the role come first. */
const choicesOf = (candidates: Candidate[], suits: (candidate: Candidate) => boolean): Choice<Field>[] =>
  candidates
    .toSorted((one, other) => Number(suits(other)) - Number(suits(one)))
    .map(({ field, label, examples }) => [field, examples[0] ? `${label} · ${examples[0]}` : label]);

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
  isTopic: boolean;
  unit: string;
  /** The text of "Stands for no reading". */
  missingText: string;
  onMissingText(text: string): void;
  onChange(given: ReadSettings): void;
  onUnit(unit: string): void;
}

export function ReadFields({ sample, given, isTopic, unit, missingText, onChange, onUnit, onMissingText }: Props) {
  const read = { ...sample?.read, ...given };
  const candidates = sample?.candidates ?? [];
  const problem = sample?.problem?.code;
  const change = (part: ReadSettings) => onChange(withoutUnset({ ...given, ...part }));

  // Another layout has other fields. What was chosen in one comes back with it.
  const chosenByLayout = useRef(new Map<string, ReadSettings>());
  function changeLayout(name: keyof ReadSettings, next: unknown) {
    const dependent = [...FIELDS, ...(name === 'format' ? CSV_LAYOUT : [])];
    const pick = (from: ReadSettings = {}) => Object.fromEntries(dependent.map((each) => [each, from[each]]));
    chosenByLayout.current.set(`${name} ${read[name]}`, pick(given));
    change({ ...pick(chosenByLayout.current.get(`${name} ${next}`)), [name]: next });
  }

  // Opens by itself when a setting in it needs attention, but only the user closes it.
  const needsMore = problem === 'decimal_ambiguous' || !!sample?.notes.length;
  const [hasNeededMore, setNeededMore] = useState(needsMore);
  if (needsMore && !hasNeededMore) setNeededMore(true);

  const select = (label: string, name: keyof ReadSettings, choices: Choice<unknown>[]) => (
    <Select
      label={label}
      value={read[name]}
      choices={choices}
      isUnclear={problem?.startsWith(name)}
      onChange={(value) => (LAYOUT.includes(name) ? changeLayout(name, value) : change({ [name]: value }))}
    />
  );
  const pair = sample?.read.time;
  const pairs: Choice<unknown>[] = Array.isArray(pair) ? [[pair, pair.join(' + ')]] : [];
  const kafkaKey: Choice<unknown>[] = isTopic ? [[OF_KAFKA, "The Kafka record's key"]] : [];

  return (
    <>
      <div className="setup-fields">
        {select('Format', 'format', FORMATS)}
        {select(
          'Value',
          'value',
          choicesOf(candidates, ({ isNumber, isTime }) => isNumber && !isTime),
        )}
        {select('Key', 'key', [NONE, ...kafkaKey, ...choicesOf(candidates, ({ isNumber }) => !isNumber)])}
        {select('Time', 'time', [NONE, ...pairs, ...choicesOf(candidates, ({ isTime }) => isTime)])}
        <TextField label="Unit" placeholder="such as °C" maxLength={20} value={unit} onChange={onUnit} />
      </div>
      <details open={hasNeededMore || undefined}>
        <summary className="muted">More about the format</summary>
        <div className="setup-fields">
          {read.format === 'csv' && select('Separator', 'delimiter', DELIMITERS)}
          {read.format === 'csv' && !isTopic && select('First row', 'header', FIRST_ROWS)}
          {select('Decimal mark', 'decimal', [AUTOMATIC, ...DECIMALS])}
          <TextField
            label="Stands for no reading"
            placeholder="such as -200 999"
            value={missingText}
            problem={parseMissingValues(missingText).problem}
            onChange={(text) => {
              onMissingText(text);
              change({ missing: parseMissingValues(text).values });
            }}
          />
          {read.time && (
            <>
              <Select
                label="Zone of local times"
                value={read.zone ?? ZONES[0]}
                choices={ZONES.map((zone) => [zone, zone])}
                onChange={(zone) => change({ zone })}
              />
              {select('Date order', 'dateOrder', [AUTOMATIC, ...DATE_ORDERS])}
              {select('Numeric times', 'timeUnit', [AUTOMATIC, ...TIME_UNITS])}
            </>
          )}
        </div>
      </details>
    </>
  );
}
