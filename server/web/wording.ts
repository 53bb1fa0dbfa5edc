// The engine words its messages for the command line. A page has no flags, and is not told the server's folders.
import type { PipelineView, Rejection } from '../../shared/protocol.ts';
import type { Problem, Status } from '../../shared/status.ts';

/** `--date-order dmy or --date-order mdy (read.dateOrder)`, `--time-unit excel.` or just `--value`. */
const FLAG =
  /(?<=^|[\s(])--([a-z][a-z-]*)(?: (\S+) or --\1 ([^\s.]+|\.)| (\w+)(?=\.(?:\s|$)| \(read\.))?(?: \(read\.[\w.]+\))?/g;
/** The page has buttons for these. */
const CHOICE_FLAG = / with --(?:resume|reset)\b/g;
/** A folder's name may hold spaces, but not the punctuation that ends a path in a sentence. */
const FOLDERS = /(?<=^|[\s("'])(?:file:\/\/)?(?:\/|[A-Z]:\\+)(?:(?:(?![.,;:] )[^/\\\n"])*[^\s/\\"][/\\]+)+/g;
/** How a changed setting lists an output's one topic. */
const TOPIC_SINK = /\[\{"kafka":"([\w.-]+)"\}\]/g;

function nameSetting(_text: string, flag: string, one?: string, other?: string, only?: string): string {
  const values = other ? ` ("${one}" or "${other}")` : only ? ` (${only})` : '';
  return `the ${flag.replaceAll('-', ' ')} setting${values}`;
}

/** Calls each flag a setting, and each file by its name alone. */
export function textForPage(text: string): string {
  const worded = text
    .replace(CHOICE_FLAG, '')
    .replace(FLAG, nameSetting)
    .replace(FOLDERS, '')
    .replace(TOPIC_SINK, 'topic $1');
  return text.startsWith('--') ? worded.replace(/^the /, 'The ') : worded;
}

export function problemForPage({ code, message, choices }: Problem): Problem {
  const effects = Object.entries(choices ?? {}).map(([choice, effect]) => [choice, effect && textForPage(effect)]);
  return { code, message: textForPage(message), ...(choices && { choices: Object.fromEntries(effects) }) };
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
