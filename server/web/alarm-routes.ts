import { type Request, Router } from 'express';
import { acknowledgeSchema, alarmsQuerySchema, muteSchema } from '../../shared/alarms.ts';
import type { Alarms } from '../runtime/alarms/alarms.ts';
import type { Access } from './access.ts';
import { authorOf } from './request.ts';

const signatureOf = (request: Request, { author, note = '' }: { author?: string; note?: string }) => ({
  author: authorOf(request, author),
  note,
});

/** Mounted with the other routes of a pipeline. */
export function alarmRoutes(alarmsOf: (request: Request) => Alarms, access: Access): Router {
  const router = Router();
  router.get('/:name/alarms', async (request, response) => {
    const { take, search } = alarmsQuerySchema.parse(request.query);
    response.json(await alarmsOf(request).list(take, search));
  });
  router
    .route('/:name/alarms/:id/acknowledge')
    .post(access.editors, async (request, response) => {
      const signature = signatureOf(request, acknowledgeSchema.parse(request.body));
      response.json(await alarmsOf(request).acknowledge(request.params.id, signature));
    })
    .delete(access.editors, async (request, response) => {
      response.json(await alarmsOf(request).unacknowledge(request.params.id));
    });
  router.route('/:name/alarms/:id/retire').post(access.editors, async (request, response) => {
    const signature = signatureOf(request, acknowledgeSchema.parse(request.body));
    response.json(await alarmsOf(request).retire(request.params.id, signature));
  });
  router
    .route('/:name/mutes')
    .get((request, response) => response.json(alarmsOf(request).muteList()))
    .post(access.editors, async (request, response) => {
      const mute = muteSchema.parse(request.body);
      response.json(await alarmsOf(request).mute({ ...mute, ...signatureOf(request, mute) }));
    });
  return router.delete('/:name/mutes/:id', access.editors, async (request, response) => {
    response.json(await alarmsOf(request).unmute(String(request.params.id)));
  });
}
