import type { Format } from '../../../shared/read.ts';
import type { ByteWriter } from '../../base/byte-writer.ts';
import type { Cells } from '../cells.ts';

/** Decodes what follows the registry's prefix into plain values, and throws if it is damaged. */
export interface Codec {
  format: Format;
  decode(bytes: Buffer, start: number, end: number): unknown;
  /** Fills the cells of the facts without decoding the rest. False leaves the record to `decode`. */
  readPlain?(data: ByteWriter, start: number, end: number, cells: Cells): boolean;
}

/** A schema's text, and those that it refers to, each after the ones that it needs. */
export interface Schema {
  type: 'AVRO' | 'PROTOBUF' | 'JSON';
  text: string;
  references: string[];
}

/** A 64-bit integer as a number, unless that would lose digits. */
export const compactLong = (long: bigint): number | bigint =>
  Number.isSafeInteger(Number(long)) ? Number(long) : long;
