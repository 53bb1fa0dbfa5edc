// Each setting under `read`, declared once. The schema, the flags, the wizard's fields and the manual's table are made
// from this. The page loads it, so it must not import zod.
import { DEFAULT_ZONE, KAFKA_KEY } from './read-defaults.ts';

/** A column name, a column number from 1, or a dotted path. */
export type Field = string | number;

export interface RegistrySettings {
  url: string;
  username?: string;
  password?: string;
  token?: string;
  tokenFile?: string;
  logicalCluster?: string;
  identityPoolId?: string;
  tls?: { ca?: string; cert?: string; key?: string; passphrase?: string };
}

/** What a setting of each kind holds. */
interface Values {
  choice: string;
  boolean: boolean;
  text: string;
  count: number;
  field: Field;
  fields: Field | Field[] | null;
  names: string[];
  standIns: (number | string)[];
  delimiter: string;
  width: number | string;
  zone: string;
  registry: RegistrySettings;
  expressions: Record<string, string>;
  duration: string;
}
export type SettingKind = keyof Values;

export interface Setting {
  kind: SettingKind;
  /** Each value with its name on the page. Only a `choice` is limited to them. */
  choices?: Record<string, string>;
  /** The greatest count, or the longest text. */
  max?: number;
  /** This and the next two are Markdown. */
  about: string;
  /** Where the flag differs from the key in a file. */
  aboutFlag?: string;
  leftOut: string;
  /** What help calls the flag's argument. */
  argument?: string;
  label: string;
  /** Without this, the wizard has no field for it. */
  form?: {
    /** `main` is always in sight, and `derived` is folded away. Without this, it is under "More about the format". */
    section?: 'main' | 'derived';
    /** The field is shown only where all of these hold. */
    needs?: readonly ('file' | 'csv' | 'json' | 'spaces' | 'unnamed' | 'time' | 'zone')[];
    /** Choices that the page offers only for a topic. */
    forTopics?: readonly string[];
    placeholder?: string;
  };
}

/** A saved job's digest depends on this order, so a setting may be added but never moved. */
const SETTINGS = {
  format: {
    kind: 'choice',
    choices: { csv: 'CSV', json: 'JSON', influx: 'InfluxDB line protocol', avro: 'Avro', protobuf: 'Protobuf' },
    about: 'The format of the records',
    leftOut: 'That of most sampled records',
    argument: 'format',
    label: 'Format',
    form: { section: 'main', forTopics: ['avro', 'protobuf'] },
  },
  value: {
    kind: 'field',
    about: 'The number that the rule judges: a column name, a column number from 1, or a dotted path',
    leftOut: '[Detected](#detection)',
    argument: 'field',
    label: 'Value',
    form: { section: 'main' },
  },
  key: {
    kind: 'fields',
    about: `What a reading is about: a field, or several that are joined with \`/\`. \`${KAFKA_KEY}\` is the Kafka record's key, and \`null\` is no key`,
    aboutFlag: 'Repeat the flag for several fields, or give it `none`',
    leftOut: 'Detected, or none',
    argument: 'field',
    label: 'Key',
    form: { section: 'main' },
  },
  time: {
    kind: 'fields',
    about: 'When a reading was taken: a field, a date and a clock, or year, month, day and so on. `null` is no time',
    aboutFlag: 'Repeat the flag for several fields, or give it `none`',
    leftOut: 'Detected, or none',
    argument: 'field',
    label: 'Time',
    form: { section: 'main' },
  },
  unit: {
    kind: 'text',
    max: 20,
    about: 'Shown beside values',
    leftOut: 'That written after the values, if any',
    argument: 'text',
    label: 'Unit',
    form: { section: 'main', placeholder: 'such as °C' },
  },
  encoding: {
    kind: 'text',
    choices: {
      'utf-8': 'UTF-8',
      'utf-16le': 'UTF-16',
      'windows-1252': 'Windows-1252',
      'windows-1250': 'Windows-1250',
      'windows-1251': 'Windows-1251',
      cp932: 'Shift JIS',
      gb18030: 'GB18030',
    },
    about: "A file's encoding, such as `windows-1252`",
    leftOut: 'UTF-8, or what a byte order mark says',
    argument: 'name',
    label: 'Encoding',
    form: { needs: ['file'] },
  },
  delimiter: {
    kind: 'delimiter',
    choices: { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar', ' ': 'Space' },
    about: 'The character between the cells of CSV',
    aboutFlag: 'The flag also takes `tab` and `space`',
    leftOut: 'Comma, semicolon, tab, bar or spaces',
    argument: 'character',
    label: 'Separator',
    form: { needs: ['csv'] },
  },
  aligned: {
    kind: 'boolean',
    choices: { true: 'One separator', false: 'Empty cells' },
    about: 'Whether a run of blanks is one separator, where the delimiter is a space',
    leftOut: 'Detected',
    label: 'Runs of spaces',
    form: { needs: ['csv', 'spaces'] },
  },
  header: {
    kind: 'boolean',
    choices: { true: 'Column names', false: 'A reading' },
    about: 'Whether a CSV file has a row of column names',
    leftOut: 'Detected',
    label: 'First row',
    form: { needs: ['csv', 'file'] },
  },
  skip: {
    kind: 'count',
    about: 'Rows of titles at the top of a CSV file, not counting blank ones',
    leftOut: 'Those above the header',
    argument: 'rows',
    label: 'Rows of titles',
    form: { needs: ['csv', 'file'] },
  },
  columns: {
    kind: 'names',
    about: 'Names for the columns of CSV without a header',
    aboutFlag: 'The flag takes them as `id,ts,temp`',
    leftOut: 'From a header line in the topic, if any',
    argument: 'names',
    label: 'Column names',
  },
  width: {
    kind: 'width',
    about: 'The cells in a row of CSV without a header: `3`, `3+` if text may follow the third, or `any`',
    leftOut: '[That of the first rows](#rows-of-another-width)',
    argument: 'cells',
    label: 'Width of a row',
    form: { needs: ['csv', 'unnamed'], placeholder: 'such as 3, 3+ or any' },
  },
  rows: {
    kind: 'text',
    about: 'The path of an array of readings inside each JSON record',
    leftOut: 'Detected',
    argument: 'path',
    label: 'Array of readings',
    form: { needs: ['json'], placeholder: 'such as data.rows' },
  },
  registry: {
    kind: 'registry',
    about: 'The [schema registry](#avro-and-protobuf) for Avro and Protobuf: its `url`, with any login and `tls`',
    aboutFlag: 'The flag takes the URL, and the rest comes from variables such as `REGISTRY_PASSWORD`',
    leftOut: 'None',
    argument: 'url',
    label: 'Schema registry',
  },
  decoding: {
    kind: 'choice',
    choices: { full: 'Keys and all types', basic: 'As 0.1.0 did' },
    about: 'How much of what a registry describes is decoded',
    leftOut: '[`full`, but `basic` if 0.1.0 saved the pipeline](#avro-and-protobuf)',
    argument: 'way',
    label: 'Decoding',
  },
  decimal: {
    kind: 'choice',
    choices: { '.': 'Point: 1.5', ',': 'Comma: 1,5' },
    about: 'The decimal mark of numbers written as text',
    leftOut: "From the sample's numbers",
    argument: 'mark',
    label: 'Decimal mark',
    form: {},
  },
  valueUnit: {
    kind: 'text',
    about: 'The unit that is written with each value, as in `35.5 °C`. A value in another is rejected',
    leftOut: "From the sample's values",
    argument: 'text',
    label: 'Unit in the values',
    form: {},
  },
  missing: {
    kind: 'standIns',
    about: 'Stand-ins for no reading, such as `-200` or `n/a`',
    aboutFlag: 'Repeat the flag for several',
    leftOut: 'None',
    argument: 'value',
    label: 'Stands for no reading',
    form: { placeholder: 'such as -200 999' },
  },
  scale: {
    kind: 'count',
    max: 100,
    about: 'The value is a base64 Kafka Connect decimal with this many places',
    leftOut: "From the record's `schema`",
    argument: 'places',
    label: 'Places of a Connect decimal',
    form: { needs: ['json'] },
  },
  zone: {
    kind: 'zone',
    about: 'The zone of times that carry no offset, such as `Europe/Berlin`',
    leftOut: `**${DEFAULT_ZONE}**`,
    argument: 'zone',
    label: 'Zone of local times',
    form: { needs: ['time'] },
  },
  repeatedHour: {
    kind: 'choice',
    choices: {
      first: 'Always the first',
      ordered: 'By the order of readings',
      'from-first': 'By order, from the first pass',
      'from-second': 'By order, from the second pass',
    },
    about: 'How to read the hour that a clock shows twice',
    leftOut: '[See Times](#times)',
    argument: 'way',
    label: 'Repeated hour',
    form: { needs: ['time', 'zone'] },
  },
  dateOrder: {
    kind: 'choice',
    choices: { dmy: 'Day first', mdy: 'Month first', ymd: 'Year first' },
    about: 'Whether `03/04/24` starts with the day, the month or the year',
    leftOut: "From the sample's dates",
    argument: 'order',
    label: 'Date order',
    form: { needs: ['time'] },
  },
  timeFormat: {
    kind: 'text',
    about: "How times are written, in Luxon's tokens, such as `yyyyMMdd:HHmm`",
    leftOut: '[The usual forms](#times)',
    argument: 'tokens',
    label: 'Pattern of times',
    form: { needs: ['time'], placeholder: 'such as yyyyMMdd:HHmm' },
  },
  timeUnit: {
    kind: 'choice',
    choices: { s: 'Seconds', ms: 'Milliseconds', us: 'Microseconds', ns: 'Nanoseconds', excel: 'Spreadsheet days' },
    about: "The unit of times that are numbers, from seconds to a spreadsheet's days",
    leftOut: 'By the size of each number',
    argument: 'unit',
    label: 'Numeric times',
    form: { needs: ['time'] },
  },
  group: {
    kind: 'field',
    about: 'The field that sorts keys into kinds, each of which may have its own threshold',
    leftOut: 'None',
    argument: 'field',
    label: 'Group',
    form: { section: 'derived' },
  },
  compute: {
    kind: 'expressions',
    about: 'Further fields by name, each an expression such as `price * qty`',
    aboutFlag: 'The flag takes one as `total=price*qty`, and may be repeated',
    leftOut: 'None',
    argument: 'name=expression',
    label: 'Computed fields',
    form: { section: 'derived' },
  },
  late: {
    kind: 'duration',
    about: "A reading that is this much older than its key's newest is rejected as `late`, such as `5m`",
    leftOut: 'No reading is late',
    argument: 'duration',
    label: 'Late after',
    form: { section: 'derived', needs: ['time'], placeholder: 'such as 5m' },
  },
} as const satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;

type ValueOf<Declared extends Setting> = Declared extends { kind: 'choice' }
  ? keyof Declared['choices']
  : Values[Declared['kind']];

/** How to find readings in a source. What is left out is detected. */
export type ReadSettings = { [Name in SettingName]?: ValueOf<(typeof SETTINGS)[Name]> };

export const READ_SETTINGS: Record<SettingName, Setting> = SETTINGS;

export const SETTING_ENTRIES = Object.entries(READ_SETTINGS) as [SettingName, Setting][];

export const flagOf = (setting: PropertyKey): string =>
  `--${String(setting).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** For help and editors, which show no Markdown. */
export const plainText = (markdown: string): string =>
  markdown.replace(/\[([^\]]*)\]\(#[^)]*\)/g, '$1').replace(/`|\*\*/g, '');

/** Typed digits are a column's number or a count, and anything else stays text. */
export const numberOrText = (text: string): number | string => (/^\d+$/.test(text) ? Number(text) : text);
