// The entry of a window thread.
import { once } from 'node:events';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { failureOf } from '../core/errors.ts';
import { openSource } from '../sources/open.ts';
import { answer } from './answer.ts';
import type { Past } from './past.ts';
import { isDownload, type Query, type Reply } from './query.ts';
import { Windows } from './windows.ts';

/** The answer goes to `port`, and closing that cancels the query. */
export interface Order extends Pick<Past, 'read' | 'cursors' | 'cutovers'> {
  query: Query;
  port: MessagePort;
  /** Each is sent only once. */
  newRevisions: Past['revisions'];
}

const config: PipelineConfig = workerData;
const windows = new Windows(openSource);
const revisions: Past['revisions'] = [];

function pastOf({ read, cursors, newRevisions, cutovers }: Order): Past {
  for (const revision of newRevisions) revisions.push(revision);
  return { config, read, cursors, revisions: revisions.slice(), cutovers };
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
