import { type Stats, statSync } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Batch, REJECTED } from '../core/batch.ts';
import { messageOf, SidestreamError } from '../core/errors.ts';
import { ascii } from '../formats/ascii.ts';
import { writeLine } from '../sinks/line.ts';
import { Spool } from '../sinks/spool.ts';

const { CARRIAGE_RETURN, LINE_FEED } = ascii;

const TEXT_EXTENSIONS = /^\.(?:csv|tsv|tab|txt|dat|log|psv)$/i;

interface Input {
  file: string;
  stats: Stats;
  isJson: boolean;
  header: Buffer;
  firstBatch: Batch;
}

function extensionOf({ file, isJson }: Input): string {
  if (isJson) return '.jsonl';
  return TEXT_EXTENSIONS.test(extname(file)) ? extname(file) : '.csv';
}

function endsLinesWithReturn({ isJson, firstBatch: { data, end, length } }: Input): boolean {
  const at = length > 0 && end[0]! < data.size ? end[0]! : 0;
  return !isJson && data.bytes[at] === CARRIAGE_RETURN && data.bytes[at + 1] === LINE_FEED;
}

function refuseInput(path: string, { stats }: Input): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.ino !== stats.ino || existing.dev !== stats.dev) return;
  throw new SidestreamError('usage', 'output_is_input', `${path} is the input. Give another folder with --out.`);
}

/** One file for each band, and one for rejects. Rows keep their bytes, and CSV keeps its line endings. */
export class BandFiles {
  /** By the mark in `Batch.band`. */
  private readonly spoolOf: Spool[];
  private readonly spools: Spool[];
  private readonly isJson: boolean;
  private readonly hasReturns: boolean;

  private constructor(
    readonly paths: string[],
    private readonly handles: FileHandle[],
    input: Input,
  ) {
    this.isJson = input.isJson;
    this.hasReturns = endsLinesWithReturn(input);
    this.spools = handles.map((handle, index) => new Spool((bytes) => append(handle, paths[index]!, bytes)));
    this.spoolOf = Array.from({ length: REJECTED + 1 }, (_, band) => this.spools[band] ?? this.spools.at(-1)!);
    if (input.header.length === 0) return;
    const line = Buffer.concat([input.header, Buffer.from(this.hasReturns ? '\r\n' : '\n')]);
    for (const spool of this.spools) spool.filling.writeBytes(line);
  }

  static async open(folder: string, bands: string[], input: Input): Promise<BandFiles> {
    const paths = [...bands, 'rejected'].map((name) => join(folder, name + extensionOf(input)));
    try {
      await mkdir(folder, { recursive: true });
      for (const path of paths) refuseInput(path, input);
      return new BandFiles(paths, await Promise.all(paths.map((path) => open(path, 'w'))), input);
    } catch (cause) {
      if (cause instanceof SidestreamError) throw cause;
      const message = `Cannot write to the folder ${folder} (${messageOf(cause)}). Give another with --out.`;
      throw new SidestreamError('usage', 'file_unwritable', message, { cause });
    }
  }

  async write(batch: Batch): Promise<void> {
    this.copyRows(batch);
    for (const spool of this.spools) spool.send();
    // Reading does not give way by itself, and finished writes must be noticed for the next to start.
    await setImmediate();
    for (const spool of this.spools) await spool.ready();
  }

  async close(): Promise<void> {
    try {
      for (const spool of this.spools) spool.send();
      await Promise.all(this.spools.map((spool) => spool.sent()));
    } finally {
      await Promise.all(this.handles.map((handle) => handle.close()));
    }
  }

  private copyRows({ data, length, band, start, end }: Batch): void {
    const { isJson, hasReturns } = this;
    const outs = this.spoolOf.map((spool) => spool.filling);
    for (let row = 0; row < length; row++) {
      const out = outs[band[row]!]!;
      if (isJson) {
        writeLine(out, data, start[row]!, end[row]!);
        continue;
      }
      out.writeRange(data, start[row]!, end[row]!);
      // A writer always has a spare word.
      if (hasReturns) out.bytes[out.size++] = CARRIAGE_RETURN;
      out.bytes[out.size++] = LINE_FEED;
    }
  }
}

async function append(handle: FileHandle, path: string, bytes: Buffer): Promise<void> {
  try {
    for (let done = 0; done < bytes.length; ) done += (await handle.write(bytes, done)).bytesWritten;
  } catch (cause) {
    const message = `Cannot write ${path} (${messageOf(cause)}), so the files are incomplete. Make room and split again.`;
    throw new SidestreamError('fatal', 'file_unwritable', message, { cause });
  }
}
