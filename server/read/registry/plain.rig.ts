import fc from 'fast-check';
import { expect } from 'vitest';
import { ByteWriter } from '../../base/bytes.ts';
import { Cells, cellKinds } from '../cells.ts';
import { SEEDED } from '../reading.rig.ts';
import { rolesInRecord, setCells } from './codec.ts';

export const word = fc.oneof({ arbitrary: fc.string(), weight: 9 }, fc.string({ unit: 'grapheme' }));

/** Checks that a message which is read in place gives what the library gives. Tells whether it was. */
export function readsAlike(codecOf, paths, message) {
  const codec = codecOf(paths);
  const data = new ByteWriter();
  data.writeBytes(message);
  const end = data.size;
  const cellsBy = (fill) => {
    const cells = new Cells(paths.length);
    try {
      if (fill(cells) === false) return undefined;
    } catch (error) {
      return error.message;
    }
    return paths.map((_, role) => {
      const kind = cells.kind[role];
      if (kind === cellKinds.NOTHING) return null;
      return [kind, kind === cellKinds.DECODED ? cells.decoded : cells.text(role, data.bytes)];
    });
  };
  const plain = cellsBy((cells) => codec.readPlain(data, 0, end, cells));
  const full = cellsBy((cells) => setCells(cells, data, rolesInRecord(paths), codec.decode(data.bytes, 0, end)));
  if (plain !== undefined) expect(plain).toEqual(full);
  return Array.isArray(plain);
}

/** Tries any of the names as roles, in whole messages and in damaged ones. */
export function expectAllAlike(codecOf, names, whole) {
  const damaged = fc.tuple(whole, fc.nat(), fc.nat(255), fc.boolean()).map(([bytes, place, byte, isCut]) => {
    const at = place % bytes.length;
    return isCut ? bytes.subarray(0, at) : Buffer.from(bytes.with(at, byte));
  });
  const path = fc.constantFrom(...names).map((name) => name.split('.'));
  let taken = 0;
  const holds = (paths, message) => {
    if (readsAlike(codecOf, paths, message)) taken++;
  };
  fc.assert(fc.property(fc.array(path, { minLength: 1, maxLength: 3 }), fc.oneof(whole, damaged), holds), SEEDED);
  expect(taken).toBeGreaterThan(40);
}
