import express, { type RequestHandler } from 'express';
import { MAX_BODY_MB } from './limits.ts';

/** Whatever type a body declares, as `curl -d` declares a form. It is the Origin check that keeps real forms out. */
export const readJson: RequestHandler[] = [
  express.json({ limit: `${MAX_BODY_MB}mb`, type: () => true }),
  (request, _response, next) => {
    request.body ??= {};
    next();
  },
];
