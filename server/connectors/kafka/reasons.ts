import { ByteWriter } from '../../base/byte-writer.ts';
import { digitCount, writeNumber } from '../../base/digits.ts';
import { writeCount, writeField, writeHeaders, writeTextField } from '../../kafka/records.ts';
import type { Batch } from '../../model/batch.ts';

/** Room for the key and the headers of a record whose value has to be cut. */
const CUT_MARGIN_BYTES = 16 << 10;
const MAX_DETAIL_LENGTH = 1000;
const HEADERS_ALWAYS_ADDED = 4;

function writeHeader(out: ByteWriter, name: string, value: string): void {
  writeTextField(out, `sidestream.${name}`);
  writeTextField(out, value);
}

/** Lays out the value and the headers of rejected records, which say why and where from. */
export class ReasonWriter {
  private readonly maxValueBytes: number;
  /** By partition and reason: the headers up to the offset's value, which are the same for many records. */
  private readonly openings: ByteWriter[][] = [];

  constructor(
    private readonly source: string,
    maxBatchBytes: number,
  ) {
    this.maxValueBytes = Math.max(0, maxBatchBytes - CUT_MARGIN_BYTES);
  }

  write(batch: Batch, row: number): void {
    const { data, messages } = batch;
    const [start, end, message] = [batch.start[row]!, batch.end[row]!, batch.message[row]!];
    const detail = batch.details.get(row);
    // A rejected record must not stop the pipeline, and its origin leads to the whole of it.
    const isCut = end - start > this.maxValueBytes;
    writeField(data, start, isCut ? start + this.maxValueBytes : end);

    const added = HEADERS_ALWAYS_ADDED + Number(detail !== undefined) + Number(isCut);
    writeHeaders(data, messages.recordStart[message]!, messages.recordEnd[message]!, added);
    const opening = this.openingOf(batch, row);
    data.writeRange(opening, 0, opening.size);
    const offset = batch.positionOf(row);
    writeCount(data, digitCount(offset));
    writeNumber(data, offset);
    if (detail !== undefined) writeHeader(data, 'detail', detail.slice(0, MAX_DETAIL_LENGTH));
    if (isCut) writeHeader(data, 'size', String(end - start));
  }

  private openingOf(batch: Batch, row: number): ByteWriter {
    this.openings[batch.partition] ??= [];
    const byReason = this.openings[batch.partition]!;
    let opening = byReason[batch.reason[row]!];
    if (!opening) {
      opening = byReason[batch.reason[row]!] = new ByteWriter(128);
      writeHeader(opening, 'reason', batch.reasonOf(row));
      writeHeader(opening, 'source', this.source);
      writeHeader(opening, 'partition', String(batch.partition));
      writeTextField(opening, 'sidestream.offset');
    }
    return opening;
  }
}
