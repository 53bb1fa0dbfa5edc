import { type Request, Router } from 'express';
import {
  demoActionSchema,
  type PipelineReply,
  revisionsQuerySchema,
  ruleChangeSchema,
  type SettledChange,
} from '../../shared/api.ts';
import { failureOf, SidestreamError } from '../core/errors.ts';
import type { Pipeline } from '../pipeline/handle.ts';
import { publishedRevisions } from '../pipeline/rules.ts';
import type { Access } from './access.ts';
import { Refusal } from './errors.ts';
import { windowRoutes } from './window-routes.ts';

function replyOf(pipeline: Pipeline): PipelineReply {
  const { info, status, rule } = pipeline.view();
  return { ...info, ...status, rule };
}

/** A token names no person, so all that is known is where the change came from. */
const authorOf = (request: Request) => `${request.get('Origin') ? 'browser' : 'API client'} at ${request.ip}`;

/** Mounted at `/api/pipelines`. */
export function pipelineRoutes(pipelines: Map<string, Pipeline>, access: Access): Router {
  function pipelineOf({ params }: Request): Pipeline {
    const pipeline = pipelines.get(String(params.name));
    if (pipeline) return pipeline;
    const others = pipelines.size > 0 ? `Choose one of ${[...pipelines.keys()].join(', ')}.` : 'None is running.';
    throw new SidestreamError('missing', 'pipeline_missing', `No pipeline is called ${params.name}. ${others}`);
  }

  return Router()
    .get('/', (_request, response) => response.json([...pipelines.values()].map(replyOf)))
    .get('/:name', (request, response) => response.json(replyOf(pipelineOf(request))))
    .get('/:name/revisions', (request, response) => {
      const { after } = revisionsQuerySchema.parse(request.query);
      response.json(publishedRevisions(pipelineOf(request).history()).slice(after));
    })
    .use('/:name', windowRoutes(pipelineOf))
    .post('/:name/demo', access.editors, (request, response) => {
      const action = demoActionSchema.parse(request.body);
      pipelineOf(request).steer(action);
      response.status(202).json(action);
    })
    .post('/:name/changes/:id/settle', access.editors, async (request, response) => {
      const id = ruleChangeSchema.shape.id.unwrap().parse(request.params.id);
      response.json({ revision: await pipelineOf(request).settleChange(id) } satisfies SettledChange);
    })
    .put('/:name/rule', access.editors, async (request, response) => {
      const pipeline = pipelineOf(request);
      const change = ruleChangeSchema.parse(request.body);
      try {
        response.json(await pipeline.changeRule({ ...change, author: change.author?.trim() || authorOf(request) }));
      } catch (error) {
        const { kind, code, message } = failureOf(error);
        throw kind === 'conflict' ? new Refusal(409, code, message, pipeline.view().rule ?? undefined) : error;
      }
    });
}
