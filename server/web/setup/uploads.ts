import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SidestreamError } from '../../base/errors.ts';
import { namesIn } from '../../runtime/stored/folder.ts';
import { Refusal } from '../errors.ts';
import { MAX_UPLOAD_MB, MAX_UPLOADS_AT_ONCE, MAX_WAITING_UPLOADS, UPLOAD_KEPT_MS } from '../limits.ts';

export const MAX_UPLOAD_BYTES = MAX_UPLOAD_MB * 1_000_000;
const KEPT_NAME_LENGTH = 60;

/** Only a label: no folder, nothing hidden, and nothing that a file system or YAML gives a meaning to. */
const plainName = (name: string) =>
  name
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-')
    .slice(-KEPT_NAME_LENGTH)
    .replace(/^[^\p{L}\p{N}]+|\.+$/gu, '') || 'upload';

/** Files that were dropped on the page and have not become a pipeline yet, each in a folder named by its id. */
export class Uploads {
  private receiving = 0;

  constructor(private readonly folder: string) {}

  async receive(request: IncomingMessage, name: string): Promise<string> {
    // Node delivers no more than the declared length, so this one check is the limit.
    if (!(Number(request.headers['content-length']) <= MAX_UPLOAD_BYTES)) {
      const remedy = 'Run a larger one from the command line.';
      throw new Refusal(413, 'too_large', `Send a file of a stated length, up to ${MAX_UPLOAD_MB} MB. ${remedy}`);
    }
    if (this.receiving >= MAX_UPLOADS_AT_ONCE) {
      throw new SidestreamError('busy', 'uploads_busy', 'Other files are being uploaded. Try again in a moment.');
    }
    const id = randomUUID();
    const folder = join(this.folder, id);
    this.receiving++;
    try {
      await this.prune();
      await mkdir(folder, { recursive: true });
      await pipeline(request, createWriteStream(join(folder, plainName(name))));
      return id;
    } catch (cause) {
      await rm(folder, { recursive: true, force: true }).catch(() => {});
      const { code } = cause as NodeJS.ErrnoException;
      const message = `The file could not be stored (${code}). Check the state folder's disk, and try again.`;
      throw new SidestreamError('transient', 'upload_failed', message, { cause });
    } finally {
      this.receiving--;
    }
  }

  async pathOf(id: string): Promise<string> {
    const [name] = await namesIn(join(this.folder, id));
    if (name) return join(this.folder, id, name);
    throw new SidestreamError('missing', 'upload_missing', 'The uploaded file is no longer here. Upload it again.');
  }

  /** Removes the oldest, so that wizards which were never finished cannot fill the disk. */
  async prune(): Promise<void> {
    const folders = (await namesIn(this.folder)).map((id) => join(this.folder, id));
    const dated = await Promise.all(
      folders.map(async (folder) => ({ folder, at: (await stat(folder).catch(() => undefined))?.mtimeMs ?? 0 })),
    );
    for (const [rank, { folder, at }] of dated.sort((a, b) => b.at - a.at).entries()) {
      if (rank + 1 >= MAX_WAITING_UPLOADS || at < Date.now() - UPLOAD_KEPT_MS)
        await rm(folder, { recursive: true, force: true });
    }
  }
}
