// What several routes need of a request: its body, its author, and when its client leaves.
import express, { type Request, type RequestHandler, type Response } from 'express';
import { MAX_BODY_MB } from './limits.ts';

/** Ignores the declared type, because `curl -d` declares a form. The Origin check keeps real forms out. */
export const readJson: RequestHandler[] = [
  express.json({ limit: `${MAX_BODY_MB}mb`, type: () => true }),
  (request, _response, next) => {
    request.body ??= {};
    next();
  },
];

/** A token names no person, so unless a name is given, all that is known is where the change came from. */
export const authorOf = (request: Request, given?: string): string =>
  given?.trim() || `${request.get('Origin') ? 'browser' : 'API client'} at ${request.ip}`;

/** Aborts the signal when the client disconnects. A failure after that is dropped, since nobody is left to answer. */
export async function whileConnected(response: Response, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const connection = new AbortController();
  response.on('close', () => connection.abort());
  try {
    await work(connection.signal);
  } catch (error) {
    if (!connection.signal.aborted) throw error;
  }
}
