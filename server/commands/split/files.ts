import { type Stats, statSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir } from 'node:fs/promises';
import { extname, join, parse } from 'node:path';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { ascii } from '../../base/bytes.ts';
import { messageOf, SidestreamError, tryOr } from '../../base/errors.ts';
import { FileRows } from '../../connectors/file/rows.ts';
import type { Text } from '../../connectors/file/text.ts';
import { Batch } from '../../model/batch.ts';
import { BandWriter } from './writer.ts';

const isSameFile = (a: Stats | undefined, b: Stats): boolean => a?.ino === b.ino && a.dev === b.dev;

const { CARRIAGE_RETURN, LINE_FEED } = ascii;

const TEXT_EXTENSIONS = /^\.(?:csv|tsv|tab|txt|dat|log|psv)$/i;
const FIRST_ROW_BYTES = 4096;
const MAX_NAMED_FILES = 8;

interface Input {
  file: string;
  stats: Stats;
  text: Text;
  read: ReadSettings;
  header: Buffer;
}

function extensionOf({ file, read: { format } }: Input): string {
  if (format === 'json') return '.jsonl';
  if (format === 'influx') return '.lp';
  return TEXT_EXTENSIONS.test(extname(file)) ? extname(file) : '.csv';
}

/** By the first row, since titles and a header may have been written by another program. */
async function endsLinesWithReturn({ text, read }: Input): Promise<boolean> {
  if (read.format === 'json') return false;
  const [rows, batch] = [new FileRows({ ...read, key: null, time: null }, false), new Batch()];
  await rows.readTop(text);
  await rows.fill(batch, text, 0, FIRST_ROW_BYTES);
  const { data, end, length } = batch;
  const at = length > 0 && end[0]! < data.size ? end[0]! : 0;
  return data.bytes[at] === CARRIAGE_RETURN && data.bytes[at + 1] === LINE_FEED;
}

function refuseInput(path: string, { stats }: Input): void {
  if (!isSameFile(statSync(path, { throwIfNoEntry: false }), stats)) return;
  throw new SidestreamError('usage', 'output_is_input', `${path} is the input. Give another folder with --out.`);
}

/** Names what may be left of an earlier split, which is known by its file of rejects. */
async function noteOfLeftovers(folder: string, paths: string[], { stats }: Input): Promise<string | undefined> {
  const names = (await readdir(folder).catch(() => [])).sort();
  const extensions = names.filter((name) => parse(name).name === 'rejected').map((name) => extname(name));
  const kept = [stats, ...paths.flatMap((path) => statSync(path, { throwIfNoEntry: false }) ?? [])];
  const left = names.filter((name) => {
    const found = extensions.includes(extname(name)) && tryOr(() => statSync(join(folder, name)), undefined);
    return found && !kept.some((each) => isSameFile(found, each));
  });
  if (left.length === 0) return undefined;
  const more = left.length > MAX_NAMED_FILES ? ` and ${left.length - MAX_NAMED_FILES} more` : '';
  return `${folder} also holds ${left.slice(0, MAX_NAMED_FILES).join(', ')}${more}, which this split did not write or change.`;
}

/** One file for each band, and one for rejects. */
export class BandFiles {
  readonly writer: BandWriter;

  private constructor(
    readonly paths: string[],
    readonly note: string | undefined,
    private readonly handles: FileHandle[],
    { read, header }: Input,
    hasReturns: boolean,
  ) {
    const files = handles.map(({ fd }, index) => ({ path: paths[index]!, descriptor: fd }));
    this.writer = new BandWriter({ files, isJson: read.format === 'json', hasReturns });
    this.writer.addHeader(header);
  }

  static async open(folder: string, bands: string[], input: Input): Promise<BandFiles> {
    const paths = [...bands, 'rejected'].map((name) => join(folder, name + extensionOf(input)));
    const hasReturns = await endsLinesWithReturn(input);
    try {
      await mkdir(folder, { recursive: true });
      for (const path of paths) refuseInput(path, input);
      const note = await noteOfLeftovers(folder, paths, input);
      const handles = [];
      for (const path of paths) handles.push(await open(path, 'w'));
      return new BandFiles(paths, note, handles, input, hasReturns);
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
