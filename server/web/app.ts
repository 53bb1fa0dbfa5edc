import { join } from 'node:path';
import express, { type ErrorRequestHandler, type Express } from 'express';
import { rateLimit } from 'express-rate-limit';
import helmet from 'helmet';
import { signInSchema } from '../../shared/api.ts';
import type { PipelineState } from '../../shared/status.ts';
import type { Log } from '../base/log.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import type { Access } from './access.ts';
import { Refusal, replyWithError } from './errors.ts';
import { readIncidentFile } from './incident-routes.ts';
import { MAX_REQUESTS, REQUEST_SPAN_MS } from './limits.ts';
import { pipelineRoutes } from './pipeline-routes.ts';
import { readJson } from './request.ts';
import { setupRoutes, type Wizard } from './setup/wizard.ts';

const CLIENT_FOLDER = join(import.meta.dirname, '../../client');
const READY_STATES: PipelineState[] = ['catching-up', 'running', 'finished'];

const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      // The build inlines small images and fonts.
      imgSrc: ["'self'", 'data:'],
      fontSrc: ["'self'", 'data:'],
      objectSrc: ["'none'"],
      baseUri: ["'none'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
  },
  referrerPolicy: { policy: 'same-origin' },
  // These three need HTTPS, which is a reverse proxy's business.
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
});

const limitRate = () =>
  rateLimit({
    limit: MAX_REQUESTS,
    windowMs: REQUEST_SPAN_MS,
    validate: false,
    handler() {
      const limit = `${MAX_REQUESTS} requests in ${REQUEST_SPAN_MS / 1000} seconds`;
      throw new Refusal(429, 'too_many_requests', `This address has sent more than ${limit}. Wait, then try again.`);
    },
  });

/** A browser that opens the dashboard without a valid token gets the page, which asks for one. */
const askForToken: ErrorRequestHandler = (error, request, response, next) => {
  const isPage = request.method === 'GET' && request.path === '/' && request.accepts('json', 'html') === 'html';
  if (!isPage || !(error instanceof Refusal) || error.status !== 401) return next(error);
  response.status(401).set({ 'WWW-Authenticate': 'Bearer', 'Cache-Control': 'no-store' });
  response.sendFile('index.html', { root: CLIENT_FOLDER, acceptRanges: false });
};

export function createApp(pipelines: Map<string, Pipeline>, wizard: Wizard, access: Access, log: Log): Express {
  const app = express().set('etag', false).use(securityHeaders);

  // Probes need no token, so their replies name no pipeline.
  app.get('/healthz', (_request, response) => response.json({ alive: true }));
  app.get('/readyz', (_request, response) => {
    if ([...pipelines.values()].every((pipeline) => READY_STATES.includes(pipeline.status().state))) {
      return response.json({ ready: true });
    }
    throw new Refusal(503, 'not_ready', 'A pipeline is starting, retrying or failed. See /api/pipelines.');
  });

  app.use(limitRate(), access.anyone);
  // The page's code holds no data, and is needed to ask for a token. The names of assets hold a hash of their content.
  app.use('/assets', express.static(join(CLIENT_FOLDER, 'assets'), { immutable: true, maxAge: '1y' }));
  app.get('/logo.svg', express.static(CLIENT_FOLDER));
  app.post('/sign-in', express.json(), (request, response) => {
    access.signIn(signInSchema.parse(request.body).token, request, response);
    response.status(204).end();
  });
  app.get('/', access.signInByLink);
  app.use(access.viewers, askForToken);
  app.get('/sign-in', (_request, response) => response.set('Cache-Control', 'no-store').status(204).end());

  app.get('/metrics', async (_request, response) => {
    const { metricsOf } = await import('./metrics.ts');
    const registry = metricsOf([...pipelines.values()].map((pipeline) => pipeline.view()));
    response.type(registry.contentType).send(await registry.metrics());
  });
  app.use('/api', (_request, response, next) => {
    response.set('Cache-Control', 'no-store');
    next();
  });
  app.get('/api/openapi.json', async (_request, response) => {
    const { describeApi } = await import('./openapi.ts');
    response.json(describeApi());
  });
  app.use('/api/pipelines', readIncidentFile, readJson, pipelineRoutes(pipelines, access));
  app.use('/api/setup', access.editors, setupRoutes(wizard));

  app.use(express.static(CLIENT_FOLDER));

  app.use(({ method, path }) => {
    throw new Refusal(404, 'route_missing', `Nothing answers ${method} ${path}. /api/openapi.json lists what does.`);
  });
  return app.use(replyWithError(log));
}
