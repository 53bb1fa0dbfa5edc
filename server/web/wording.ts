// The engine words its messages for the command line. A page has no flags, and is not told the server's folders.
import type { PipelineView, Rejection } from '../../shared/protocol.ts';
import { READ_SETTINGS, type Setting, type SettingName } from '../../shared/read-settings.ts';
import type { Problem, Status, StoredPipeline } from '../../shared/status.ts';

/** `--width any (read.width)`, `--time-unit excel.` or just `--value`. */
const FLAG = /(?<=^|[\s(])--([a-z][a-z-]*)(?: (\w+)(?=\.(?:\s|$)| \(read\.))?(?: \(read\.[\w.]+\))?/g;
/** The page has buttons for these. */
const CHOICE_FLAG = / with --(?:resume|reset)\b/g;
/** A folder's name may hold spaces, but not the punctuation that ends a path in a sentence. */
const FOLDERS = /(?<=^|[\s("'])(?:file:\/\/)?(?:\/|[A-Z]:\\+)(?:(?:(?![.,;:] )[^/\\\n"])*[^\s/\\"][/\\]+)+/g;
/** How a changed setting lists an output's one topic. */
const TOPIC_SINK = /\[\{"kafka":"([\w.-]+)"\}\]/g;
/** A line that tells how a setting differs from the saved one. */
const DIFFERENCE = /^ {2}(source|read\.\w+|outputs\.\S+) was (.*), and is now (.*)$/gm;

/** A division would pass for a folder. */
const LINES_WITHOUT_EXPRESSIONS = /^(?! {2}(?:read\.compute|outputs\.\S+\.where) was ).+/gm;

/** The declaration behind a name such as `read.dateOrder`. */
const declarationOf = (setting: string): Setting | undefined =>
  READ_SETTINGS[setting.replace('read.', '') as SettingName];

/** A choice as the form calls it, for the middle of a sentence. */
const choiceOf = (setting: string, value: string) =>
  declarationOf(setting)?.choices?.[value]?.replace(/^[A-Z](?=[a-z ][^A-Z]*$)/, (first) => first.toLowerCase()) ??
  value;

/** Advice that would make no sense with its flag called a setting. */
const REWORDINGS: [from: RegExp, to: string][] = [
  [/(?<=[Cc]heck )--brokers or KAFKA_BROKERS/, "the broker's address"],
  [/Give --registry URL \(read\.registry\.url\)/, 'Start Sidestream with its address'],
  [/ by leaving out --speed/, ''],
  [/Give read\.(time|group) \(--\1\)/, 'Choose a $1 field'],
  [/(?<=works only in )read\.compute/, 'a computed field'],
  [/ Leave out --reset at the next start\./, ''],
  [/start once with --resume/, 'go on from before at the next start'],
  [/(?<=state is missing from )(?:\/|[A-Z]:\\).*?(?=\. To go on)/, 'the state folder'],
  [/(?<=with its state in )(?:\/|[A-Z]:\\).*?(?=\. But )/, 'a folder on the server'],
];

/** What the form calls a setting such as `read.late` or `outputs.high.where`. */
export function labelOf(setting: string, isTopic = false): string {
  if (setting.startsWith('read.compute.')) return setting.replace('read.compute.', 'Computed field ');
  const [, output, part] = /^outputs\.(.+)\.(\w+)$/.exec(setting) ?? [];
  if (!output) return declarationOf(setting)?.label ?? 'Source';
  if (part === 'where') return `Condition for ${output}`;
  if (part === 'to') return `${isTopic ? 'Topic' : 'Destination'} for ${output}`;
  return `${part === 'takes' ? 'Content' : 'Shape'} of the output ${output}`;
}

function nameDifference(_line: string, setting: string, before: string, now: string): string {
  const values = [before, now];
  const isTopic = setting.endsWith('.to') && values.every((value) => /^(?:topic \S+|not set)$/.test(value));
  const [was, is] = values.map((value) => (isTopic ? value.replace('topic ', '') : choiceOf(setting, value)));
  return `  ${labelOf(setting, isTopic)} was ${was}, and is now ${is}`;
}

const nameSetting = (_text: string, flag: string, value?: string) =>
  `the ${flag.replaceAll('-', ' ')} setting${value ? ` (${value})` : ''}`;

/** Calls each flag a setting, and each file by its name alone. */
export function textForPage(text: string): string {
  const worded = REWORDINGS.reduce((worded, [from, to]) => worded.replace(from, to), text)
    .replace(LINES_WITHOUT_EXPRESSIONS, (line) =>
      line.replace(CHOICE_FLAG, '').replace(FLAG, nameSetting).replace(FOLDERS, '').replace(TOPIC_SINK, 'topic $1'),
    )
    .replace(DIFFERENCE, nameDifference);
  return text.startsWith('--') ? worded.replace(/^the /, 'The ') : worded;
}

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
