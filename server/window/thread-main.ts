// The entry of a window thread.

import { workerData } from 'node:worker_threads';
import type { WindowProgress } from '../../shared/window.ts';
import { serveThread, tuneEngine } from '../base/thread.ts';
import { openSource } from '../connectors/index.ts';
import type { Plan } from '../model/plan.ts';
import type { CacheOptions } from './cache/disk.ts';
import { threadFiller } from './filler.ts';
import type { HistorySnapshot } from './history.ts';
import { SIZES } from './limits.ts';
import { answer } from './queries/answer.ts';
import type { Query, Task } from './queries/query.ts';
import { Windows } from './windows.ts';

/** How a pipeline's history stands when a query is made. Each revision is sent only once. */
interface HistoryUpdate extends Omit<HistorySnapshot, 'plan' | 'revisions'> {
  newRevisions: HistorySnapshot['revisions'];
}

export interface WindowSetup {
  plan: Plan;
  cache: CacheOptions;
}

const PROGRESS_MS = 50;

export type WindowApi = typeof api;

tuneEngine();

const { plan, cache }: WindowSetup = workerData;
const windows = new Windows(
  (plan, read, inputs) => openSource(plan, read, undefined, inputs),
  cache,
  SIZES,
  threadFiller(),
);
const revisions: HistorySnapshot['revisions'] = [];
const queries = new Map<number, { cancel: AbortController; parts: AsyncGenerator<string, unknown> }>();

const api = {
  /** Loads the query's window, and gives the first part of the answer. */
  begin(id: number, query: Query | Task, { newRevisions, ...update }: HistoryUpdate): Promise<string | undefined> {
    for (const revision of newRevisions) revisions.push(revision);
    const history = { plan, ...update, revisions: revisions.slice() };
    const cancel = new AbortController();
    let toldAt = 0;
    const onProgress = (progress: WindowProgress) => {
      if (progress.share !== 1 && performance.now() - toldAt < PROGRESS_MS) return;
      toldAt = performance.now();
      void host.progress(id, progress);
    };
    queries.set(id, { cancel, parts: answer(query, windows, history, { signal: cancel.signal, onProgress }) });
    return api.next(id);
  },
  async next(id: number): Promise<string | undefined> {
    const part = await queries.get(id)?.parts.next();
    return part?.done ? undefined : part?.value;
  },
  /** Also cancels it. */
  end(id: number): void {
    const query = queries.get(id);
    queries.delete(id);
    query?.cancel.abort();
    query?.parts.return(undefined).catch(() => {});
  },
};

const host = serveThread<{ progress(id: number, progress: WindowProgress): void }>(api);
