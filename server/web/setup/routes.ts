import { Router } from 'express';
import { newPipelineSchema, sampleRequestSchema } from '../../../shared/setup.ts';
import { readJson } from '../read-json.ts';
import type { Wizard } from './wizard.ts';

/** Mounted at `/api/setup`. Each change answers with the `Setup` that results. */
export function setupRoutes(wizard: Wizard): Router {
  const { uploads, stored } = wizard;
  return Router()
    .post('/uploads', async (request, response) => {
      response.status(201).json({ upload: await uploads.receive(request, String(request.query.name ?? '')) });
    })
    .use(readJson)
    .get('/', async (_request, response) => response.json(await wizard.describe()))
    .get('/topics', async (_request, response) => response.json(await wizard.topics()))
    .post('/sample', async ({ body }, response) => response.json(await wizard.sample(sampleRequestSchema.parse(body))))
    .post('/pipelines', async ({ body }, response) => {
      await wizard.create(newPipelineSchema.parse(body));
      response.status(201).json(await wizard.describe());
    })
    .get('/pipelines/:name', async ({ params: { name } }, response) => {
      response.json({ name, yaml: await stored.fileOf(name) });
    })
    .post('/pipelines/:name/start', async ({ params }, response) => {
      await stored.start(params.name);
      response.json(await wizard.describe());
    })
    .post('/pipelines/:name/stop', async ({ params }, response) => {
      await stored.stop(params.name);
      response.json(await wizard.describe());
    })
    .delete('/pipelines/:name', async ({ params }, response) => {
      await stored.remove(params.name);
      response.json(await wizard.describe());
    });
}
