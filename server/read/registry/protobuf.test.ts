import fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { expectAllAlike, readsAlike, word } from './plain.rig.ts';
import { protobufCodec } from './protobuf.ts';

const FIRST_MESSAGE = Buffer.of(0);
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
  .map(([first, more]) => Buffer.concat([FIRST_MESSAGE, ...[first, ...more].map(encoded)]));
const names = [...Object.keys({ ...usual, ...rare }), 'place.site', 'place.height', 'id.length', 'tags.0', 'absent'];
const codecOf = (paths, decoding = 'full') =>
  protobufCodec({ type: 'PROTOBUF', text, references: [] }, paths, decoding);

test('a usual message is read without the library', () => {
  const message = encoded({ id: 'a', ms: 1_700_000_000_000_000, value: 35.5, note: 'ok' });
  expect(readsAlike(codecOf, [['value'], ['id'], ['ms']], Buffer.concat([FIRST_MESSAGE, message]))).toBe(true);
});

test.for(['full', 'basic'])('whatever it takes, it reads as the library does: %s', (decoding) =>
  expectAllAlike((paths) => codecOf(paths, decoding), names, whole),
);
