import type { Format } from '../../../shared/read.ts';
import type { Field, ReadSettings } from '../../../shared/read-settings.ts';
import type { ByteWriter } from '../../base/bytes.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader, Reader } from '../../model/source.ts';
import { Cells } from '../cells.ts';
import { isContainer, LastRow, pick } from '../fields.ts';
import { rejectUnreadable } from '../limits.ts';
import { hasSchemaId, PREFIX_BYTES, schemaIdAt } from '../prefixes.ts';
import { RowFiller, roleFields } from '../rows.ts';
import { type Codec, type RolePlace, rolesInRecord, setCells } from './codec.ts';
import { Codecs } from './schemas.ts';

const NO_PREFIX = 'The record does not start with the id of a schema';

const pathOf = (field: Field) => String(field).split('.');

/** A record that is just one number, as some serializers write, has it in the field `value`. */
function decode(codec: Codec, bytes: Buffer, start: number, end: number): unknown {
  const decoded = codec.decode(bytes, start + PREFIX_BYTES, end);
  return isContainer(decoded) ? decoded : { value: decoded };
}

/** Reads records of any schema in a registry. Each is decoded with the schema that it was written with. */
export class RegistryReader implements Reader {
  private readonly codecs: Codecs;
  private readonly filler: RowFiller;
  private readonly places: RolePlace[];
  private readonly cells: Cells;
  private readonly lastRow = new LastRow();
  private lastRecord: unknown;

  constructor(read: ReadSettings) {
    if (read.rows !== undefined) {
      throw new SidestreamError('usage', 'rows_need_json', 'read.rows works with JSON only. Leave it out.');
    }
    this.filler = new RowFiller(read, String);
    const paths = roleFields(read).map((field) => (field === undefined ? undefined : pathOf(field)));
    this.cells = new Cells(paths.length);
    this.places = rolesInRecord(paths);
    this.codecs = new Codecs(read.registry, paths);
  }

  /** Adds no row until every schema has been fetched, so that an outage rejects nothing. */
  read(batch: Batch): void | Promise<void> {
    const ids = this.idsToLookUp(batch);
    return ids.length === 0 ? this.addRows(batch) : this.codecs.lookUp(ids).then(() => this.addRows(batch));
  }

  field(name: Field): FieldReader {
    const path = pathOf(name);
    return (batch, row) => {
      if (this.lastRow.moveTo(batch, row)) this.lastRecord = this.tryDecode(batch, batch.message[row]!);
      return pick(this.lastRecord, path) ?? undefined;
    };
  }

  /** The messages that can be decoded, for detection. */
  async decodeSample(sample: Batch): Promise<{ format: Format; records: unknown[] }> {
    await this.codecs.lookUp(this.idsToLookUp(sample));
    const { messages, data } = sample;
    const decoded = Array.from({ length: messages.length }, (_, message) => this.tryDecode(sample, message));
    const formats = decoded.map((record, message) =>
      record === undefined ? undefined : this.codecs.get(schemaIdAt(data.bytes, messages.start[message]!))?.format,
    );
    return { format: formats.includes('protobuf') ? 'protobuf' : 'avro', records: decoded.filter(isContainer) };
  }

  private idsToLookUp({ messages, data: { bytes } }: Batch): number[] {
    const ids = new Set<number>();
    for (let message = 0, last = -1; message < messages.length; message++) {
      const start = messages.start[message]!;
      const id = hasSchemaId(bytes, start, messages.end[message]!) ? schemaIdAt(bytes, start) : last;
      if (id !== last && this.codecs.needsLookup(id)) ids.add(id);
      last = id;
    }
    return [...ids];
  }

  private addRows(batch: Batch): void {
    const { messages, data } = batch;
    for (let message = 0; message < messages.length; message++) {
      if (rejectUnreadable(batch, message)) continue;
      const start = messages.start[message]!;
      const end = messages.end[message]!;
      const row = batch.addRow(message, start, end);
      if (!hasSchemaId(data.bytes, start, end)) {
        batch.reject(row, 'malformed', NO_PREFIX);
        continue;
      }
      const id = schemaIdAt(data.bytes, start);
      const codec = this.codecs.get(id);
      if (!codec) {
        batch.reject(row, 'unknown_schema', this.codecs.whyNot(id));
        continue;
      }
      try {
        this.fillCells(codec, data, start, end);
        this.filler.fill(batch, row, this.cells);
      } catch (error) {
        const why = messageOf(error);
        const isTooDeep = /call stack|depth/i.test(why);
        batch.reject(row, isTooDeep ? 'too_deep' : 'malformed', `Schema ${id} does not read the record: ${why}`);
      }
    }
  }

  private tryDecode({ messages, data: { bytes } }: Batch, message: number): unknown {
    const start = messages.start[message]!;
    const end = messages.end[message]!;
    const codec = hasSchemaId(bytes, start, end) ? this.codecs.get(schemaIdAt(bytes, start)) : undefined;
    try {
      return codec && decode(codec, bytes, start, end);
    } catch {
      return undefined;
    }
  }

  private fillCells(codec: Codec, data: ByteWriter, start: number, end: number): void {
    if (codec.readPlain?.(data, start + PREFIX_BYTES, end, this.cells)) return;
    setCells(this.cells, data, this.places, decode(codec, data.bytes, start, end));
  }
}
