import { once } from 'node:events';
import { type Request, type Response, Router } from 'express';
import type { WindowProgress } from '../../shared/window.ts';
import type { Pipeline } from '../pipeline/handle.ts';
import { STALLED_DOWNLOAD_MS } from '../window/limits.ts';
import { isDownload, QUERY_SCHEMAS, type Query, type QueryKind } from '../window/query.ts';
import { WindowThread } from '../window/thread.ts';

/** A ticket may be asked about just before its query arrives, or just after it was answered. */
const NO_PROGRESS: WindowProgress = { readings: 0, share: null };

async function download(parts: AsyncIterable<string>, fileName: string, response: Response, signal: AbortSignal) {
  for await (const part of parts) {
    if (!response.headersSent) response.attachment(fileName).setTimeout(STALLED_DOWNLOAD_MS);
    if (!response.write(part)) await once(response, 'drain', { signal });
  }
  response.end();
}

/** Mounted at `/api/pipelines/:name`. */
export function windowRoutes(pipelineOf: (request: Request) => Pipeline): Router {
  const threads = new WeakMap<Pipeline, WindowThread>();
  function threadOf(pipeline: Pipeline): WindowThread {
    if (!threads.has(pipeline)) threads.set(pipeline, new WindowThread(pipeline));
    return threads.get(pipeline)!;
  }

  async function serve(kind: QueryKind, request: Request, response: Response): Promise<void> {
    const pipeline = pipelineOf(request);
    const query = { kind, body: QUERY_SCHEMAS[kind].parse(request.body) } as Query;
    const left = new AbortController();
    response.on('close', () => left.abort());
    const parts = threadOf(pipeline).ask(query, left.signal);
    try {
      if (isDownload(kind)) await download(parts, `${pipeline.config.name}-${kind}`, response, left.signal);
      else for await (const json of parts) response.type('json').send(json);
    } catch (error) {
      if (!left.signal.aborted) throw error;
    }
  }

  const router = Router({ mergeParams: true }).get('/progress/:ticket', (request, response) => {
    response.json(threadOf(pipelineOf(request)).progressOf(request.params.ticket) ?? NO_PROGRESS);
  });
  for (const kind of Object.keys(QUERY_SCHEMAS) as QueryKind[]) {
    router.post(`/${kind}`, (request, response) => serve(kind, request, response));
  }
  return router;
}
