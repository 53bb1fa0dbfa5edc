import protobuf from 'protobufjs';
import type { ByteWriter } from '../../base/bytes.ts';
import { ascii } from '../../base/bytes.ts';
import { tryOr } from '../../base/errors.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { roles } from '../rows.ts';
import { addBuiltIns } from './built-in-protos.ts';
import {
  type Codec,
  compactLong,
  type Decoding,
  DOUBLE_BYTES,
  decimalOf,
  decimalOfFloat,
  FLOAT_BYTES,
  NO_ROLE,
  type RolePaths,
  readVarint,
  rolesInField,
  type Schema,
  setCells,
  setNumber,
  VARIABLE_DECIMAL,
} from './codec.ts';

const { isAscii } = ascii;
const { TEXT } = cellKinds;

type Message = Record<string, unknown>;
type Convert = (value: never) => unknown;

const WELL_KNOWN = '.google.protobuf.';
const TIMESTAMP = '.google.protobuf.Timestamp';
const LONG_TYPE = /64$/;
/** Below this, the upper half of a 64-bit integer leaves it exact as a number. */
const SAFE_HIGH = 2 ** 20;

const isWellKnown = (type: protobuf.Type): boolean => type.fullName.startsWith(WELL_KNOWN);

function plainLong(long: protobuf.Long | number): number | bigint {
  if (typeof long === 'number') return long;
  const { low, high, unsigned } = long;
  const upper = unsigned ? high >>> 0 : high;
  if (Math.abs(upper) < SAFE_HIGH) return upper * 2 ** 32 + (low >>> 0);
  return compactLong((BigInt(upper) << 32n) + BigInt(low >>> 0));
}

const padded = (number: number, digits = 2) => String(number).padStart(digits, '0');

type Parts = Record<string, number>;

/** The messages that stand for one number or text, from their plain fields. */
const BASIC_SCALARS: Record<string, Convert> = {
  [TIMESTAMP]: ({ seconds, nanos }: Parts) => Number(seconds) * 1000 + Math.floor(nanos! / 1e6),
};
const SCALARS: Record<string, Convert> = {
  ...BASIC_SCALARS,
  '.google.type.Date': ({ year, month, day }: Parts) => `${padded(year!, 4)}-${padded(month!)}-${padded(day!)}`,
  '.google.type.TimeOfDay': ({ hours, minutes, seconds, nanos }: Parts) =>
    `${padded(hours!)}:${padded(minutes!)}:${padded(seconds!)}.${padded(Math.floor(nanos! / 1e6), 3)}`,
  '.google.type.Decimal': ({ value }: Message) => Number(value || 0),
  '.confluent.type.Decimal': decimalOf,
};

/** Turns decoded messages into plain values, in which a field that tracks its presence may be absent. */
class Converters {
  private readonly known = new Map<protobuf.Type, Convert>();
  readonly ofFloat: (float: number) => number;

  constructor(private readonly decoding: Decoding) {
    this.ofFloat = decoding === 'full' ? decimalOfFloat : (float) => float;
  }

  of(type: protobuf.Type): Convert {
    if (!this.known.has(type)) this.known.set(type, this.build(type));
    return this.known.get(type)!;
  }

  private build(type: protobuf.Type): Convert {
    const fields = type.fieldsArray.map((field) => ({
      name: field.name,
      mayBeAbsent: Boolean(field.hasPresence),
      convert: this.ofField(field),
    }));
    const toObject = (message: Message) => {
      const plain: Message = {};
      for (const { name, mayBeAbsent, convert } of fields) {
        const value = mayBeAbsent && !Object.hasOwn(message, name) ? null : message[name];
        plain[name] = value == null ? null : convert(value as never);
      }
      return plain;
    };
    const toScalar = this.scalarOf(type);
    if (toScalar) return (message: Message) => toScalar(toObject(message) as never);
    const isWrapper = isWellKnown(type) && fields.length === 1 && fields[0]!.name === 'value';
    return isWrapper ? (message: Message) => toObject(message).value ?? type.fieldsArray[0]!.typeDefault : toObject;
  }

  private scalarOf({ name, fullName }: protobuf.Type): Convert | undefined {
    if (this.decoding === 'basic') return BASIC_SCALARS[fullName];
    return name === VARIABLE_DECIMAL ? decimalOf : SCALARS[fullName];
  }

  ofField(field: protobuf.Field): Convert {
    const one = this.ofValue(field);
    if (field.repeated) return (values: never[]) => values.map(one);
    if (!field.map) return one;
    return (map: Record<string, never>) =>
      Object.fromEntries(Object.entries(map).map(([key, value]) => [key, one(value)]));
  }

  private ofValue({ resolvedType, type }: protobuf.Field): Convert {
    if (resolvedType instanceof protobuf.Type) return (message) => this.of(resolvedType)(message);
    if (resolvedType) return (number: number) => resolvedType.valuesById[number] ?? number;
    if (type === 'float') return this.ofFloat;
    return LONG_TYPE.test(type) ? plainLong : (value) => value;
  }
}

const LENGTH_DELIMITED = 2;
/** Fields with a higher number are rare, and would make the table of tags sparse. */
const MAX_FIELD_NUMBER = 1000;

/** What to do at one tag. */
interface TagStep {
  /** The commonest types are read in place. Any other is left to `decode`, which makes a value of it. */
  method: 'string' | 'double' | 'float' | 'varint' | 'library';
  /** For a field that is read in place. */
  role: number;
  /** A bit for each role whose path leads through the field. */
  roles: number;
  decode(reader: protobuf.Reader, data: ByteWriter, cells: Cells): void;
}

const METHODS: Record<string, TagStep['method']> = {
  string: 'string',
  double: 'double',
  float: 'float',
  int64: 'varint',
  uint64: 'varint',
};

/** Each has a bit of one word. */
const MAX_ROLES = 32;

/**
 * Reads the messages that most Protobuf topics consist of, without making objects of them: each role is there once,
 * and texts are ASCII. It gives up on any other, and on lists and maps, which the library then decodes in full.
 */
class PlainProtobuf {
  private readonly stepByTag: (TagStep | undefined)[] = [];
  private readonly allRoles: number;
  private readonly isSupported: boolean;

  constructor(
    type: protobuf.Type,
    private readonly paths: RolePaths,
    private readonly converters: Converters,
  ) {
    this.allRoles = paths.reduce((bits, path, role) => (path ? bits | (1 << role) : bits), 0);
    this.isSupported = !isWellKnown(type) && !type.fieldsArray.some((field) => field.required);
    for (const field of type.fieldsArray) this.plan(field);
  }

  read(reader: protobuf.Reader, data: ByteWriter, cells: Cells): boolean {
    if (!this.isSupported) return false;
    const { bytes, view } = data;
    const end = reader.len;
    let found = 0;
    while (reader.pos < end) {
      const step = this.stepByTag[reader.tag()];
      if (step === undefined || (found & step.roles) !== 0) return false;
      found |= step.roles;
      const { method, role } = step;
      if (method === 'string') {
        const length = reader.size();
        const start = reader.pos;
        reader.pos += length;
        if (reader.pos > end || !isAscii(bytes, start, reader.pos)) return false;
        if (role !== NO_ROLE) cells.set(role, TEXT, start, reader.pos);
      } else if (method === 'double') {
        if (reader.pos + DOUBLE_BYTES > end) return false;
        if (role !== NO_ROLE) setNumber(cells, data, role, view.getFloat64(reader.pos, true));
        reader.pos += DOUBLE_BYTES;
      } else if (method === 'varint') {
        const count = readVarint(reader, bytes);
        if (Number.isNaN(count)) return false;
        if (role !== NO_ROLE) setNumber(cells, data, role, count);
      } else if (method === 'float') {
        if (reader.pos + FLOAT_BYTES > end) return false;
        if (role !== NO_ROLE) setNumber(cells, data, role, this.converters.ofFloat(view.getFloat32(reader.pos, true)));
        reader.pos += FLOAT_BYTES;
      } else {
        step.decode(reader, data, cells);
      }
    }
    return found === this.allRoles;
  }

  private plan(field: protobuf.Field): void {
    const { resolvedType } = field;
    const inside = rolesInField(this.paths, field.name);
    // The value of these depends on more than their own bytes.
    const needsFullDecode = resolvedType instanceof protobuf.Enum || field.type === 'bytes' || field.partOf?.oneof[1];
    if (field.repeated || field.map || field.delimited || field.id > MAX_FIELD_NUMBER) return;
    if (inside.length > 0 && needsFullDecode) return;
    const isMessage = resolvedType instanceof protobuf.Type;
    if (!isMessage && (inside.length > 1 || inside[0]?.rest.length)) return;

    const scalar = (resolvedType ? 'int32' : field.type) as keyof typeof protobuf.types.basic;
    const convert = this.converters.ofField(field);
    this.stepByTag[(field.id << 3) | (isMessage ? LENGTH_DELIMITED : protobuf.types.basic[scalar])] = {
      method: METHODS[scalar] ?? 'library',
      role: inside[0]?.role ?? NO_ROLE,
      roles: inside.reduce((bits, { role }) => bits | (1 << role), 0),
      decode(reader, data, cells) {
        const decoded = isMessage ? resolvedType.decode(reader, reader.size()) : reader[scalar]();
        if (inside.length > 0) setCells(cells, data, inside, convert(decoded as never));
      },
    };
  }
}

const NO_MESSAGE = 'it names no message of its schema';

const messagesIn = (scope: protobuf.NamespaceBase) => scope.nestedArray.filter((one) => one instanceof protobuf.Type);

/** A record names its message by a list of indexes into the file's nested declarations; none means the first. */
function readMessageType(reader: protobuf.Reader, declared: protobuf.Type[]): protobuf.Type {
  const count = reader.sint32();
  let type = count === 0 ? declared[0] : undefined;
  for (let level = 0; level < count; level++) {
    type = (type ? messagesIn(type) : declared)[reader.sint32()];
    if (!type) break;
  }
  if (!type) throw new Error(NO_MESSAGE);
  return type;
}

/** Whether all messages that have a field at this path, and at least one, have a `Timestamp` there. */
function isTimestampAt(types: protobuf.Type[], [name, ...rest]: string[]): boolean {
  const fields = types.flatMap((type) => type.fieldsArray.filter((field) => field.name === name));
  const messages = fields.flatMap(({ resolvedType }) => (resolvedType instanceof protobuf.Type ? [resolvedType] : []));
  if (fields.length === 0 || messages.length < fields.length) return false;
  return rest.length > 0 ? isTimestampAt(messages, rest) : messages.every(({ fullName }) => fullName === TIMESTAMP);
}

export function protobufCodec(
  { text, references, messageIndexes }: Schema,
  paths: RolePaths,
  decoding: Decoding,
): Codec {
  const root = new protobuf.Root();
  const files = [text, ...references];
  const [main, ...others] = files.map((file, index) => {
    const parsed = protobuf.parse(file, root, { keepCase: true });
    // Other files may add messages to the same package, and indexes count only this file's.
    return { ...parsed, declared: index === 0 ? messagesIn(parsed.package ? root.define(parsed.package) : root) : [] };
  });
  addBuiltIns(
    root,
    [main!, ...others].flatMap((file) => file.imports ?? []),
  );
  root.resolveAll();

  // A header with no indexes means the first message. With wrong ones, its records are damaged and not the schema.
  const indexes = messageIndexes && protobuf.Reader.create(Buffer.concat([messageIndexes, Buffer.of(0)]));
  const named = indexes && tryOr(() => readMessageType(indexes, main!.declared), undefined);
  const converters = new Converters(decoding);
  const plainReaders = new Map<protobuf.Type, PlainProtobuf>();
  let reader = protobuf.Reader.create(Buffer.alloc(0));

  function open(bytes: Buffer, start: number, end: number): protobuf.Type {
    if (indexes && !named) throw new Error(NO_MESSAGE);
    if (reader.buf !== bytes) reader = protobuf.Reader.create(bytes);
    reader.pos = start;
    reader.len = end;
    return named ?? readMessageType(reader, main!.declared);
  }

  return {
    format: 'protobuf',
    timeType: isTimestampAt(main!.declared, paths[roles.TIME] ?? []) ? { unit: 'ms' } : undefined,
    decode(bytes, start, end) {
      const type = open(bytes, start, end);
      return converters.of(type)(type.decode(reader) as never);
    },
    readPlain(data, start, end, cells) {
      const type = open(data.bytes, start, end);
      let plain = plainReaders.get(type);
      if (!plain) {
        plain = new PlainProtobuf(type, paths, converters);
        plainReaders.set(type, plain);
      }
      return paths.length <= MAX_ROLES && plain.read(reader, data, cells);
    },
  };
}
