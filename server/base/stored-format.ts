import { SidestreamError, tryOr } from './errors.ts';

/** Of every file and record that a pipeline keeps. */
const FORMAT_VERSION = 2;

export const toStored = (value: object): string => JSON.stringify({ version: FORMAT_VERSION, ...value });

/** Undefined if the text is not a stored value at all. A newer format is refused. */
export function fromStored<Value>(text: string, place: string): Value | undefined {
  const stored: { version?: unknown } | null = tryOr(() => JSON.parse(text), null);
  if (typeof stored?.version !== 'number') return undefined;
  if (stored.version > FORMAT_VERSION) {
    const message = `${place} has format ${stored.version}, and this release reads up to ${FORMAT_VERSION}. Upgrade Sidestream.`;
    throw new SidestreamError('fatal', 'newer_format', message);
  }
  return stored as Value;
}
