// Words a question for the command line.
import { formatCount } from '../../shared/format.ts';
import type { Question } from '../../shared/read.ts';
import { flagOf, type ReadSettings } from '../../shared/read-settings.ts';
import type { Problem } from '../../shared/status.ts';
import { SidestreamError } from '../base/errors.ts';

const EXAMPLE_LENGTH = 60;
const MOST_LISTED = 30;

/** Replaces control characters, which a terminal would act on. */
export const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

export const listOf = (names: string[], most = MOST_LISTED): string =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${formatCount(names.length - most)} more` : '');

/** As a shell takes it. */
const quoted = (text: string) =>
  /^[\p{L}\p{N}_.,:+/@*=-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The flags that give these settings, such as `--key device --key metric`. */
export function flagsOf(read: ReadSettings): string {
  const flags = Object.entries(read).flatMap(([setting, value]) => {
    const flag = flagOf(setting);
    if (typeof value === 'boolean') return value ? flag : flag.replace('--', '--no-');
    return [value ?? 'none'].flat().map((each) => `${flag} ${quoted(String(each))}`);
  });
  return flags.join(' ');
}

export function wordQuestion({ code, cause, choices }: Question): Problem {
  const suchAs = (example: string | undefined) => (example ? ` (such as ${example.slice(0, EXAMPLE_LENGTH)})` : '');
  const flags = choices.map(({ read }) => flagsOf(read));
  // Where each choice is another value of one flag, the flag is named once.
  const [flag] = flags[0]?.split(' ') ?? [];
  const isOneFlag = flags.every((each) => each.startsWith(`${flag} `) && !each.includes(' --'));
  const listed = choices.map(({ example }, at) => flags[at]!.slice(isOneFlag ? flag!.length + 1 : 0) + suchAs(example));
  if (listed.length === 0) return { code, message: printable(cause) };
  if (isOneFlag) return { code, message: printable(`${cause} Give ${flag} one of: ${listed.join(', ')}.`) };
  return { code, message: [`${cause} Give one of:`, ...listed].map(printable).join('\n  ') };
}

/** An answer changes the settings of a saved job. */
export const RESUME_ADVICE = 'Then start once with --resume.';

/** Stops the run with a question. `advice` follows the choices. */
export function questionError(question: Question, advice?: string): SidestreamError {
  const { code, message } = wordQuestion(question);
  const separator = message.includes('\n') ? '\n' : ' ';
  return new SidestreamError('usage', code, advice ? message + separator + advice : message);
}
