import protobuf from 'protobufjs';
import { ascii } from '../../base/ascii.ts';
import type { ByteWriter } from '../../base/byte-writer.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { type FactPaths, factsInField, NO_FACT, setCells, setNumber } from './fact-cells.ts';
import { type Converters, isWellKnown } from './protobuf-values.ts';
import { readVarint } from './varint.ts';

const { isAscii } = ascii;
const { TEXT } = cellKinds;

const LENGTH_DELIMITED = 2;
const DOUBLE_BYTES = 8;
/** Fields with a higher number are rare, and would make the table of tags sparse. */
const MAX_FIELD_NUMBER = 1000;

/** What to do at one tag. */
interface Step {
  /** The commonest types are read in place. Any other is left to `decode`, which makes a value of it. */
  way: 'string' | 'double' | 'count' | 'library';
  /** For a field that is read in place. */
  fact: number;
  /** A bit for each fact that lies in the field. */
  facts: number;
  decode(reader: protobuf.Reader, data: ByteWriter, cells: Cells): void;
}

const WAYS: Record<string, Step['way']> = { string: 'string', double: 'double', int64: 'count', uint64: 'count' };

/**
 * Reads the messages that most Protobuf topics consist of, without making objects of them: each fact is there once,
 * and texts are ASCII. It gives up on any other, and on lists and maps, which the library then decodes in full.
 */
export class PlainProtobuf {
  private readonly stepByTag: (Step | undefined)[] = [];
  private readonly allFacts: number;
  private readonly suits: boolean;

  constructor(
    type: protobuf.Type,
    private readonly paths: FactPaths,
    private readonly converters: Converters,
  ) {
    this.allFacts = paths.reduce((bits, path, fact) => (path ? bits | (1 << fact) : bits), 0);
    this.suits = !isWellKnown(type) && !type.fieldsArray.some((field) => field.required);
    for (const field of type.fieldsArray) this.plan(field);
  }

  read(reader: protobuf.Reader, data: ByteWriter, cells: Cells): boolean {
    if (!this.suits) return false;
    const { bytes, view } = data;
    const end = reader.len;
    let found = 0;
    while (reader.pos < end) {
      const step = this.stepByTag[reader.tag()];
      if (step === undefined || (found & step.facts) !== 0) return false;
      found |= step.facts;
      const { way, fact } = step;
      if (way === 'string') {
        const length = reader.size();
        const start = reader.pos;
        reader.pos += length;
        if (reader.pos > end || !isAscii(bytes, start, reader.pos)) return false;
        if (fact !== NO_FACT) cells.set(fact, TEXT, start, reader.pos);
      } else if (way === 'double') {
        if (reader.pos + DOUBLE_BYTES > end) return false;
        if (fact !== NO_FACT) setNumber(cells, data, fact, view.getFloat64(reader.pos, true));
        reader.pos += DOUBLE_BYTES;
      } else if (way === 'count') {
        const count = readVarint(reader, bytes);
        if (Number.isNaN(count)) return false;
        if (fact !== NO_FACT) setNumber(cells, data, fact, count);
      } else {
        step.decode(reader, data, cells);
      }
    }
    return found === this.allFacts;
  }

  private plan(field: protobuf.Field): void {
    const { resolvedType } = field;
    const inside = factsInField(this.paths, field.name);
    // What these hold depends on more than their own bytes.
    const isUnsure = resolvedType instanceof protobuf.Enum || field.type === 'bytes' || field.partOf?.oneof[1];
    if (field.repeated || field.map || field.delimited || field.id > MAX_FIELD_NUMBER) return;
    if (inside.length > 0 && isUnsure) return;
    const isMessage = resolvedType instanceof protobuf.Type;
    if (!isMessage && (inside.length > 1 || inside[0]?.rest.length)) return;

    const scalar = (resolvedType ? 'int32' : field.type) as keyof typeof protobuf.types.basic;
    const convert = this.converters.ofField(field);
    this.stepByTag[(field.id << 3) | (isMessage ? LENGTH_DELIMITED : protobuf.types.basic[scalar])] = {
      way: WAYS[scalar] ?? 'library',
      fact: inside[0]?.fact ?? NO_FACT,
      facts: inside.reduce((bits, { fact }) => bits | (1 << fact), 0),
      decode(reader, data, cells) {
        const decoded = isMessage ? resolvedType.decode(reader, reader.size()) : reader[scalar]();
        if (inside.length > 0) setCells(cells, data, inside, convert(decoded as never));
      },
    };
  }
}
