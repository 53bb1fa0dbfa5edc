import avro from 'avsc';
import { DAY_MS } from '../calendar.ts';
import { unscale } from '../numbers.ts';
import { isContainer } from '../pick.ts';
import { PlainAvro } from './avro-plain.ts';
import { type Codec, compactLong, type Schema } from './codec.ts';
import type { FactPaths } from './fact-cells.ts';

// avsc trusts the counts in a record, refuses long integers and wraps unions. The types below change that by
// overriding `_read`, which it does not declare, so its version is pinned.

interface Tap {
  pos: number;
  readLong(): number;
  readString(): string;
  unpackLongBytes(): Buffer;
}

interface Readable {
  _read(tap: Tap): unknown;
}

type Options = Partial<avro.ForSchemaOptions>;
type Base<Parts> = new (schema?: unknown, options?: Options) => Parts;

const { ArrayType, LongType, MapType, WrappedUnionType } = avro.types as unknown as {
  ArrayType: Base<{ itemsType: Readable }>;
  LongType: Base<object>;
  MapType: Base<{ valuesType: Readable }>;
  WrappedUnionType: Base<{ types: Readable[] }>;
};

/** Items take at least a byte, except for nulls and empty records. */
const ITEMS_BEYOND_BYTES = 10_000;
/** What the record being decoded may still claim, so that a damaged count cannot loop or allocate without end. */
let itemsLeft = 0;

function readBlockCount(tap: Tap): number {
  const count = tap.readLong();
  if (count < 0) tap.readLong();
  itemsLeft -= Math.abs(count);
  if (!(itemsLeft >= 0)) throw new Error('it claims more items than it has bytes');
  return Math.abs(count);
}

class BoundedArray extends ArrayType {
  _read(tap: Tap): unknown[] {
    const items = [];
    for (let left = readBlockCount(tap); left > 0; left = left - 1 || readBlockCount(tap)) {
      items.push(this.itemsType._read(tap));
    }
    return items;
  }
}

class BoundedMap extends MapType {
  _read(tap: Tap): object {
    const entries = [];
    for (let left = readBlockCount(tap); left > 0; left = left - 1 || readBlockCount(tap)) {
      entries.push([tap.readString(), this.valuesType._read(tap)]);
    }
    return Object.fromEntries(entries);
  }
}

class ExactLong extends LongType {
  _read(tap: Tap): number | bigint {
    const { pos } = tap;
    const number = tap.readLong();
    if (Math.abs(number) < 2 ** 51) return number;
    tap.pos = pos;
    return compactLong(tap.unpackLongBytes().readBigInt64LE());
  }
}

class PlainUnion extends WrappedUnionType {
  _read(tap: Tap): unknown {
    const branch = this.types[tap.readLong()];
    if (!branch) throw new Error('it names no branch of a union');
    return branch._read(tap);
  }
}

class Decimal extends avro.types.LogicalType {
  private readonly scale: number;

  constructor(schema: avro.Schema & { scale?: number }, options?: Options) {
    super(schema, options);
    this.scale = schema.scale ?? 0;
  }

  override _fromValue(bytes: Buffer): number {
    return unscale(bytes, this.scale);
  }
}

class Day extends avro.types.LogicalType {
  override _fromValue(days: number): string | undefined {
    return new Date(days * DAY_MS).toJSON()?.slice(0, 'yyyy-mm-dd'.length);
  }
}

function typeHook(schema: unknown, options: Options): unknown {
  if (Array.isArray(schema)) return new PlainUnion(schema, options);
  const type = isContainer(schema) ? schema.type : schema;
  if (type === 'long') return new ExactLong();
  if (type === 'array' && schema !== type) return new BoundedArray(schema, options);
  return type === 'map' && schema !== type ? new BoundedMap(schema, options) : undefined;
}

/** Defaults play no part in reading with the writer's schema, and some writers give ones that avsc would refuse. */
const parseSchema = (text: string) => JSON.parse(text, (name, part) => (name === 'default' ? undefined : part));

export function avroCodec({ text, references }: Schema, paths: FactPaths): Codec {
  const options = { registry: {}, typeHook, logicalTypes: { decimal: Decimal, date: Day } } as Options;
  for (const reference of references) avro.Type.forSchema(parseSchema(reference), options);
  const type = avro.Type.forSchema(parseSchema(text), options);
  const plain = type instanceof avro.types.RecordType ? new PlainAvro(type, paths) : undefined;
  return {
    format: 'avro',
    readPlain(data, start, end, cells) {
      itemsLeft = end - start + ITEMS_BEYOND_BYTES;
      return plain?.read(data, start, end, cells) ?? false;
    },
    decode(bytes, start, end) {
      itemsLeft = end - start + ITEMS_BEYOND_BYTES;
      const { value, offset } = type.decode(bytes, start);
      if (offset !== end) throw new Error('its length does not fit the schema');
      return value;
    },
  };
}
