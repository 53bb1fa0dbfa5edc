import { messageOf, SidestreamError } from '../base/errors.ts';

export function lostWhileRunning(place: string): SidestreamError {
  const message = `${place} was deleted or emptied while in use. Start again, which says what can be done.`;
  return new SidestreamError('fatal', 'state_replaced', message);
}

export function superseded(): SidestreamError {
  const message = 'Another instance has reset or changed this pipeline. Start this one again to join it.';
  return new SidestreamError('fatal', 'superseded', message);
}

const REMEDIES: Record<string, string> = {
  ENOSPC: 'The disk is full: free some space and start again; nothing is lost',
  ENOENT: 'If the folder was moved, give its new place as --state',
};

export function stateFolderError(path: string, cause: unknown): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const remedy = REMEDIES[(cause as NodeJS.ErrnoException).code ?? ''] ?? 'Choose another folder with --state';
  const message = `Cannot keep state in ${path} (${messageOf(cause)}). ${remedy}.`;
  return new SidestreamError('fatal', 'state_unusable', message, { cause });
}
