import type { Request } from 'express';

/** A token names no person, so unless a name is given, all that is known is where the change came from. */
export const authorOf = (request: Request, given?: string): string =>
  given?.trim() || `${request.get('Origin') ? 'browser' : 'API client'} at ${request.ip}`;
