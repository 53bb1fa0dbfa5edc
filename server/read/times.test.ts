import fc from 'fast-check';
import { DateTime, FixedOffsetZone } from 'luxon';
import { expect, test } from 'vitest';
import { batchOf, SEEDED } from './reading.rig.ts';
import { TimeReader } from './times.ts';

const readBy = (reader, text) => reader.read(batchOf([text, '00']).data, 0, Buffer.byteLength(text));
const isoOf = (text, settings = {}) => new Date(readBy(new TimeReader(settings), text)).toJSON();
const moments = fc.integer({ min: Date.UTC(1975, 0) / 1000, max: Date.UTC(2037, 0) / 1000 });

test.each([
  '1700000000',
  '1700000000.000',
  '1,700,000,000',
  '1700000000000',
  '1.7e12',
  '1700000000000000',
  '1700000000000000000',
  '2023-11-14T22:13:20Z',
  '2023-11-14 22:13:20.000000123',
  '2023-11-14 22:13:20,000',
  '2023-11-14 22:13:20 UTC',
  '2023-11-14 23:13:20+01',
  '2023-11-14 23:13:20 +0100',
  '2023-11-14T23:13:20+01:00[Europe/Berlin]',
  '20231114T221320Z',
  '20231114221320',
  '2023/11/14 22:13:20',
  '14.11.2023 22:13:20',
  '14/11/23 22.13.20',
  '11/14/2023 10:13:20 PM',
  '14-Nov-2023 22:13:20',
  '14/Nov/2023:22:13:20 +0000',
  'November 14th, 2023 at 10:13:20 p.m.',
  'Tue, 14 Nov 2023 22:13:20 GMT',
  'Tue Nov 14 22:13:20 2023',
  'Tue Nov 14 2023 17:13:20 GMT-0500 (Eastern Standard Time)',
  '2023年11月14日 22:13:20',
])('%s', (text) => {
  expect(isoOf(text)).toBe('2023-11-14T22:13:20.000Z');
});

test.each([
  '',
  'soon',
  '2023-02-29',
  '2023-13-01',
  '2023-11-14T25:00:00',
  '03/04/2024',
  '22:13:20',
  '1e300',
  '2023-11-14 22:13:20 EST',
])('%j is no time', (text) => expect(isoOf(text)).toBeNull());

test('settings decide what the text cannot', () => {
  expect(isoOf('03/04/2024', { dateOrder: 'dmy' })).toBe('2024-04-03T00:00:00.000Z');
  expect(isoOf('1500', { timeUnit: 'ms' })).toBe('1970-01-01T00:00:01.500Z');
  expect(isoOf('45352.5', { timeUnit: 'excel', zone: 'Europe/Berlin' })).toBe('2024-03-01T11:00:00.000Z');
  expect(isoOf('1700000000', { zone: 'Asia/Tokyo' })).toBe('2023-11-14T22:13:20.000Z');
});

test('every unit of epoch time gives the same millisecond', () => {
  const reader = new TimeReader({});
  const same = (seconds, millis) => {
    const part = String(millis).padStart(3, '0');
    const texts = [`${seconds}.${part}`, `${seconds}${part}`, `${seconds}${part}000`, `${seconds}${part}000000`];
    return texts.every((text) => readBy(reader, text) === seconds * 1000 + millis);
  };
  fc.assert(fc.property(moments, fc.nat(999), same), SEEDED);
});

test('ISO times with any offset agree with luxon', () => {
  const reader = new TimeReader({ zone: 'Asia/Tokyo' });
  const agree = (seconds, millis, offset) => {
    const time = DateTime.fromMillis(seconds * 1000 + millis, { zone: FixedOffsetZone.instance(offset) });
    return readBy(reader, time.toISO()) === time.toMillis();
  };
  fc.assert(fc.property(moments, fc.nat(999), fc.integer({ min: -720, max: 840 }), agree), SEEDED);
});

test.each(['Europe/Berlin', 'America/Sao_Paulo', 'Australia/Lord_Howe'])(
  'wall clocks in %s agree with luxon',
  (zone) => {
    const reader = new TimeReader({ zone });
    // Every hour of the Saturday nights of a year, which is when clocks change.
    for (let step = 0; step < 52 * 6; step++) {
      const text = new Date(Date.UTC(2017, 0, 7 * Math.floor(step / 6), 22 + (step % 6))).toJSON().slice(0, 19);
      const possible = DateTime.fromISO(text, { zone }).getPossibleOffsets();
      expect(readBy(reader, text), text).toBe(Math.min(...possible));
    }
  },
);
