// The system's own file locks: they hold between containers that share a volume, and are free once their holder dies.
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { tryLock as tryLockRange } from 'fs-native-extensions';

/** Windows keeps readers out of a locked range, so there it lies beyond any data. Elsewhere it is the whole file. */
const [OFFSET, LENGTH] = process.platform === 'win32' ? [2 ** 50, 1] : [0, 0];

/** The lock lasts until the file is closed. */
export const tryLockFile = (file: FileHandle, shared = false): boolean =>
  tryLockRange(file.fd, OFFSET, LENGTH, { shared });

/** Opens a file for appending, and makes it if need be. Undefined if someone else has locked it. */
export async function openLocked(path: string, shared = false): Promise<FileHandle | undefined> {
  const file = await open(path, 'a+');
  let isLocked = false;
  try {
    isLocked = tryLockFile(file, shared);
  } finally {
    if (!isLocked) await file.close();
  }
  return isLocked ? file : undefined;
}

const thisProcess = (): string => `process ${process.pid} on ${hostname()}`;

/** Takes a file that serves only as a lock, and returns its release; undefined if it is taken. */
export async function tryLock(path: string): Promise<(() => Promise<void>) | undefined> {
  const file = await openLocked(path);
  // The name is only for messages, so a full disk must not cost the lock.
  await file
    ?.truncate()
    .then(() => file.write(thisProcess()))
    .catch(() => {});
  return file && (() => file.close());
}

export const holderOf = async (path: string): Promise<string> => (await readFile(path, 'utf8')) || 'a new process';
