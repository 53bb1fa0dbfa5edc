import type { ErrorRequestHandler } from 'express';
import { ZodError } from 'zod';
import type { ErrorReply } from '../../shared/api.ts';
import type { Revision } from '../../shared/rule.ts';
import type { Choices } from '../../shared/status.ts';
import { type ErrorKind, messageOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { InvalidSettings } from '../base/mistakes.ts';
import { MAX_BODY_MB } from './limits.ts';
import { problemForPage } from './wording.ts';

const STATUS_OF_KIND: Record<ErrorKind, number> = {
  usage: 400,
  missing: 404,
  conflict: 409,
  busy: 429,
  fatal: 500,
  transient: 503,
};
/** An answer other than success, where it needs a status or a field that no `ErrorKind` gives. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly rule?: Revision,
    readonly choices?: Choices,
  ) {
    super(message);
  }
}

function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof SidestreamError) {
    const { code, message, choices } = problemForPage(error.problem);
    return new Refusal(STATUS_OF_KIND[error.kind], code, message, undefined, choices);
  }
  if (error instanceof ZodError) return refusalOf(new InvalidSettings(error.issues, 'invalid_request'));

  // Express and its body parser mark the errors that the request caused.
  const { status = 500, type } = Object(error) as { status?: number; type?: string };
  if (type === 'entity.too.large') return new Refusal(413, 'too_large', `Send a body of at most ${MAX_BODY_MB} MB.`);
  if (type === 'entity.parse.failed') return new Refusal(400, 'invalid_json', `Send JSON. ${messageOf(error)}`);
  return status < 500 ? new Refusal(status, 'invalid_request', messageOf(error)) : undefined;
}

export function replyWithError(log: Log): ErrorRequestHandler {
  return (error, request, response, _next) => {
    let refusal = refusalOf(error);
    if (!refusal) {
      log.error(`${request.method} ${request.path} failed: ${messageOf(error)}`);
      refusal = new Refusal(500, 'internal', "The server could not answer. The server's log has the cause.");
    }
    // A download that fails half-way must not look complete.
    if (response.headersSent) return void response.destroy();

    const { status, code, message, rule, choices } = refusal;
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    if (status === 429 && !response.get('Retry-After')) response.set('Retry-After', '1');
    response.removeHeader('Content-Disposition');
    response
      .status(status)
      .type('json')
      .json({ error: { code, message, choices }, rule } satisfies ErrorReply);
  };
}
