import { expect, test } from 'vitest';
import { KeyTable } from '../model/key-table.ts';
import { watching } from '../window/windows.rig.ts';
import { readIncidents } from './incidents.ts';

const read = (contents, settings = {}, series = undefined) =>
  readIncidents(Buffer.from(contents), {
    plan: watching({ file: '/data/my_boiler_room.csv' }),
    read: { time: 'ts', key: 'unit', ...settings },
    series,
    async sampleKeys() {
      const keys = new KeyTable();
      for (const key of ['Seattle', 'New York', '42']) keys.idOfText(key);
      return keys;
    },
  });

const SPAN = { from: Date.UTC(2024, 2, 14, 8, 30), to: Date.UTC(2024, 2, 14, 10) };
const [FROM, TO] = ['2024-03-14 08:30', '2024-03-14 10:00'];

test.for([
  ['CSV', `from,to\n${FROM},${TO}\n`],
  ['no header', `${FROM},${TO}`],
  ['other names', `Alpha;Omega\r\n${FROM};${TO}`],
  ['titles, a mark and empty rows', `\ufeffOutages, 2024\n\nNo.;End time;Start time\n7;${TO};${FROM}\n;;\n`],
  ['UTF-16', Buffer.from(`\ufeffstart\tend\n${FROM}\t${TO}`, 'utf16le')],
  ['dates that prove their order', 'start,end\n03/14/2024 8:30 AM,03/14/2024 10:00 AM'],
  ['dates and clocks apart', 'Date,Start,End\n14.03.2024,08:30,10:00'],
  ['a duration', `time,duration\n${FROM},1h30m`],
  ['an empty column beside the end', `from,ended_at,closed_at\n${FROM},,${TO}`],
  ['a dated title and no header', `Outages,2024-03-01\n${FROM},${TO}`],
  ["a ticket's further times", `created_at,started_at,ended_at,closed_at\n2024-04-01,${FROM},${TO},2024-04-02`],
  ['ticket numbers and comments', `#,from,to\n# checked\n#12,${FROM},${TO}`],
  ['epoch seconds', `from,to\n${SPAN.from / 1000},${SPAN.to / 1000}`],
  ["the API's JSON", JSON.stringify([SPAN])],
  ["Grafana's annotations", JSON.stringify([{ id: 1, created: 1e12, time: SPAN.from, timeEnd: SPAN.to, tags: [] }])],
  ['one object', JSON.stringify({ startsAt: '2024-03-14T09:30:00+01:00', endsAt: '2024-03-14T10:00:00Z' })],
  ['a list in an object', JSON.stringify({ total: 1, incidents: [SPAN] })],
  ['lists by file', JSON.stringify({ 'a/pump_room.csv': [], 'a/boiler_room_failure.csv': [[FROM, TO]] })],
])('reads %s', async ([, contents]) => {
  expect(await read(contents)).toEqual([SPAN]);
});

test("takes the key from the readings' own field, and a note", async () => {
  const csv = `device,Unit,from,to,Description\nx,7,${FROM},${TO},"door, left open"\nx,,${FROM},${TO},`;
  expect(await read(csv)).toEqual([{ ...SPAN, key: '7', note: 'door, left open' }, SPAN]);
  expect(await read(csv, { key: ['device', 'unit'] })).toMatchObject([{ key: 'x/7' }, {}]);
  expect((await read(csv, { key: null }))[0]).not.toHaveProperty('key');
  const lines = [SPAN, { ...SPAN, key: 'b' }];
  expect(await read(lines.map((each) => JSON.stringify(each)).join('\n'))).toEqual(lines);
});

test("times are in the readings' zone, and a last day is included", async () => {
  expect(await read('from,to\n2024-03-31,2024-03-31', { zone: 'Europe/Berlin' })).toEqual([
    { from: Date.UTC(2024, 2, 30, 23), to: Date.UTC(2024, 2, 31, 22) - 1 },
  ]);
});

test('an incident has an end or a duration, whichever most have', async () => {
  const csv = `from,to,duration\n${FROM},${TO},\n${FROM},,90m\n${FROM},,90m`;
  expect(await read(csv)).toEqual([SPAN, SPAN, SPAN]);
});

test('row numbers stay as they are where the readings carry no time', async () => {
  expect(await read('from,to\n10,20', { time: null })).toEqual([{ from: 10, to: 20 }]);
});

test('a series picks one of several lists', async () => {
  const json = JSON.stringify({ north: [SPAN], south: [] });
  expect(await read(json, {}, 'north')).toEqual([SPAN]);
  await expect(read(json)).rejects.toThrow('a list for each of: north, south. Say which with --series');
});

test.for([
  ['', 'has no incidents'],
  [`from,to\n${FROM},${TO}\n${FROM},soon`, 'Line 3: "soon" is no time'],
  [`from,to\n${FROM},${TO}\n${FROM},`, 'Line 3 has no end'],
  [`from,to\n${FROM},`, 'Line 2 has no end'],
  [`from,to\n${FROM},${TO}\n${FROM},\n${FROM},`, 'Line 3 has no end'],
  [`${FROM},\n${FROM},${TO}`, 'Line 1 has no end'],
  [`created,started,ended\n${FROM},${FROM},`, 'Line 2 has no end'],
  [`start,end,seen\n${FROM},,${TO}`, 'Line 2 has no end'],
  ['Date,Start,End\n14.03.2024,08:30,', 'Line 2 has no end'],
  [JSON.stringify([{ from: SPAN.from, to: null }]), 'Incident 1 has no end'],
  [`created,started\n${FROM},${FROM}`, 'Nothing among created, started gives'],
  [`from,to\nsoon,later\n${FROM},${TO}`, 'Line 2: "soon" is no time'],
  [`from,to\n${TO},${FROM}`, 'Line 2 ends before it starts'],
  ['from,to\n03/03/2024,03/04/2024', '"03/04/2024" is no time, or could be two'],
  [`time,note\n${FROM},leak`, 'Nothing among time, note gives a start and an end'],
  [`time,duration\n${FROM},90`, 'duration with a unit'],
  [`from,to,note\n${FROM},${TO},"open`, 'cannot be read as CSV'],
  ['from,to\n45365.3,45365.4', '"45365.3" is no time'],
  [`// remark\n${JSON.stringify([SPAN])}`, 'has no incidents'],
  ['[{"from": 1', 'cannot be read as JSON'],
  [JSON.stringify([FROM]), 'Incident 1 needs a start and an end'],
  [`from,to\n${`${FROM},${TO}\n`.repeat(1001)}`, 'more than 1000 incidents'],
])('refuses bad file %#', async ([contents, message]) => {
  await expect(read(contents)).rejects.toThrow(message);
});

test("a column whose cells are the readings' keys is the key, and one that may be is asked about", async () => {
  const keysOf = async (...cells) =>
    (await read(['start,end,city', ...cells.map((cell) => `${FROM},${TO},${cell}`)].join('\n'))).map(({ key }) => key);
  expect(await keysOf('New York', '', 'Seattle', 'Boston')).toEqual(['New York', undefined, 'Seattle', 'Boston']);
  expect(await keysOf('Paris')).toEqual([undefined]);
  await expect(keysOf('42')).rejects.toThrow('under city (such as 42). Name a column key');
  await expect(keysOf('Seattle', 'Paris', 'Rome')).rejects.toThrow('under city (such as Seattle)');
});
