// How a record names the schema of its value or its key: in a prefix, or in a header.

import { ABSENT, type Batch } from '../../model/batch.ts';
import { hasSchemaId, PREFIX_BYTES, schemaIdAt } from '../prefixes.ts';
import { type Cursor, readZigzag } from './codec.ts';

export type Part = 'key' | 'value';

/** The number in a prefix, or all the bytes of a header in hex. */
export type SchemaId = number | string;

/** By a header's first byte, the bytes of its number or GUID with that byte. Protobuf's message indexes follow. */
const ID_BYTES = [PREFIX_BYTES, 17];

export interface Identity {
  /** A number, or a GUID as text. */
  name: number | string;
  /** Only from a header. Otherwise they open the record. */
  messageIndexes?: Buffer;
}

export function identityOf(id: SchemaId): Identity {
  if (typeof id === 'number') return { name: id };
  const header = Buffer.from(id, 'hex');
  const length = ID_BYTES[header[0]!];
  const name =
    header[0] === 0
      ? schemaIdAt(header, 0)
      : header.toString('hex', 1, length).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return { name, messageIndexes: header.subarray(length) };
}

function isAt(bytes: Buffer, start: number, length: number, wanted: Buffer): boolean {
  if (length !== wanted.length) return false;
  for (let index = 0; index < length; index++) if (bytes[start + index] !== wanted[index]) return false;
  return true;
}

/** As in Confluent's deserializers, the last header counts, and only a record without one has a prefix. */
export class SchemaIds implements Cursor {
  /** Where the content lies, in the message that was last found to have an id. */
  start = 0;
  end = 0;
  pos = 0;
  len = 0;
  private readonly headerName: Buffer;
  private readonly isKey: boolean;
  /** Most records repeat the header before them, and so need no new text. */
  private last = { header: Buffer.alloc(0), id: '' };

  constructor(readonly part: Part) {
    this.headerName = Buffer.from(`__${part}_schema_id`);
    this.isKey = part === 'key';
  }

  of({ messages, data: { bytes } }: Batch, message: number, mayBeInHeader = true): SchemaId | undefined {
    const valueEnd = messages.end[message]!;
    const start = this.isKey ? messages.keyStart[message]! : messages.start[message]!;
    if (start === ABSENT) return undefined;
    this.end = this.isKey ? messages.keyEnd[message]! : valueEnd;
    // The count of a Kafka record's headers follows its value.
    if (mayBeInHeader && valueEnd !== ABSENT && bytes[valueEnd] !== 0 && messages.recordStart[message] !== ABSENT) {
      const id = this.inHeaders(bytes, valueEnd, messages.recordEnd[message]!);
      this.start = start;
      if (id !== undefined) return id;
    }
    this.start = start + PREFIX_BYTES;
    return hasSchemaId(bytes, start, this.end) ? schemaIdAt(bytes, start) : undefined;
  }

  /** Each that a batch has, once. */
  allIn(batch: Batch): SchemaId[] {
    const ids = new Set<SchemaId>();
    let last: SchemaId | undefined;
    for (let message = 0; message < batch.messages.length; message++) {
      const id = this.of(batch, message);
      if (id !== last && id !== undefined) ids.add(id);
      last = id;
    }
    return [...ids];
  }

  private inHeaders(bytes: Buffer, from: number, end: number): string | undefined {
    this.pos = from;
    this.len = end;
    let start = 0;
    let length = 0;
    for (let left = readZigzag(this, bytes); left > 0; left--) {
      const nameLength = readZigzag(this, bytes);
      if (!(nameLength >= 0)) return undefined;
      const isWanted = isAt(bytes, this.pos, nameLength, this.headerName);
      this.pos += nameLength;
      const valueLength = Math.max(0, readZigzag(this, bytes));
      if (isWanted) {
        start = this.pos;
        length = valueLength;
      }
      this.pos += valueLength;
    }
    if (length === 0 || !(this.pos <= end && length >= ID_BYTES[bytes[start]!]!)) return undefined;
    if (!isAt(bytes, start, length, this.last.header)) {
      const header = Buffer.from(bytes.subarray(start, start + length));
      this.last = { header, id: header.toString('hex') };
    }
    return this.last.id;
  }
}
