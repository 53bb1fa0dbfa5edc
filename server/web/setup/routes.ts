import { Router } from 'express';
import {
  newPipelineSchema,
  removalQuerySchema,
  sampleRequestSchema,
  startChoiceSchema,
} from '../../../shared/setup.ts';
import { SidestreamError } from '../../base/errors.ts';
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
    .get('/', (_request, response) => response.json(wizard.describe()))
    .get('/topics', async (_request, response) => response.json(await wizard.topics()))
    .post('/sample', async ({ body }, response) => response.json(await wizard.sample(sampleRequestSchema.parse(body))))
    .post('/pipelines', async ({ body }, response) => {
      await wizard.create(newPipelineSchema.parse(body));
      response.status(201).json(wizard.describe());
    })
    .get('/pipelines/:name', async ({ params }, response) => response.json(await stored.find(params.name).read()))
    .get('/pipelines/:name/upload', async ({ params }, response) => {
      const folder = stored.find(params.name);
      const [{ upload }, path] = await Promise.all([folder.read(), folder.uploadPath()]);
      if (!upload || !path) throw new SidestreamError('missing', 'upload_missing', `${params.name} reads no upload.`);
      // The state folder's own name begins with a dot.
      response.download(path, upload, { dotfiles: 'allow', cacheControl: false });
    })
    .post('/pipelines/:name/start', async ({ params, body }, response) => {
      await stored.start(params.name, startChoiceSchema.parse(body));
      response.json(wizard.describe());
    })
    .post('/pipelines/:name/stop', async ({ params }, response) => {
      await stored.stop(params.name);
      response.json(wizard.describe());
    })
    .delete('/pipelines/:name', async ({ params, query }, response) => {
      await stored.remove(params.name, removalQuerySchema.parse(query).id);
      response.json(wizard.describe());
    });
}
