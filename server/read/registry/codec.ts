// The contract of a schema's codec, and what the Avro and Protobuf codecs share.

import type { Format } from '../../../shared/read.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { ByteWriter } from '../../base/bytes.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { pick } from '../fields.ts';
import { unscale } from '../numbers.ts';
import { roles } from '../rows.ts';

const { NOTHING, NUMBER, OTHER, TEXT } = cellKinds;
const { FIRST_FIELD, VALUE } = roles;

/** Decodes what follows the registry's prefix into plain values, and throws if it is damaged. */
export interface Codec {
  format: Format;
  decode(bytes: Buffer, start: number, end: number): unknown;
  /** Fills the cells of the value, key and time without decoding the rest. False leaves the record to `decode`. */
  readPlain?(data: ByteWriter, start: number, end: number, cells: Cells): boolean;
  /** What the schema says of the time's field. */
  timeType?: TimeType;
}

export interface TimeType {
  unit: 'ms' | 'us' | 'ns';
  /** It counts what a wall clock shows, in no zone. */
  isWall?: true;
}

/** A schema's text, and those that it refers to, each after the ones that it needs. */
export interface Schema {
  type: 'AVRO' | 'PROTOBUF' | 'JSON';
  text: string;
  references: string[];
  /** The first reference that the registry does not have. */
  missing?: string;
  /** Which message of a Protobuf file the records are, where they do not begin by saying so. */
  messageIndexes?: Buffer;
}

/** `basic` leaves floats widened, and leaves as they are the records and local timestamps that `full` makes one value of. */
export type Decoding = NonNullable<ReadSettings['decoding']>;

/** A 64-bit integer as a number, unless that would lose digits. */
export const compactLong = (long: bigint): number | bigint =>
  Number.isSafeInteger(Number(long)) ? Number(long) : long;

/** The path of each role's field, in the order of `roleFields`. */
export type RolePaths = (string[] | undefined)[];

export const NO_ROLE = -1;
export const DOUBLE_BYTES = 8;
export const FLOAT_BYTES = 4;

/** All that a double holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
const FLOAT_DIGITS = { fewest: 6, most: 9 };

/** The shortest decimal that is stored as this 32-bit float. Widened as it is, 30.1 would lie above 30.1. */
export function decimalOfFloat(float: number): number {
  if (float === 0 || !Number.isFinite(float)) return float;
  const wholeDigits = Math.floor(Math.log10(Math.abs(float))) + 1;
  for (let digits = FLOAT_DIGITS.fewest; digits <= FLOAT_DIGITS.most; digits++) {
    const scale = digits >= wholeDigits ? POWERS_OF_TEN[digits - wholeDigits] : undefined;
    const decimal = scale === undefined ? Number(float.toPrecision(digits)) : Math.round(float * scale) / scale;
    if (Math.fround(decimal) === float) return decimal;
  }
  return float;
}

/** Debezium's record for a decimal whose places differ from row to row. It has a `scale` and an unscaled `value`. */
export const VARIABLE_DECIMAL = 'VariableScaleDecimal';

export const decimalOf = ({ value, scale }: { value: Uint8Array; scale: number }): number =>
  unscale(Buffer.from(value), scale);

/** A role, and the path to its field from some value. */
export interface RolePlace {
  role: number;
  rest: string[];
}

export const rolesInRecord = (paths: RolePaths): RolePlace[] =>
  paths.flatMap((path, role) => (path ? { role, rest: path } : []));

export const rolesInField = (paths: RolePaths, name: string): RolePlace[] =>
  paths.flatMap((path, role) => (path?.[0] === name ? { role, rest: path.slice(1) } : []));

export function setNumber(cells: Cells, data: ByteWriter, role: number, number: number): void {
  if (role === VALUE || role >= FIRST_FIELD) cells.hold(role, number);
  else cells.writeNumber(role, data, number);
}

/** Fills the cells of the roles whose fields lie in a decoded value. May append to `data`. */
export function setCells(cells: Cells, data: ByteWriter, places: RolePlace[], value: unknown): void {
  for (const { role, rest } of places) setCell(cells, data, role, pick(value, rest));
}

function setCell(cells: Cells, data: ByteWriter, role: number, value: unknown): void {
  if (value === undefined || value === null) cells.kind[role] = NOTHING;
  else if (typeof value === 'string') cells.write(role, TEXT, data, value);
  else if (typeof value === 'number') setNumber(cells, data, role, value);
  else if (typeof value === 'bigint') cells.write(role, NUMBER, data, String(value));
  else if (value instanceof Uint8Array) cells.write(role, OTHER, data, `0x${Buffer.from(value).toString('hex')}`);
  else cells.write(role, OTHER, data, typeof value === 'boolean' ? String(value) : '(nested)');
}

const CONTINUES = 0x80;

/** A position in some bytes, and where they end. The names are those of protobufjs's reader. */
export interface Cursor {
  pos: number;
  len: number;
}

/** An unsigned varint as a number, or NaN if it is cut off or would lose digits. */
export function readVarint(cursor: Cursor, bytes: Uint8Array): number {
  let at = cursor.pos;
  let count = 0;
  for (let worth = 1; at < cursor.len && worth < Number.MAX_SAFE_INTEGER; worth *= CONTINUES) {
    const byte = bytes[at++]!;
    count += (byte & ~CONTINUES) * worth;
    if (byte >= CONTINUES) continue;
    cursor.pos = at;
    return count <= Number.MAX_SAFE_INTEGER ? count : Number.NaN;
  }
  return Number.NaN;
}

/** A signed varint, as Avro and Kafka write them. NaN as for `readVarint`. */
export function readZigzag(cursor: Cursor, bytes: Uint8Array): number {
  const varint = readVarint(cursor, bytes);
  const half = Math.floor(varint / 2);
  return half * 2 === varint ? half : -half - 1;
}
