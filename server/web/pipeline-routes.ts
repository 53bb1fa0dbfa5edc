import { once } from 'node:events';
import { type Request, type Response, Router } from 'express';
import {
  demoActionSchema,
  type FieldList,
  type PipelineReply,
  revisionsQuerySchema,
  ruleChangeSchema,
  type SettledChange,
} from '../../shared/api.ts';
import type { WindowProgress } from '../../shared/window.ts';
import { failureOf, SidestreamError, tryOr } from '../base/errors.ts';
import { presentOf } from '../runtime/alarms/present.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import { publishedRevisions } from '../runtime/rule-changes.ts';
import { fieldsOf } from '../runtime/sample/fields.ts';
import { STALLED_DOWNLOAD_MS } from '../window/limits.ts';
import { isDownload, QUERY_SCHEMAS, type Query, type QueryKind } from '../window/queries/query.ts';
import type { Access } from './access.ts';
import { alarmRoutes } from './alarm-routes.ts';
import { downloadName } from './download-name.ts';
import { Refusal } from './errors.ts';
import { incidentRoutes } from './incident-routes.ts';
import { newestRuleOf, repairRoutes } from './repair-routes.ts';
import { authorOf, whileConnected } from './request.ts';

function replyOf(pipeline: Pipeline): PipelineReply {
  const { info, status, rule } = pipeline.view();
  return { ...info, ...status, rule };
}

/** A ticket may be asked about just before its query arrives, or just after it was answered. */
const NO_PROGRESS: WindowProgress = { readings: 0, share: null };

async function download(parts: AsyncIterable<string>, fileName: string, response: Response, signal: AbortSignal) {
  for await (const part of parts) {
    if (!response.headersSent) response.attachment(fileName).setTimeout(STALLED_DOWNLOAD_MS);
    if (!response.write(part)) await once(response, 'drain', { signal });
  }
  response.end();
}

function answerQuery(pipeline: Pipeline, kind: QueryKind, body: unknown, response: Response): Promise<void> {
  const { plan, windows, watchedFields } = pipeline;
  const query = { kind, body: QUERY_SCHEMAS[kind].parse(body) } as Query;
  return whileConnected(response, async (signal) => {
    if (kind === 'tiles') query.present = await presentOf(pipeline);
    if (kind === 'tiles' || kind === 'episodes') query.retired = pipeline.alarms.retired();
    if (query.kind === 'score' || query.kind === 'suggest') query.body.incidents ??= pipeline.incidents();
    if (query.kind === 'suggest') await watchedFields.checkSearch(query.body);
    if ('watch' in query.body) await watchedFields.check(query.body);
    if (signal.aborted) return;
    const parts = windows.ask(query, signal);
    if (isDownload(kind))
      await download(parts, downloadName(plan.name, query, newestRuleOf(pipeline).revision), response, signal);
    else for await (const json of parts) response.type('json').send(json);
  });
}

function bodyIn({ query }: Request): unknown {
  const body = tryOr(() => JSON.parse(String(query.body ?? '{}')), undefined);
  if (body === undefined) throw new SidestreamError('usage', 'invalid_request', 'Give the query as JSON in ?body=.');
  return body;
}

/** Mounted at `/api/pipelines`. */
export function pipelineRoutes(pipelines: Map<string, Pipeline>, access: Access): Router {
  function pipelineOf({ params }: Request): Pipeline {
    const pipeline = pipelines.get(String(params.name));
    if (pipeline) return pipeline;
    const others = pipelines.size > 0 ? `Choose one of ${[...pipelines.keys()].join(', ')}.` : 'None is running.';
    throw new SidestreamError('missing', 'pipeline_missing', `No pipeline is called ${params.name}. ${others}`);
  }

  const router = Router();
  for (const kind of Object.keys(QUERY_SCHEMAS) as QueryKind[]) {
    const route = router.route(`/:name/${kind}`);
    route.post((request, response) => answerQuery(pipelineOf(request), kind, request.body, response));
    // A browser streams to disk only what it fetches as a link.
    if (isDownload(kind))
      route.get((request, response) => answerQuery(pipelineOf(request), kind, bodyIn(request), response));
  }
  return router
    .use(alarmRoutes((request) => pipelineOf(request).alarms, access))
    .use(incidentRoutes(pipelineOf, access))
    .use(repairRoutes(pipelineOf, pipelines, access))
    .get('/', (_request, response) => response.json([...pipelines.values()].map(replyOf)))
    .get('/:name', (request, response) => response.json(replyOf(pipelineOf(request))))
    .get('/:name/revisions', (request, response) => {
      const { after } = revisionsQuerySchema.parse(request.query);
      const pipeline = pipelineOf(request);
      response.json(publishedRevisions(pipeline.history(), pipeline.totalsByRevision()).slice(after));
    })
    .get('/:name/fields', async (request, response) => {
      response.json({ fields: await fieldsOf(pipelineOf(request).history()) } satisfies FieldList);
    })
    .get('/:name/progress/:ticket', (request, response) => {
      response.json(pipelineOf(request).windows.progressOf(request.params.ticket) ?? NO_PROGRESS);
    })
    .post('/:name/demo', access.editors, (request, response) => {
      const action = demoActionSchema.parse(request.body);
      pipelineOf(request).steer(action);
      response.status(202).json(action);
    })
    .post('/:name/demo/crash', access.editors, async (request, response) => {
      const pipeline = pipelineOf(request);
      if (!pipeline.demo) {
        const message = 'Only the sensors and stocks of a demo that goes through Kafka can be crashed.';
        throw new SidestreamError('usage', 'not_a_demo', message);
      }
      response.status(202).json(await pipeline.demo.crash(pipeline));
    })
    .post('/:name/outputs/:output/test', access.editors, async (request, response) => {
      response.json(await pipelineOf(request).testOutput(String(request.params.output)));
    })
    .post('/:name/changes/:id/settle', access.editors, async (request, response) => {
      const id = ruleChangeSchema.shape.id.unwrap().parse(request.params.id);
      response.json({ revision: await pipelineOf(request).settleChange(id) } satisfies SettledChange);
    })
    .put('/:name/rule', access.editors, async (request, response) => {
      const pipeline = pipelineOf(request);
      const change = ruleChangeSchema.parse(request.body);
      try {
        response.json(await pipeline.changeRule({ ...change, author: authorOf(request, change.author) }));
      } catch (error) {
        const { kind, code, message } = failureOf(error);
        throw kind === 'conflict' ? new Refusal(409, code, message, pipeline.view().rule ?? undefined) : error;
      }
    });
}
