// The entry of a window thread.

import { workerData } from 'node:worker_threads';
import type { WindowProgress } from '../../shared/window.ts';
import { serveThread } from '../base/thread.ts';
import { openSource } from '../connectors/index.ts';
import type { Plan } from '../model/plan.ts';
import { Windows } from './cache/windows.ts';
import type { HistorySnapshot } from './history.ts';
import { answer } from './queries/answer.ts';
import type { Query } from './queries/query.ts';

/** How a pipeline's history stands when a query is made. Each revision is sent only once. */
export interface HistoryUpdate extends Pick<HistorySnapshot, 'read' | 'cursors' | 'cutovers'> {
  newRevisions: HistorySnapshot['revisions'];
}

export type WindowApi = typeof api;

const plan: Plan = workerData;
const windows = new Windows(openSource);
const revisions: HistorySnapshot['revisions'] = [];
const queries = new Map<number, { cancel: AbortController; parts?: Iterator<string, undefined> }>();

const api = {
  /** Loads the query's window, and gives the first part of the answer. */
  async begin(id: number, query: Query, { newRevisions, ...update }: HistoryUpdate): Promise<string | undefined> {
    for (const revision of newRevisions) revisions.push(revision);
    const history = { plan, ...update, revisions: revisions.slice() };
    const cancel = new AbortController();
    queries.set(id, { cancel });
    const onProgress = (progress: WindowProgress) => void host.progress(id, progress);
    const window = await windows.get(query.body, history, { signal: cancel.signal, onProgress });
    cancel.signal.throwIfAborted();
    queries.set(id, { cancel, parts: answer(query, window, history)[Symbol.iterator]() });
    return api.next(id);
  },
  next: (id: number) => queries.get(id)?.parts?.next().value,
  /** Also cancels it. */
  end(id: number): void {
    queries.get(id)?.cancel.abort();
    queries.delete(id);
  },
};

const host = serveThread<{ progress(id: number, progress: WindowProgress): void }>(api);
