// The engine words its messages for the command line. A page has no flags, and is not told the server's folders.
import type { PipelineView, Rejection } from '../../shared/protocol.ts';
import type { Problem, Status, StoredPipeline } from '../../shared/status.ts';

/** `--date-order dmy or --date-order mdy (read.dateOrder)`, `--time-unit excel.` or just `--value`. */
const FLAG =
  /(?<=^|[\s(])--([a-z][a-z-]*)(?: (\S+) or --\1 ([^\s.]+|\.)| (\w+)(?=\.(?:\s|$)| \(read\.))?(?: \(read\.[\w.]+\))?/g;
/** The page has buttons for these. */
const CHOICE_FLAG = / with --(?:resume|reset)\b/g;
/** A folder's name may hold spaces, but not the punctuation that ends a path in a sentence. */
const FOLDERS = /(?<=^|[\s("'])(?:file:\/\/)?(?:\/|[A-Z]:\\+)(?:(?:(?![.,;:] )[^/\\\n"])*[^\s/\\"][/\\]+)+/g;
/** How a changed setting lists an output's one topic. */
const TOPIC_SINK = /\[\{"kafka":"([\w.-]+)"\}\]/g;
/** A line that tells how a setting differs from the saved one. */
const DIFFERENCE = /^ {2}(source|read\.\w+|outputs\.\S+) was (.*), and is now (.*)$/gm;

/** What the form of a new pipeline calls each setting. */
const LABELS: Record<string, string> = {
  source: 'Source',
  'read.format': 'Format',
  'read.value': 'Value',
  'read.key': 'Key',
  'read.time': 'Time',
  'read.delimiter': 'Separator',
  'read.header': 'First row',
  'read.decimal': 'Decimal mark',
  'read.missing': 'Stands for no reading',
  'read.zone': 'Zone of local times',
  'read.dateOrder': 'Date order',
  'read.timeUnit': 'Numeric times',
};

const VALUES: Record<string, Record<string, string>> = {
  'read.dateOrder': { dmy: 'day first', mdy: 'month first' },
  'read.header': { true: 'column names', false: 'a reading' },
};

type Rewording = [from: RegExp, to: string];

/** Advice that would make no sense with its flag called a setting. */
const FOR_PAGE: Rewording[] = [
  [/(?<=[Cc]heck )--brokers or KAFKA_BROKERS/, "the broker's address"],
  [
    /--date-order dmy or --date-order mdy(?: \(read\.dateOrder\))?/,
    'the date order setting (day first or month first)',
  ],
  [/ Leave out --reset at the next start\./, ''],
  [/start once with --resume/, 'go on from before at the next start'],
  [/(?<=state is missing from )(?:\/|[A-Z]:\\).*?(?=\. To go on)/, 'the state folder'],
  [/(?<=with its state in )(?:\/|[A-Z]:\\).*?(?=\. But )/, 'a folder on the server'],
];

const FOR_FORM: Rewording[] = [
  [/with --date-order .*\(read\.dateOrder\)/, 'under Date order'],
  [/with --decimal .*\(read\.decimal\)/, 'under Decimal mark'],
  [/with --format \(read\.format\)/, 'under Format'],
  [/give --time-unit excel/, 'choose Spreadsheet days under Numeric times'],
  [/give --width any \(read\.width\)/, 'the command line can read them'],
  [/Check --format, and --registry for Avro or Protobuf/, 'Check Format. Avro and Protobuf need the command line'],
];

const reword = (text: string, rewordings: Rewording[]) =>
  rewordings.reduce((worded, [from, to]) => worded.replace(from, to), text);

function labelOf(setting: string, isTopic: boolean): string {
  const [, output, part] = /^outputs\.(.+)\.(\w+)$/.exec(setting) ?? [];
  if (!output) return LABELS[setting] ?? `The ${setting.replace('read.', '')} setting`;
  if (part === 'to') return `${isTopic ? 'Topic' : 'Destination'} for ${output}`;
  return `${part === 'takes' ? 'Content' : 'Shape'} of the output ${output}`;
}

function nameDifference(_line: string, setting: string, before: string, now: string): string {
  const values = [before, now];
  const isTopic = setting.endsWith('.to') && values.every((value) => /^(?:topic \S+|not set)$/.test(value));
  const [was, is] = values.map((value) =>
    isTopic ? value.replace('topic ', '') : (VALUES[setting]?.[value] ?? value),
  );
  return `  ${labelOf(setting, isTopic)} was ${was}, and is now ${is}`;
}

function nameSetting(_text: string, flag: string, one?: string, other?: string, only?: string): string {
  const values = other ? ` ("${one}" or "${other}")` : only ? ` (${only})` : '';
  return `the ${flag.replaceAll('-', ' ')} setting${values}`;
}

/** Calls each flag a setting, and each file by its name alone. */
export function textForPage(text: string): string {
  const worded = reword(text, FOR_PAGE)
    .replace(CHOICE_FLAG, '')
    .replace(FLAG, nameSetting)
    .replace(FOLDERS, '')
    .replace(TOPIC_SINK, 'topic $1')
    .replace(DIFFERENCE, nameDifference);
  return text.startsWith('--') ? worded.replace(/^the /, 'The ') : worded;
}

/** For the form of a new pipeline, where advice can point at a field. */
export const textForForm = (text: string): string => textForPage(reword(text, FOR_FORM));

export function problemForPage({ code, message, choices }: Problem): Problem {
  const effects = Object.entries(choices ?? {}).map(([choice, effect]) => [choice, effect && textForPage(effect)]);
  return { code, message: textForPage(message), ...(choices && { choices: Object.fromEntries(effects) }) };
}

export function storedForPage(stored: StoredPipeline): StoredPipeline {
  if (stored.problem === null) return stored;
  const { message, choices } = problemForPage({ code: '', message: stored.problem, choices: stored.choices });
  return { ...stored, problem: message, choices };
}

const statusForPage = (status: Status): Status => ({
  ...status,
  problem: status.problem && problemForPage(status.problem),
  warnings: status.warnings.map(problemForPage),
});

const rejectionForPage = (record: Rejection): Rejection =>
  record.detail ? { ...record, detail: textForPage(record.detail) } : record;

/** Of a snapshot or a frame, which holds only the parts that have changed. */
export function viewForPage<View extends Partial<PipelineView>>(view: View): View {
  const { status, newest } = view;
  return {
    ...view,
    ...(status && { status: statusForPage(status) }),
    ...(newest && { newest: { ...newest, rejected: newest.rejected.map(rejectionForPage) } }),
  };
}
