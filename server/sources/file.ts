import type { ReadSettings } from '../../shared/read.ts';
import type { Batch } from '../core/batch.ts';
import type { Cursor, Extent, Reader, ReadOptions, Source } from '../core/source.ts';
import { CsvReader } from '../formats/csv/csv-reader.ts';
import { type Detection, detect, type Proposal, propose } from '../formats/detect.ts';
import { MAX_RECORD_BYTES } from '../formats/limits.ts';
import { lastLineEnd, positionBefore } from './file-before.ts';
import { edgesOf, fits, placesOf } from './file-mark.ts';
import { FilePass, type FileSettings } from './file-pass.ts';
import { CHUNK_BYTES, FileRows, refuseBinaryFormat, sampleOf } from './file-rows.ts';
import { type FileText, openText, type Text } from './file-text.ts';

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
      if (reading.header && fields instanceof CsvReader) fields.useColumns(columns);
    };
    const text = await openText(settings.file, reading.encoding);
    yield* new FilePass(text, from.get(0) ?? { position: 0, mark: '' }, settings, reading, options, onHeader).batches();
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

export async function openFile(
  settings: FileSettings,
  read: ReadSettings,
): Promise<{ source: Source; reader: Reader }> {
  const rows = new FileRows(read, settings.follow === true);
  await withText(settings.file, read, (text) => rows.readTop(text));
  return { source: new FileSource(settings, read, rows.reader), reader: rows.reader };
}

/** Looks at more of the text while what it has seen holds no record. */
export async function detectText(
  text: Text,
  given: ReadSettings,
  needsValue: boolean,
  mayGrow = false,
): Promise<Detection | undefined> {
  refuseBinaryFormat(given);
  for (let length = CHUNK_BYTES; ; length *= 8) {
    const sample = await sampleOf(text, length, mayGrow);
    const detection = await detect(sample, given, needsValue);
    if (detection || sample.data.size < length || length >= MAX_RECORD_BYTES) return detection;
  }
}

/** Undefined while the file holds no reading. Of a file that is followed, a half-written line is left out. */
export function detectFile(
  path: string,
  given: ReadSettings,
  needsValue: boolean,
  follow = false,
): Promise<Detection | undefined> {
  return withText(path, given, (text) => detectText(text, given, needsValue, follow));
}

/** For a wizard: what the top of a file shows, also where the value is ambiguous. */
export function proposeFile(path: string, given: ReadSettings): Promise<Proposal> {
  refuseBinaryFormat(given);
  return withText(path, given, async (text) => {
    const proposal = await propose(await sampleOf(text), given, true);
    return proposal.records > 0 ? proposal : propose(await sampleOf(text, MAX_RECORD_BYTES), given, true);
  });
}
