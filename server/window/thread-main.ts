// The entry of a window thread.
import { once } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import type { Cutover, Revision } from '../../shared/rule.ts';
import { failureOf } from '../core/errors.ts';
import { openSource } from '../sources/open.ts';
import { answer } from './answer.ts';
import type { Past } from './past.ts';
import { isDownload, type Query, type Reply } from './query.ts';
import { Windows } from './windows.ts';

/** The answer goes to `port`, and closing that cancels the query. */
export interface Order extends Pick<Past, 'read' | 'cursors'> {
  query: Query;
  port: MessagePort;
  /** A revision may hold many keys, so each is sent only once. */
  newRevisions: Revision[];
  cutovers: [revision: number, cutovers: Cutover[]][];
}

const config: PipelineConfig = workerData;
const windows = new Windows(openSource);
const revisions = new Map<number, Revision>();

function pastOf({ read, cursors, newRevisions, cutovers }: Order): Past {
  for (const revision of newRevisions) revisions.set(revision.revision, revision);
  const published = cutovers.map(([number, cutovers]) => ({ revision: revisions.get(number)!, cutovers }));
  return { config, read, cursors, revisions: published };
}

async function serve(order: Order): Promise<void> {
  const { query, port } = order;
  const past = pastOf(order);
  const cancel = new AbortController();
  const { signal } = cancel;
  const reply = (message: Reply) => port.postMessage(message);
  // A port hears that the other side has closed only while it listens.
  port.on('close', () => cancel.abort()).on('message', () => {});
  try {
    const window = await windows.get(query.body, past, { signal, onProgress: (progress) => reply({ progress }) });
    signal.throwIfAborted();
    for (const part of answer(query, window, past)) {
      if (!isDownload(query.kind)) return reply({ part, isLast: true });
      reply({ part, isLast: false });
      await once(port, 'message', { signal });
    }
    reply({ part: '', isLast: true });
  } catch (error) {
    reply({ failure: failureOf(error) });
  }
}

parentPort!.on('message', serve);
