import avro from 'avsc';
import { DAY_MS } from '../../../shared/time-units.ts';
import { ascii, type ByteWriter } from '../../base/bytes.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { isContainer } from '../fields.ts';
import { unscale } from '../numbers.ts';
import { roles } from '../rows.ts';
import {
  type Codec,
  type Cursor,
  compactLong,
  type Decoding,
  DOUBLE_BYTES,
  decimalOf,
  decimalOfFloat,
  FLOAT_BYTES,
  NO_ROLE,
  type RolePaths,
  type RolePlace,
  readZigzag,
  rolesInField,
  type Schema,
  setCells,
  setNumber,
  type TimeType,
  VARIABLE_DECIMAL,
} from './codec.ts';

const { isAscii } = ascii;
const { TEXT } = cellKinds;

/** How to read one field, or one branch of a field that is a union. */
interface FieldStep {
  /** The commonest types are read in place. Any other is left to the library, which makes a value of it. */
  method: 'string' | 'double' | 'float' | 'decimalFloat' | 'integer' | 'union' | 'library';
  type: avro.Type;
  inside: RolePlace[];
  /** For a field that is read in place. */
  role: number;
  branches: FieldStep[];
}

const METHODS: Record<string, FieldStep['method']> = {
  string: 'string',
  double: 'double',
  float: 'float',
  int: 'integer',
  long: 'integer',
};

function stepOf(type: avro.Type, inside: RolePlace[]): FieldStep {
  const isUnion = type instanceof avro.types.WrappedUnionType;
  const isInPlace = inside.length <= 1 && !inside[0]?.rest.length;
  const inPlace = type instanceof DecimalFloat ? 'decimalFloat' : METHODS[type.typeName];
  const method = isUnion ? 'union' : (isInPlace && inPlace) || 'library';
  const branches = isUnion ? type.types.map((branch) => stepOf(branch, inside)) : [];
  return { method, type, inside, role: inside[0]?.role ?? NO_ROLE, branches };
}

/**
 * Reads the records that most Avro topics consist of, without making objects of them. It gives up on a field that is
 * not ASCII or not exact as a number, and on damage, which the library then decodes in full.
 */
class PlainAvro implements Cursor {
  pos = 0;
  len = 0;
  private readonly steps: FieldStep[];

  constructor({ fields }: avro.types.RecordType, paths: RolePaths) {
    this.steps = fields.map(({ name, type }) => stepOf(type, rolesInField(paths, name)));
  }

  read(data: ByteWriter, start: number, end: number, cells: Cells): boolean {
    const { bytes, view } = data;
    this.pos = start;
    this.len = end;
    cells.clear();
    for (const field of this.steps) {
      const step = field.method === 'union' ? field.branches[readZigzag(this, bytes)] : field;
      if (step === undefined) return false;
      const { method, role } = step;
      if (method === 'string') {
        const length = readZigzag(this, bytes);
        const from = this.pos;
        if (!(length >= 0 && from + length <= end)) return false;
        this.pos = from + (length | 0);
        if (role === NO_ROLE) continue;
        if (!isAscii(bytes, from, this.pos)) return false;
        cells.set(role, TEXT, from, this.pos);
      } else if (method === 'double') {
        if (this.pos + DOUBLE_BYTES > end) return false;
        if (role !== NO_ROLE) setNumber(cells, data, role, view.getFloat64(this.pos, true));
        this.pos += DOUBLE_BYTES;
      } else if (method === 'integer') {
        const integer = readZigzag(this, bytes);
        if (Number.isNaN(integer)) return false;
        if (role !== NO_ROLE) setNumber(cells, data, role, integer);
      } else if (method === 'float' || method === 'decimalFloat') {
        if (this.pos + FLOAT_BYTES > end) return false;
        const float = view.getFloat32(this.pos, true);
        if (role !== NO_ROLE) setNumber(cells, data, role, method === 'float' ? float : decimalOfFloat(float));
        this.pos += FLOAT_BYTES;
      } else {
        const { value, offset } = step.type.decode(bytes, this.pos);
        if (!(offset >= this.pos && offset <= end)) return false;
        this.pos = offset;
        setCells(cells, data, step.inside, value);
      }
    }
    return this.pos === end;
  }
}

// avsc trusts the counts in a record, refuses long integers and wraps unions. The types below change that by
// overriding `_read`, which it does not declare, so its version is pinned.

interface Tap {
  pos: number;
  readFloat(): number;
  readLong(): number;
  readString(): string;
  unpackLongBytes(): Buffer;
}

interface Readable {
  _read(tap: Tap): unknown;
}

type Options = Partial<avro.ForSchemaOptions>;
type Base<Parts> = new (schema?: unknown, options?: Options) => Parts;

const { ArrayType, FloatType, LongType, MapType, WrappedUnionType } = avro.types as unknown as {
  ArrayType: Base<{ itemsType: Readable }>;
  FloatType: Base<object>;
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

class DecimalFloat extends FloatType {
  _read(tap: Tap): number {
    return decimalOfFloat(tap.readFloat());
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

class VariableDecimal extends avro.types.LogicalType {
  override _fromValue(record: Parameters<typeof decimalOf>[0]): number {
    return decimalOf(record);
  }
}

class Day extends avro.types.LogicalType {
  override _fromValue(days: number): string | undefined {
    return new Date(days * DAY_MS).toJSON()?.slice(0, 'yyyy-mm-dd'.length);
  }
}

/** Avro's and Debezium's types for a time that is a count. */
const TIME_TYPES = new Map<unknown, TimeType>([
  ['timestamp-millis', { unit: 'ms' }],
  ['timestamp-micros', { unit: 'us' }],
  ['timestamp-nanos', { unit: 'ns' }],
  ['local-timestamp-millis', { unit: 'ms', isWall: true }],
  ['local-timestamp-micros', { unit: 'us', isWall: true }],
  ['local-timestamp-nanos', { unit: 'ns', isWall: true }],
  ['io.debezium.time.Timestamp', { unit: 'ms', isWall: true }],
  ['io.debezium.time.MicroTimestamp', { unit: 'us', isWall: true }],
  ['io.debezium.time.NanoTimestamp', { unit: 'ns', isWall: true }],
]);
/** Beside the types, since avsc freezes them. */
const timeTypes = new WeakMap<object, TimeType | undefined>();

function timeTypeAt(type: avro.Type | undefined, path: string[]): TimeType | undefined {
  if (type instanceof avro.types.WrappedUnionType)
    return type.types.map((branch) => timeTypeAt(branch, path)).find(Boolean);
  if (path.length === 0) return type && timeTypes.get(type);
  return type instanceof avro.types.RecordType ? timeTypeAt(type.field(path[0]!)?.type, path.slice(1)) : undefined;
}

function typeHook(schema: unknown, options: Options): unknown {
  if (Array.isArray(schema)) return new PlainUnion(schema, options);
  const { type, logicalType, 'connect.name': connectName } = isContainer(schema) ? schema : ({ type: schema } as Node);
  if (type === 'long') {
    const long = new ExactLong();
    timeTypes.set(long, TIME_TYPES.get(logicalType ?? connectName));
    return long;
  }
  if (type === 'array' && schema !== type) return new BoundedArray(schema, options);
  return type === 'map' && schema !== type ? new BoundedMap(schema, options) : undefined;
}

type Node = Record<string, unknown>;

const isFloat = (schema: unknown) => (isContainer(schema) ? schema.type : schema) === 'float';

const LOGICAL_TYPES = { decimal: Decimal, date: Day };
const TYPES = {
  basic: { typeHook, logicalTypes: LOGICAL_TYPES },
  full: {
    typeHook: (schema: unknown, options: Options) => (isFloat(schema) ? new DecimalFloat() : typeHook(schema, options)),
    logicalTypes: { ...LOGICAL_TYPES, [VARIABLE_DECIMAL]: VariableDecimal },
  },
};

/** Java lets a namespace be any text, and Kafka Connect makes them from topics' names. avsc takes only identifiers. */
const asIdentifiers = (name: unknown) =>
  typeof name === 'string' ? name.replace(/[^\w.]|(?<=^|\.)\d/g, (sign) => `_${sign.charCodeAt(0)}_`) : name;

/** The same schema as avsc accepts it. Defaults and aliases play no part in reading with the writer's schema. */
function forAvsc(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(forAvsc);
  if (!isContainer(schema)) return asIdentifiers(schema);
  const { default: _default, aliases: _aliases, fields, ...rest } = schema;
  for (const part of ['name', 'namespace', 'type', 'items', 'values']) rest[part] = forAvsc(rest[part]);
  if (!Array.isArray(fields)) return rest;
  const isDecimal = String(rest.name).split('.').at(-1) === VARIABLE_DECIMAL;
  return {
    ...rest,
    logicalType: isDecimal ? VARIABLE_DECIMAL : undefined,
    fields: fields.map(({ name, type }) => ({ name, type: forAvsc(type) })),
  };
}

export function avroCodec({ text, references }: Schema, paths: RolePaths, decoding: Decoding): Codec {
  const options = { registry: {}, ...TYPES[decoding] } as Options;
  const compile = (each: string) => avro.Type.forSchema(forAvsc(JSON.parse(each)) as avro.Schema, options);
  references.forEach(compile);
  const type = compile(text);
  const timePath = paths[roles.TIME];
  const plain = type instanceof avro.types.RecordType ? new PlainAvro(type, paths) : undefined;
  return {
    format: 'avro',
    timeType: timePath && timeTypeAt(type, timePath),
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
