import type { core, ZodType } from 'zod';
import type { Choices, Problem } from '../../shared/status.ts';

/**
 * `usage`: the call or the configuration is wrong. `transient`: trying again may work, and nothing is lost.
 * `fatal`: someone must act. `conflict`, `forbidden`, `missing` and `busy` refuse one request.
 */
export type ErrorKind = 'usage' | 'transient' | 'fatal' | 'conflict' | 'forbidden' | 'missing' | 'busy';

/** An error as it crosses between threads. */
export interface Failure extends Problem {
  kind: ErrorKind;
}

/** What two of the choices do, wherever they are offered. */
export const CHOICES = {
  name: 'run it as a new pipeline, which delivers everything: give it outputs of its own',
  reset: 'forget positions and rule, and deliver everything again, also to outputs that already have it',
};

const FLAGS: Required<Choices> = { name: '--name OTHER', resume: '--resume', reset: '--reset' };

/** A problem for the command line, where choices are flags. */
export function withFlags({ message, choices }: Omit<Problem, 'code'>): string {
  const open = Object.entries(FLAGS).flatMap(([name, flag]) => {
    const effect = choices?.[name as keyof Choices];
    return effect ? [`  ${flag.padEnd(FLAGS.name.length)}  ${effect}`] : [];
  });
  return open.length === 0 ? message : [message, 'You can start it with:', ...open].join('\n');
}

/** Has a code for programs, and a message that tells people what to do. */
export class SidestreamError extends Error {
  /** Without the flags that `message` names, so that a page can offer the choices as buttons. */
  readonly problem: Problem;

  constructor(
    readonly kind: ErrorKind,
    readonly code: string,
    message: string,
    { choices, ...options }: ErrorOptions & { choices?: Choices } = {},
  ) {
    super(withFlags({ message, choices }), options);
    this.problem = { code, message, ...(choices && { choices }) };
  }

  static from({ kind, code, message, choices }: Failure): SidestreamError {
    return new SidestreamError(kind, code, message, { choices });
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** For work whose failure needs no more than a stand-in, as `.catch(() => fallback)` gives a promise. */
export function tryOr<Result, Fallback>(work: () => Result, fallback: Fallback): Result | Fallback {
  try {
    return work();
  } catch {
    return fallback;
  }
}

export const problemOf = (error: unknown): Problem =>
  error instanceof SidestreamError ? error.problem : { code: 'internal', message: messageOf(error) };

export const failureOf = (error: unknown): Failure => ({
  kind: error instanceof SidestreamError ? error.kind : 'fatal',
  ...problemOf(error),
});

export type SettingPath = PropertyKey[];

/** One thing that is wrong with some settings. The message never quotes a value, since any value may be a secret. */
export interface Mistake {
  path: SettingPath;
  message: string;
}

const MOST_SHOWN = 10;

/** Such as `outputs.high.to[0]`. */
export const settingName = (path: SettingPath): string =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');

/** Lists each mistake on a line of its own, after what `nameOf` calls its setting. */
export class InvalidSettings extends SidestreamError {
  constructor(
    readonly mistakes: Mistake[],
    code = 'invalid_pipeline',
    nameOf = settingName,
  ) {
    const lines = mistakes
      .slice(0, MOST_SHOWN)
      .map(({ path, message }) => [nameOf(path), message].filter(Boolean).join(': '))
      .map((line) => (/[.?]$/.test(line) ? line : `${line}.`));
    if (mistakes.length > MOST_SHOWN) lines.push(`And ${mistakes.length - MOST_SHOWN} more.`);
    super('usage', code, lines.join('\n'));
  }
}

export function refuseAny(mistakes: Mistake[]): void {
  if (mistakes.length > 0) throw new InvalidSettings(mistakes);
}

/** Where only one form of a setting has the type that was given, its issues say more than that no form fits. */
export function mistakesIn(issues: core.$ZodIssue[], parent: SettingPath = []): Mistake[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    const isOtherType = (form: core.$ZodIssue[]) =>
      form.some((each) => each.code === 'invalid_type' && each.path.length === 0);
    const [meant, other] = issue.code === 'invalid_union' ? issue.errors.filter((form) => !isOtherType(form)) : [];
    return meant && !other ? mistakesIn(meant, path) : [{ path, message: issue.message }];
  });
}

export function parseSettings<T>(schema: ZodType<T>, input: unknown, code: string, nameOf = settingName): T {
  const { data, error } = schema.safeParse(input);
  if (error) throw new InvalidSettings(mistakesIn(error.issues), code, nameOf);
  return data;
}
