import type { ErrorRequestHandler } from 'express';
import { ZodError } from 'zod';
import type { ErrorReply } from '../../shared/api.ts';
import type { Revision } from '../../shared/rule.ts';
import {
  type ErrorKind,
  InvalidSettings,
  messageOf,
  mistakesIn,
  SidestreamError,
  settingName,
} from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { problemForPage, textForPage } from './wording.ts';

const STATUS_OF_KIND: Record<ErrorKind, number> = {
  usage: 400,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  busy: 429,
  fatal: 500,
  transient: 503,
};

/** An error that needs a status or a field that no `ErrorKind` gives. */
export class Refusal extends SidestreamError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
    readonly rule?: Revision,
  ) {
    super('usage', code, message);
  }
}

const sizeOf = (bytes: number) => (bytes < 2 ** 20 ? `${bytes / 2 ** 10} kB` : `${bytes / 2 ** 20} MB`);

/** Undefined for a fault of the server. */
function refusalOf(error: unknown): SidestreamError | undefined {
  if (error instanceof SidestreamError) return error;
  if (error instanceof ZodError) return new InvalidSettings(mistakesIn(error.issues), 'invalid_request');

  // Express and its body parser mark the errors that the request caused.
  const { status = 500, type, limit } = Object(error) as { status?: number; type?: string; limit: number };
  if (type === 'entity.too.large') return new Refusal(413, 'too_large', `Send a body of at most ${sizeOf(limit)}.`);
  if (type === 'entity.parse.failed') return new Refusal(400, 'invalid_json', `Send JSON. ${messageOf(error)}`);
  return status < 500 ? new Refusal(status, 'invalid_request', messageOf(error)) : undefined;
}

/** The first of each setting, so that the page can show it at its field. */
function ruleMistakesOf(refusal: SidestreamError): ErrorReply['mistakes'] {
  if (!(refusal instanceof InvalidSettings) || refusal.problem.code !== 'invalid_rule') return undefined;
  return Object.fromEntries(
    refusal.mistakes.toReversed().map(({ path, message }) => [settingName(path), textForPage(message)]),
  );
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

    const { status = STATUS_OF_KIND[refusal.kind], rule } = refusal as Partial<Refusal>;
    const problem = refusal instanceof Refusal ? refusal.problem : problemForPage(refusal.problem);
    if (status === 401) response.set('WWW-Authenticate', 'Bearer');
    if (status === 429 && !response.get('Retry-After')) response.set('Retry-After', '1');
    response.removeHeader('Content-Disposition');
    const reply: ErrorReply = { error: problem, rule, mistakes: ruleMistakesOf(refusal) };
    response.status(status).type('json').json(reply);
  };
}
