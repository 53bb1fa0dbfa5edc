import type { WindowProgress } from '../../shared/window.ts';
import { call, pipelineUrl } from '../connection/http.ts';

const PROGRESS_INTERVAL_MS = 300;

interface Options {
  body: object;
  signal: AbortSignal;
  /** Not called again until it has returned, so that requests cannot pile up. `ended` aborts when the call ends. */
  onProgress(progress: WindowProgress, ended: AbortSignal): unknown;
}

/** A call about a window. While it is slow, tells how far the server has read. */
export async function callWithProgress<T>(
  pipeline: string,
  path: string,
  { body, signal, onProgress }: Options,
): Promise<T> {
  const ticket = Math.random().toString(36).slice(2);
  const ending = new AbortController();
  const ended = ending.signal;
  const poll = async () => {
    const url = pipelineUrl(pipeline, `progress/${ticket}`);
    const progress = await call<WindowProgress>(url, { signal: ended }).catch(() => undefined);
    if (progress && !ended.aborted) await onProgress(progress, ended);
    if (!ended.aborted) timer = setTimeout(poll, PROGRESS_INTERVAL_MS);
  };
  let timer = setTimeout(poll, PROGRESS_INTERVAL_MS);
  try {
    return await call<T>(pipelineUrl(pipeline, path), { body: { ...body, ticket }, signal });
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}
