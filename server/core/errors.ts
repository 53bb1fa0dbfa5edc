import type { Problem } from '../../shared/status.ts';

/**
 * `usage`: the call or the configuration is wrong. `transient`: trying again may work, and nothing is lost.
 * `fatal`: someone must act. `conflict`, `missing` and `busy` refuse one request.
 */
export type ErrorKind = 'usage' | 'transient' | 'fatal' | 'conflict' | 'missing' | 'busy';

/** An error as it crosses between threads. */
export interface Failure extends Problem {
  kind: ErrorKind;
}

/** Has a code for programs, and a message that tells people what to do. */
export class SidestreamError extends Error implements Failure {
  constructor(
    readonly kind: ErrorKind,
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static from({ kind, code, message }: Failure): SidestreamError {
    return new SidestreamError(kind, code, message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function failureOf(error: unknown): Failure {
  if (error instanceof SidestreamError) return { kind: error.kind, code: error.code, message: error.message };
  return { kind: 'fatal', code: 'internal', message: messageOf(error) };
}
