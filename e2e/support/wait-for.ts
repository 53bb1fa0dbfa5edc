import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

const TIMEOUT_MS = 60_000;

/** Reads until the value is accepted, and gives it. A read that throws is tried again. */
export async function waitFor<T>(
  read: () => T | Promise<T>,
  accept: (value: T) => unknown = Boolean,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  let last: unknown;
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    try {
      const value = await read();
      last = value;
      if (accept(value)) return value;
    } catch (error) {
      last = error;
    }
  }
  const seen = inspect(last, { depth: 4, maxArrayLength: 10 });
  throw new Error(`Waited ${timeoutMs} ms for ${accept === Boolean ? read : accept}. Last seen: ${seen}`);
}
