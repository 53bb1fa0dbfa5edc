import avro from 'avsc';
import { ascii } from '../../base/ascii.ts';
import type { ByteWriter } from '../../base/byte-writer.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { type FactPaths, type FactPlace, factsInField, NO_FACT, setCells, setNumber } from './fact-cells.ts';
import { type Place, readVarint } from './varint.ts';

const { isAscii } = ascii;
const { TEXT } = cellKinds;

const DOUBLE_BYTES = 8;

/** How to read one field, or one branch of a field that is a union. */
interface Step {
  /** The commonest types are read in place. Any other is left to the library, which makes a value of it. */
  way: 'string' | 'double' | 'whole' | 'union' | 'library';
  type: avro.Type;
  inside: FactPlace[];
  /** For a field that is read in place. */
  fact: number;
  branches: Step[];
}

const WAYS: Record<string, Step['way']> = { string: 'string', double: 'double', int: 'whole', long: 'whole' };

function stepOf(type: avro.Type, inside: FactPlace[]): Step {
  const isUnion = type instanceof avro.types.WrappedUnionType;
  const isInPlace = inside.length <= 1 && !inside[0]?.rest.length;
  const way = isUnion ? 'union' : (isInPlace && WAYS[type.typeName]) || 'library';
  const branches = isUnion ? type.types.map((branch) => stepOf(branch, inside)) : [];
  return { way, type, inside, fact: inside[0]?.fact ?? NO_FACT, branches };
}

/** Avro's integers are zigzag varints. NaN as for `readVarint`. */
function readWhole(place: Place, bytes: Uint8Array): number {
  const varint = readVarint(place, bytes);
  const half = Math.floor(varint / 2);
  return half * 2 === varint ? half : -half - 1;
}

/**
 * Reads the records that most Avro topics consist of, without making objects of them. It gives up on a fact that is
 * not ASCII or not exact as a number, and on damage, which the library then decodes in full.
 */
export class PlainAvro implements Place {
  pos = 0;
  len = 0;
  private readonly steps: Step[];

  constructor({ fields }: avro.types.RecordType, paths: FactPaths) {
    this.steps = fields.map(({ name, type }) => stepOf(type, factsInField(paths, name)));
  }

  read(data: ByteWriter, start: number, end: number, cells: Cells): boolean {
    const { bytes, view } = data;
    this.pos = start;
    this.len = end;
    cells.clear();
    for (const field of this.steps) {
      const step = field.way === 'union' ? field.branches[readWhole(this, bytes)] : field;
      if (step === undefined) return false;
      const { way, fact } = step;
      if (way === 'string') {
        const length = readWhole(this, bytes);
        const from = this.pos;
        if (!(length >= 0 && from + length <= end)) return false;
        this.pos = from + (length | 0);
        if (fact === NO_FACT) continue;
        if (!isAscii(bytes, from, this.pos)) return false;
        cells.set(fact, TEXT, from, this.pos);
      } else if (way === 'double') {
        if (this.pos + DOUBLE_BYTES > end) return false;
        if (fact !== NO_FACT) setNumber(cells, data, fact, view.getFloat64(this.pos, true));
        this.pos += DOUBLE_BYTES;
      } else if (way === 'whole') {
        const whole = readWhole(this, bytes);
        if (Number.isNaN(whole)) return false;
        if (fact !== NO_FACT) setNumber(cells, data, fact, whole);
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
