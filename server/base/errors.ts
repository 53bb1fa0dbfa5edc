import type { Choices, Problem } from '../../shared/status.ts';

/**
 * `usage`: the call or the configuration is wrong. `transient`: trying again may work, and nothing is lost.
 * `fatal`: someone must act. `conflict`, `missing` and `busy` refuse one request.
 */
export type ErrorKind = 'usage' | 'transient' | 'fatal' | 'conflict' | 'missing' | 'busy';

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

export const problemOf = (error: unknown): Problem =>
  error instanceof SidestreamError ? error.problem : { code: 'internal', message: messageOf(error) };

export const failureOf = (error: unknown): Failure => ({
  kind: error instanceof SidestreamError ? error.kind : 'fatal',
  ...problemOf(error),
});
