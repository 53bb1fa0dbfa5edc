import { readdirSync, type Stats, statSync } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { ascii } from '../../base/bytes.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import { BandWriter } from './writer.ts';

/** The files of one run are made within this time of each other. */
const TOGETHER_MS = 100;

const isSameFile = (a: Stats | undefined, b: Stats): boolean => a?.ino === b.ino && a.dev === b.dev;

/**
 * Refuses a folder in which files of an earlier run would stay, and pass for results. Every run makes its file
 * of rejects last, so they are those that were made just before it. That is no proof, so none is deleted.
 */
function refuseLeftovers(folder: string, outputs: string[], input: Stats, extensions: RegExp): void {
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

const { CARRIAGE_RETURN, LINE_FEED } = ascii;

const TEXT_EXTENSIONS = /^\.(?:csv|tsv|tab|txt|dat|log|psv)$/i;
const OUTPUT_EXTENSIONS = new RegExp(`${TEXT_EXTENSIONS.source}|^\\.jsonl$`, 'i');

interface Input {
  file: string;
  stats: Stats;
  isJson: boolean;
  format: string | undefined;
  header: Buffer;
  firstBatch: Batch;
}

function extensionOf({ file, isJson, format }: Input): string {
  if (isJson) return '.jsonl';
  if (format === 'influx') return '.lp';
  return TEXT_EXTENSIONS.test(extname(file)) ? extname(file) : '.csv';
}

function endsLinesWithReturn({ isJson, firstBatch: { data, end, length } }: Input): boolean {
  const at = length > 0 && end[0]! < data.size ? end[0]! : 0;
  return !isJson && data.bytes[at] === CARRIAGE_RETURN && data.bytes[at + 1] === LINE_FEED;
}

function refuseInput(path: string, { stats }: Input): void {
  if (!isSameFile(statSync(path, { throwIfNoEntry: false }), stats)) return;
  throw new SidestreamError('usage', 'output_is_input', `${path} is the input. Give another folder with --out.`);
}

/** One file for each band, and one for rejects. */
export class BandFiles {
  readonly writer: BandWriter;

  private constructor(
    readonly paths: string[],
    private readonly handles: FileHandle[],
    input: Input,
  ) {
    const files = handles.map(({ fd }, index) => ({ path: paths[index]!, descriptor: fd }));
    this.writer = new BandWriter({ files, isJson: input.isJson, hasReturns: endsLinesWithReturn(input) });
    this.writer.addHeader(input.header);
  }

  static async open(folder: string, bands: string[], input: Input): Promise<BandFiles> {
    const paths = [...bands, 'rejected'].map((name) => join(folder, name + extensionOf(input)));
    try {
      await mkdir(folder, { recursive: true });
      for (const path of paths) refuseInput(path, input);
      refuseLeftovers(folder, paths, input.stats, OUTPUT_EXTENSIONS);
      const handles = [];
      for (const path of paths) handles.push(await open(path, 'w'));
      return new BandFiles(paths, handles, input);
    } catch (cause) {
      if (cause instanceof SidestreamError) throw cause;
      const message = `Cannot write to the folder ${folder} (${messageOf(cause)}). Give another with --out.`;
      throw new SidestreamError('usage', 'file_unwritable', message, { cause });
    }
  }

  async close(): Promise<void> {
    await this.writer.flush().finally(() => Promise.all(this.handles.map((handle) => handle.close())));
  }
}
