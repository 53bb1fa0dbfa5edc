import { isUtf8 } from 'node:buffer';
import { basename } from 'node:path';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { Cursor, Extent, Line, Reader, ReadOptions, Source } from '../../model/source.ts';
import { CsvReader } from '../../read/csv/reader.ts';
import type { OpenSource } from '../connector.ts';
import { edgesOf, fits, placesOf } from './mark.ts';
import { FilePass, type FileSettings } from './pass.ts';
import { RotatedFiles } from './rotation.ts';
import { FileRows, lastLineEnd, positionBefore, refuseBinaryFormat, sampleOf } from './rows.ts';
import { linesAt, recheck } from './scans.ts';
import { type FileText, openText } from './text.ts';

/** One partition, whose positions count the bytes of the text in UTF-8. */
class FileSource implements Source {
  constructor(
    private readonly settings: FileSettings,
    private readonly reading: ReadSettings,
    /** Serves `Reader.field`, so it is told of every header that is met. */
    private readonly fields: Reader,
  ) {}

  extents(): Promise<Extent[]> {
    return withText(this.settings.file, this.reading, (text) => {
      const end = this.settings.follow ? lastLineEnd(text) : text.size();
      return [{ partition: 0, first: 0, end, mark: edgesOf(text, end) }];
    });
  }

  before(_partition: number, cursor: Cursor, readings: number): Promise<number> {
    const [{ position, edges }] = placesOf(cursor);
    return withText(this.settings.file, this.reading, async (text) => {
      const rows = new FileRows({ ...this.reading, key: null, time: null }, this.settings.follow === true);
      return fits(text, edges) && (await rows.readTop(text)) ? positionBefore(rows, text, position, readings) : 0;
    });
  }

  async *read(from: ReadonlyMap<number, Cursor>, options: ReadOptions): AsyncGenerator<Batch, void> {
    const { settings, reading, fields } = this;
    const onHeader = (columns: string[]) => {
      if (fields instanceof CsvReader) fields.useColumns(columns);
    };
    if (options.delivery) await requireGuessedEncoding(settings.file, reading, from.get(0));
    const text = await openText(settings.file, reading.encoding);
    yield* new FilePass(text, from.get(0) ?? { position: 0, mark: '' }, settings, reading, options, onHeader).batches();
  }

  holds(earlier: Cursor): Promise<boolean> {
    const [{ position, edges }] = placesOf(earlier);
    return withText(this.settings.file, this.reading, (text) => position <= text.size() && fits(text, edges));
  }

  recheck(earlier: string | undefined): Promise<{ version: string; isIntact: boolean }> {
    return withText(this.settings.file, this.reading, (text) => recheck(text, earlier, this.settings.follow === true));
  }

  linesAt(positions: number[], known?: Line): Promise<number[]> {
    return withText(this.settings.file, this.reading, (text) => linesAt(text, positions, known));
  }

  async close(): Promise<void> {}
}

async function withText<T>(path: string, read: ReadSettings, use: (text: FileText) => T | Promise<T>): Promise<T> {
  const text = await openText(path, read.encoding);
  try {
    return await use(text);
  } finally {
    text.close();
  }
}

/** Release 0.1.0 chose among these, by this much of the file. */
const GUESSED = {
  encodings: ['utf-8', 'windows-1252', 'windows-1251', 'cp932', 'gb18030', 'utf-16'],
  bytes: 32 * 1024,
};

/** A position that release 0.1.0 saved counts the bytes of the text under an encoding that it guessed, and did not save. */
async function requireGuessedEncoding(path: string, read: ReadSettings, cursor: Cursor | undefined): Promise<void> {
  if (!cursor?.position || cursor.mark.startsWith('[')) return;
  const fitsUnder = (encoding?: string) =>
    withText(path, { encoding }, (text) => fits(text, cursor.mark)).catch(() => false);
  const head = await withText(path, read, async (text) => (await sampleOf(text, GUESSED.bytes)).data.written());
  const isUnreadable = !read.encoding && !isUtf8(head.subarray(0, head.lastIndexOf('\n') + 1));
  if (!isUnreadable && (await fitsUnder(read.encoding))) return;
  const fitting = [];
  for (const encoding of GUESSED.encodings) if (await fitsUnder(encoding)) fitting.push(encoding);
  if (fitting.length === 0 && !isUnreadable) return;
  const message =
    `${basename(path)} was read under an encoding that was guessed. To go on from where it was, give --encoding ` +
    `(read.encoding)${fitting.length > 0 ? ` as ${fitting.join(' or ')}` : ''}.`;
  throw new SidestreamError('usage', 'encoding', message);
}

export async function openFile(settings: FileSettings, read: ReadSettings): Promise<OpenSource> {
  const rows = new FileRows(read, settings.follow === true);
  await withText(settings.file, read, (text) => rows.readTop(text));
  return { source: new FileSource(settings, read, rows.reader), reader: rows.reader };
}

const LAST_ROWS = 20;

/** The top of a file, without a half-written line if it is followed; or the rows before a cursor, even if rotated. */
export function sampleFile(
  { file, follow }: FileSettings,
  read: ReadSettings,
  bytes: number,
  cursor?: Cursor,
): Promise<Batch> {
  refuseBinaryFormat(read);
  return withText(file, read, async (named) => {
    const [place] = cursor?.position ? placesOf(cursor) : [];
    const text =
      !place || fits(named, place.edges) ? named : await new RotatedFiles(file, [], read.encoding).findCopy(place);
    if (!place || !text) return sampleOf(named, bytes, follow);
    try {
      const from = await positionBefore(new FileRows(read, false), text, place.position, LAST_ROWS);
      return await sampleOf(text, place.position - from, false, from);
    } finally {
      if (text !== named) text.close();
    }
  });
}
