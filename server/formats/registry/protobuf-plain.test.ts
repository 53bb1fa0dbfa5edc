import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../core/byte-writer.ts';
import { Cells, cellKinds } from '../cells.ts';
import { pick } from '../pick.ts';
import { SEEDED } from '../reading.rig.ts';
import { setCell } from './fact-cells.ts';
import { protobufCodec } from './protobuf.ts';

const text = `syntax = "proto3"; import "google/protobuf/timestamp.proto";
  message Reading {
    string id = 1; int64 ms = 2; double value = 3; float level = 4; sint32 step = 5; google.protobuf.Timestamp at = 6;
    Place place = 7; repeated int32 tags = 8; optional double spare = 9; oneof either { double one = 10; string other = 11; }
    Kind kind = 12; bool isOn = 13; uint64 count = 14; string note = 15;
    message Place { string site = 1; double height = 2; }
    enum Kind { A = 0; B = 1; }
  }`;
const root = protobuf.Root.fromJSON(protobuf.common.get('google/protobuf/timestamp.proto'));
const Reading = protobuf.parse(text, root).root.lookupType('Reading');

const long = fc.oneof(fc.maxSafeNat(), fc.nat(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)).map(String);
const word = fc.oneof({ arbitrary: fc.string(), weight: 9 }, fc.string({ unit: 'grapheme' }));
const usual = { id: word, ms: fc.maxSafeNat(), value: fc.double(), level: fc.float(), step: fc.integer(), note: word };
const nested = {
  at: fc.record({ seconds: fc.nat(), nanos: fc.nat(999_999_999) }),
  place: fc.record({ site: word, height: fc.double() }, { requiredKeys: [] }),
  spare: fc.double(),
  kind: fc.nat(3),
  isOn: fc.boolean(),
};
const rare = { ...nested, ms: long, count: long, tags: fc.array(fc.nat()), one: fc.double(), other: word };
const encoded = (fields) => Buffer.from(Reading.encode(Reading.fromObject(fields)).finish());

/** Two encodings end to end are one message, in which later fields replace or join earlier ones. */
const oneMore = fc.oneof(...Object.entries(rare).map(([name, value]) => fc.record({ [name]: value })));
const whole = fc
  .tuple(fc.record({ ...usual, ...nested }), fc.array(oneMore, { maxLength: 2 }))
  .map(([first, more]) => Buffer.concat([first, ...more].map(encoded)));
const damaged = fc.tuple(whole, fc.nat(), fc.nat(255), fc.boolean()).map(([bytes, place, byte, isCut]) => {
  const at = place % bytes.length;
  return isCut ? bytes.subarray(0, at) : Buffer.from(bytes.with(at, byte));
});
const names = [...Object.keys({ ...usual, ...rare }), 'place.site', 'place.height', 'id.length', 'tags.0', 'absent'];
const path = fc.constantFrom(...names).map((name) => name.split('.'));

function compare(paths, message) {
  const codec = protobufCodec({ type: 'PROTOBUF', text, references: [] }, paths);
  const data = new ByteWriter();
  data.writeBytes(Buffer.concat([Buffer.of(0), message]));
  const end = data.size;
  const factsBy = (fill) => {
    const cells = new Cells(paths.length);
    try {
      if (fill(cells) === false) return undefined;
    } catch (error) {
      return error.message;
    }
    return paths.map((_, fact) => {
      const kind = cells.kind[fact];
      if (kind === cellKinds.NOTHING) return null;
      return [kind, kind === cellKinds.DECODED ? cells.decoded : cells.text(fact, data.bytes)];
    });
  };
  const plain = factsBy((cells) => codec.readPlain(data, 0, end, cells));
  const full = factsBy((cells) => {
    const record = codec.decode(data.bytes, 0, end);
    for (const [fact, names] of paths.entries()) setCell(cells, data, fact, pick(record, names));
  });
  if (plain !== undefined) expect(plain).toEqual(full);
  return Array.isArray(plain);
}

test('a usual message is read without the library', () => {
  const message = encoded({ id: 'a', ms: 1_700_000_000_000_000, value: 35.5, note: 'ok' });
  expect(compare([['value'], ['id'], ['ms']], message)).toBe(true);
});

test('whatever it takes, it reads as the library does', () => {
  let taken = 0;
  const holds = (paths, message) => {
    if (compare(paths, message)) taken++;
  };
  fc.assert(fc.property(fc.array(path, { minLength: 1, maxLength: 3 }), fc.oneof(whole, damaged), holds), {
    ...SEEDED,
    numRuns: 1500,
  });
  expect(taken).toBeGreaterThan(100);
});
