import type { Format } from '../../../shared/read.ts';
import type { Field, ReadSettings } from '../../../shared/read-settings.ts';
import type { ByteWriter } from '../../base/bytes.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader, Reader } from '../../model/source.ts';
import { Cells, cellKinds } from '../cells.ts';
import { isContainer, LastRow, pick, WHOLE_RECORD } from '../fields.ts';
import { rejectUnreadable } from '../limits.ts';
import { RowFiller, roleFields, roles } from '../rows.ts';
import { RegistryClient } from './client.ts';
import { type Codec, type RolePlace, rolesInRecord, setCells, type TimeType } from './codec.ts';
import { identityOf, type SchemaId, SchemaIds } from './schema-ids.ts';
import { Codecs } from './schemas.ts';

const { TIME } = roles;

const NO_ID = 'The record does not start with the id of a schema, and has none in a header';

const UNITS_PER_MS = { ms: 1n, us: 1000n, ns: 1_000_000n };

const pathOf = (field: Field) => String(field).split('.');

/** A record that is just one number, as some serializers write, has it in the field `value`. */
function decode(codec: Codec, bytes: Buffer, start: number, end: number): unknown {
  const decoded = codec.decode(bytes, start, end);
  return isContainer(decoded) ? decoded : { value: decoded };
}

/** As ISO 8601 without an offset, which is read in the pipeline's zone. Empty if it is out of range. */
const wallTimeOf = (count: string, { unit }: TimeType) =>
  new Date(Number(BigInt(count) / UNITS_PER_MS[unit])).toJSON()?.slice(0, -1) ?? '';

/** Reads records of any schema in a registry. Each is decoded with the schema that it was written with. */
export class RegistryReader implements Reader {
  private readonly codecs: Codecs;
  private readonly ids = new SchemaIds('value');
  private readonly followsZone: boolean;
  private readonly followsUnit: boolean;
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
    const { decoding = 'basic' } = read;
    this.codecs = new Codecs(new RegistryClient(read.registry), 'value', decoding, paths);
    this.followsZone = decoding === 'full' && read.zone !== undefined;
    this.followsUnit = decoding === 'full' && read.timeUnit === undefined && !Array.isArray(read.time);
  }

  /** Adds no row until every schema has been fetched, so that an outage rejects nothing. */
  read(batch: Batch): void | Promise<void> {
    const lookup = this.lookUp(batch);
    return lookup ? lookup.then(() => this.addRows(batch)) : this.addRows(batch);
  }

  field(name: Field): FieldReader {
    const path = name === WHOLE_RECORD ? [] : pathOf(name);
    return (batch, row) => {
      if (this.lastRow.moveTo(batch, row)) this.lastRecord = this.tryDecode(batch, batch.message[row]!);
      return pick(this.lastRecord, path) ?? undefined;
    };
  }

  /** The messages that can be decoded, for detection. */
  async decodeSample(sample: Batch): Promise<{ format: Format; records: unknown[] }> {
    await this.lookUp(sample);
    const decoded = Array.from({ length: sample.messages.length }, (_, message) => this.tryDecode(sample, message));
    if (!decoded.some(isContainer)) this.refuseUnusable(sample);
    const formats = decoded.map((record, message) => record && this.codecs.get(this.ids.of(sample, message))?.format);
    return { format: formats.includes('protobuf') ? 'protobuf' : 'avro', records: decoded.filter(isContainer) };
  }

  private refuseUnusable(sample: Batch): void {
    for (let message = 0; message < sample.messages.length; message++)
      this.codecs.noteUnusable(sample, message, this.ids.of(sample, message));
    if (sample.unusableSchema) throw new SidestreamError('fatal', 'schema_unusable', `${sample.unusableSchema.why}.`);
  }

  private lookUp(batch: Batch): Promise<void> | undefined {
    const ids = this.ids.allIn(batch);
    batch.hasSchemaHeaders = ids.some((id) => typeof id === 'string');
    return this.codecs.lookUp(ids, batch.topic);
  }

  private addRows(batch: Batch): void {
    const { messages, data, hasSchemaHeaders } = batch;
    const { ids } = this;
    let lastId: SchemaId | undefined;
    let codec: Codec | undefined;
    for (let message = 0; message < messages.length; message++) {
      const id = ids.of(batch, message, hasSchemaHeaders);
      // Without a prefix, a Protobuf message whose fields are all zero has no bytes.
      if ((id === undefined || ids.start < ids.end) && rejectUnreadable(batch, message)) continue;
      const row = batch.addRow(message, messages.start[message]!, messages.end[message]!);
      if (id === undefined) {
        batch.reject(row, 'malformed', NO_ID);
        continue;
      }
      if (id !== lastId) {
        codec = this.codecs.get(id);
        if (this.followsUnit) this.filler.useTimeUnit(codec?.timeType?.unit);
      }
      lastId = id;
      if (!codec) {
        this.codecs.noteUnusable(batch, message, id);
        batch.reject(row, 'unknown_schema', this.codecs.whyNot(id));
        continue;
      }
      try {
        this.fillCells(codec, data, ids.start, ids.end);
        this.filler.fill(batch, row, this.cells);
      } catch (error) {
        const why = messageOf(error);
        const reason = /call stack|depth/i.test(why) ? 'too_deep' : 'malformed';
        batch.reject(row, reason, `Schema ${identityOf(id).name} does not read the record: ${why}`);
      }
    }
  }

  private tryDecode(batch: Batch, message: number): unknown {
    const { ids } = this;
    const codec = this.codecs.get(ids.of(batch, message));
    try {
      return codec && decode(codec, batch.data.bytes, ids.start, ids.end);
    } catch {
      return undefined;
    }
  }

  private fillCells(codec: Codec, data: ByteWriter, start: number, end: number): void {
    const { cells } = this;
    if (!codec.readPlain?.(data, start, end, cells))
      setCells(cells, data, this.places, decode(codec, data.bytes, start, end));
    if (this.followsZone && codec.timeType?.isWall && cells.kind[TIME] === cellKinds.NUMBER)
      cells.write(TIME, cellKinds.TEXT, data, wallTimeOf(cells.text(TIME, data.bytes), codec.timeType));
  }
}
