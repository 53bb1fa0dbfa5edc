import { once } from 'node:events';
import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { SidestreamError } from '../core/errors.ts';

export interface LockedFile {
  handle: FileHandle;
  close(): Promise<void>;
}

const APPEND = constants.O_RDWR | constants.O_APPEND | constants.O_CREAT;
/** macOS and the BSDs lock a file as they open it. */
const O_EXLOCK = 0x20;
/** Elsewhere Node cannot lock a file, but only one process can listen under one of these names. */
const SOCKET_PREFIXES: Partial<Record<NodeJS.Platform, string>> = { linux: '\0', win32: '\\\\.\\pipe\\' };

async function lockBySocket(handle: FileHandle, prefix: string): Promise<LockedFile> {
  const socket = createServer((connection) => connection.destroy()).unref();
  const close = () => handle.close().finally(() => socket.close());
  try {
    const { dev, ino } = await handle.stat({ bigint: true });
    await once(socket.listen(`${prefix}sidestream-file-${dev}-${ino}`), 'listening');
    return { handle, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Opens a file for one pipeline alone. The system drops the lock when the process ends, however it ends. */
export async function openLocked(path: string): Promise<LockedFile> {
  const prefix = SOCKET_PREFIXES[process.platform];
  try {
    if (prefix) return await lockBySocket(await open(path, APPEND), prefix);
    const handle = await open(path, APPEND | O_EXLOCK | constants.O_NONBLOCK);
    return { handle, close: () => handle.close() };
  } catch (cause) {
    if (!['EADDRINUSE', 'EAGAIN'].includes((cause as NodeJS.ErrnoException).code ?? '')) throw cause;
    const message = `Another pipeline is already running and writing ${path}. Stop it, or write to another file.`;
    throw new SidestreamError('usage', 'file_in_use', message, { cause });
  }
}
