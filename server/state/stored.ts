import { messageOf, SidestreamError } from '../core/errors.ts';

/** Of every file and record that a pipeline keeps. */
const FORMAT_VERSION = 2;

export const toStored = (value: object): string => JSON.stringify({ version: FORMAT_VERSION, ...value });

/** Undefined if the text is not a stored value at all. A newer format is refused. */
export function fromStored<Value>(text: string, place: string): Value | undefined {
  let stored: { version?: unknown } | null;
  try {
    stored = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (typeof stored?.version !== 'number') return undefined;
  if (stored.version > FORMAT_VERSION) {
    const message = `${place} has format ${stored.version}, and this release reads up to ${FORMAT_VERSION}. Upgrade Sidestream.`;
    throw new SidestreamError('fatal', 'newer_format', message);
  }
  return stored as Value;
}

export function lostWhileRunning(place: string): SidestreamError {
  const message = `${place} was deleted or emptied while in use. Start again, which says what can be done.`;
  return new SidestreamError('fatal', 'state_replaced', message);
}

export function superseded(): SidestreamError {
  const message = 'Another instance has reset or changed this pipeline. Start this one again to join it.';
  return new SidestreamError('fatal', 'superseded', message);
}

export function stateFolderError(path: string, cause: unknown): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const isFull = (cause as NodeJS.ErrnoException).code === 'ENOSPC';
  const remedy = isFull
    ? 'The disk is full: free some space and start again; nothing is lost'
    : 'Choose another folder with --state';
  return new SidestreamError(
    'fatal',
    'state_unusable',
    `Cannot keep state in ${path} (${messageOf(cause)}). ${remedy}.`,
    { cause },
  );
}
