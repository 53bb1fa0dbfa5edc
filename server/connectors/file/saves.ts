import { statSync } from 'node:fs';
import { tryOr } from '../../base/errors.ts';
import { versionOf } from './text.ts';

const POLL_MS = 500;

/**
 * Calls `saved` once, when the file differs from what it is now and has been still from one look to the next. A file
 * that is missing or empty is taken to be in the middle of a save.
 */
export function onNextSave(path: string, saved: () => void, signal: AbortSignal): void {
  const look = () => tryOr(() => statSync(path), undefined);
  const first = versionOf(look());
  let last = first;
  const timer = setInterval(() => {
    const stats = look();
    const version = versionOf(stats);
    const isSaved = version !== first && version === last && Boolean(stats?.size);
    last = version;
    if (isSaved || signal.aborted) clearInterval(timer);
    if (isSaved && !signal.aborted) saved();
  }, POLL_MS).unref();
}
