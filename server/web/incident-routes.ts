import express, { type Request, Router } from 'express';
import { incidentChangesSchema, incidentFileSchema, incidentsSchema } from '../../shared/tuning.ts';
import type { Pipeline } from '../runtime/pipeline.ts';
import type { Access } from './access.ts';
import { MAX_BODY_MB } from './limits.ts';

/** Mounted before `readJson`, which leaves a body alone that has been read. */
export const readIncidentFile = Router().post(
  '/:name/incidents/read',
  express.raw({ limit: `${MAX_BODY_MB}mb`, type: () => true }),
);

/** Mounted with the other routes of a pipeline. */
export function incidentRoutes(pipelineOf: (request: Request) => Pipeline, access: Access): Router {
  const router = Router();
  router
    .route('/:name/incidents')
    .get((request, response) => response.json(pipelineOf(request).incidents()))
    .put(access.editors, async (request, response) => {
      const incidents = incidentsSchema.parse(request.body);
      await pipelineOf(request).saveIncidents(incidents);
      response.json(incidents);
    })
    .patch(access.editors, async (request, response) => {
      const pipeline = pipelineOf(request);
      await pipeline.changeIncidents(incidentChangesSchema.parse(request.body));
      response.json(pipeline.incidents());
    });
  return router.post('/:name/incidents/read', async (request, response) => {
    const { series } = incidentFileSchema.parse(request.query);
    const { plan, read = plan.read } = pipelineOf(request).history();
    const { readIncidents } = await import('../detect/incidents.ts');
    const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    const { sampleSource } = await import('../runtime/sample/source.ts');
    const sampleKeys = async () => (await sampleSource(plan, read)).keys;
    response.json(await readIncidents(bytes, { plan, read, series, sampleKeys }));
  });
}
