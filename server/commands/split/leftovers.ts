import { readdirSync, type Stats, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { SidestreamError } from '../../base/errors.ts';

/** The files of one run are made within this time of each other. */
const TOGETHER_MS = 100;

export const isSameFile = (a: Stats | undefined, b: Stats): boolean => a?.ino === b.ino && a.dev === b.dev;

/**
 * Refuses a folder in which files of an earlier run would stay, and pass for results. Every run makes its file
 * of rejects last, so they are those that were made just before it. That is no proof, so none is deleted.
 */
export function refuseLeftovers(folder: string, outputs: string[], input: Stats, extensions: RegExp): void {
  const files = readdirSync(folder)
    .filter((name) => extensions.test(extname(name)))
    .flatMap((name) => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      // Some file systems do not know when a file was made.
      return stats?.isFile() && stats.birthtimeMs > 0 && !isSameFile(stats, input)
        ? { name, born: stats.birthtimeMs }
        : [];
    });
  const bornAt = new Map(files.map(({ name, born }) => [name, born]));
  const left = files.filter(({ name, born }) => {
    const runEnd = bornAt.get(`rejected${extname(name)}`);
    const isOfRun = runEnd !== undefined && born <= runEnd && born > runEnd - TOGETHER_MS;
    return isOfRun && !outputs.includes(join(folder, name));
  });
  if (left.length === 0) return;
  const message = `${folder} has files that seem to be from an earlier split, and that this one would not replace: ${left.map(({ name }) => name).join(', ')}. Move or delete them, or give another folder with --out.`;
  throw new SidestreamError('usage', 'output_has_leftovers', message);
}
