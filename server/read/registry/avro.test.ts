import avro from 'avsc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { avroCodec } from './avro.ts';
import { expectAllAlike, readsAlike, word } from './plain.rig.ts';

const long = fc.oneof(fc.integer(), fc.integer({ min: -(2 ** 52) + 2, max: 2 ** 52 - 2 }));
const place = { type: 'record', name: 'Place', fields: [{ name: 'site', type: 'string' }] };
const FIELDS = {
  id: ['string', word],
  at: [{ type: 'long', logicalType: 'timestamp-micros' }, long],
  value: ['double', fc.double()],
  step: ['int', fc.integer()],
  level: ['float', fc.float()],
  spare: [['null', 'double', 'string'], fc.oneof(fc.constant(null), fc.double(), word)],
  place: [['null', place], fc.option(fc.record({ site: word }))],
  day: [{ type: 'int', logicalType: 'date' }, fc.nat(30_000)],
  tags: [{ type: 'array', items: 'long' }, fc.array(fc.nat(), { maxLength: 3 })],
};
const entries = Object.entries(FIELDS);
const schema = { type: 'record', name: 'Reading', fields: entries.map(([name, [type]]) => ({ name, type })) };
const Reading = avro.Type.forSchema(schema);

const whole = fc
  .record(Object.fromEntries(entries.map(([name, [, values]]) => [name, values])))
  .map((reading) => Reading.toBuffer(reading));
const names = [...Object.keys(FIELDS), 'place.site', 'id.length', 'tags.0', 'absent'];
const codecOf = (paths, decoding = 'full') =>
  avroCodec({ type: 'AVRO', text: JSON.stringify(schema), references: [] }, paths, decoding);

test('a usual record is read in place', () => {
  const reading = { id: 'a', at: 1.7e15, value: 35.5, step: -3, level: 1, spare: 2, place: null, day: 1, tags: [1] };
  expect(readsAlike(codecOf, [['spare'], ['id'], ['at']], Reading.toBuffer(reading))).toBe(true);
});

test.for(['full', 'basic'])('whatever it takes, it reads as the library does: %s', (decoding) =>
  expectAllAlike((paths) => codecOf(paths, decoding), names, whole),
);
