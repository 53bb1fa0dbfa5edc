import { appendFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { splitCommand } from '../../commands/split/command.ts';
import { readTopic, readWith } from '../../read/reading.rig.ts';
import { CHUNK_BYTES } from './rows.ts';
import { fileOf, opened, readFile, START, tail } from './source.rig.ts';

const KEYED = { key: 'site' };
const TOP = 'site,time,temp,hum\na,2024-03-01T09:00:00Z,35,10\n';
const READINGS = [
  { key: 'a', time: '2024-03-01T09:00:00.000Z', outcome: 35 },
  { key: 'b', time: '2024-03-02T09:00:00.000Z', outcome: 6 },
];
const SWAPPED = 'site,time,hum,temp\nb,2024-03-02T09:00:00Z,70,6\n';

describe('a header that is repeated with its columns in other places', () => {
  test.each(
    Object.entries({
      swapped: SWAPPED,
      'all moved': '\ufeff"hum","temp","site","time"\r\n70,6,b,2024-03-02T09:00:00Z\r\n',
      'only the key and the time moved': 'time,site,temp,hum\n2024-03-02T09:00:00Z,b,6,70',
      'one inserted': 'site,time,wind,temp,hum\nb,2024-03-02T09:00:00Z,99,6,70\n',
      'one removed': 'site,temp,time\nb,6,2024-03-02T09:00:00Z\n',
      'and back again': 'hum,temp,site,time\nsite,time,temp,hum\nb,2024-03-02T09:00:00Z,6,70\nhum,temp,site,time',
    }),
  )('%s: the rows after it are read by it', async (_, rest) => {
    expect((await readFile(TOP + rest, KEYED)).rows).toMatchObject(READINGS);
  });

  test('holds from every position that reading can start at', async () => {
    const quoted = 'c,2024-03-03T09:00:00Z,"\nsite,temp,time,hum\n",7\n';
    const { source } = await opened(fileOf((TOP + SWAPPED + quoted).repeat(3)), KEYED);
    const { rows, cursor } = await tail(source).done;
    expect(rows.map(({ outcome }) => outcome)).toEqual([35, 6, 7, 35, 6, 7, 35, 6, 7]);
    for (const [index, { position }] of [...rows.entries()].reverse()) {
      expect((await tail(source, { position, mark: '' }).done).rows).toEqual(rows.slice(index));
      const stopped = await tail(source, START, position).done;
      expect((await tail(source, stopped.cursor).done).rows).toEqual(rows.slice(index));
      const before = await source.before(0, cursor, rows.length - index);
      expect((await tail(source, { position: before, mark: '' }).done).rows).toEqual(rows.slice(index));
    }
  });

  test('is found far back, also in a file that had none when it was last searched', async () => {
    const many = (row) => `${row}\n`.repeat(CHUNK_BYTES / 5);
    const file = fileOf(TOP + many('a,2024-03-01T09:00:00Z,35,10'));
    const { source } = await opened(file, KEYED);
    const lastRow = async () => {
      const [{ end, mark }] = await source.extents();
      const position = await source.before(0, { position: end, mark }, 1);
      return (await tail(source, { position, mark: '' }).done).rows;
    };
    expect(await lastRow()).toMatchObject([READINGS[0]]);
    appendFileSync(file, SWAPPED + many('b,2024-03-02T09:00:00Z,70,6'));
    expect(await lastRow()).toMatchObject([READINGS[1]]);
    expect(await lastRow()).toMatchObject([READINGS[1]]);
  });

  test('moves the fields of shapes too', async () => {
    const { source, reader } = await opened(fileOf(TOP + SWAPPED));
    const hum = reader.field('hum');
    const seen = [];
    for await (const batch of source.read(new Map(), { signal: new AbortController().signal })) {
      for (let row = 0; row < batch.length; row++) seen.push(hum(batch, row));
    }
    expect(seen).toEqual(['10', '70']);
  });

  test('is written to the outputs of split, above the rows that need it', async () => {
    const file = fileOf(TOP + SWAPPED);
    onTestFinished(() => vi.restoreAllMocks());
    for (const stream of ['log', 'error']) vi.spyOn(console, stream).mockImplementation(() => {});
    const out = join(dirname(file), 'out');
    await splitCommand().parseAsync([file, '--threshold', '30', '--out', out], { from: 'user' });
    const readBack = async (name) => (await readFile(readFileSync(join(out, name)), KEYED)).rows;
    expect([...(await readBack('high.csv')), ...(await readBack('low.csv'))]).toMatchObject(READINGS);
  });

  test('is refused in a topic, and costs the rest of its message later on', async () => {
    await expect(readTopic((TOP + SWAPPED).trim().split('\n'))).rejects.toThrow(/columns in different places/);
    const { read } = await readTopic([TOP, TOP]);
    const { outcomes } = await readWith(read, [SWAPPED, TOP]);
    expect(outcomes).toEqual(['header', 'malformed', 'header', 35]);
  });
});

describe('a header that begins with a hash', () => {
  const HOBO = [
    '"Plot Title: 10000001"',
    '"#","Date Time, GMT-04:00","Temp, °F (LGR S/N: 10000001, SEN S/N: 10000001)","End Of File (LGR S/N: 10000001)"',
    '1,03/14/24 09:00:00 AM,35.1,',
    '2,03/14/24 09:15:00 PM,9.9,',
    '3,03/14/24 09:16:00 PM,,Logged',
  ];

  test.each([0, 1])(
    'is seen in a HOBO export, whose row numbers are not the value (%i titles left out)',
    async (cut) => {
      const { read, rows } = await readFile(HOBO.slice(cut).join('\r\n'), { zone: 'America/New_York' });
      expect(read).toMatchObject({ header: true, time: 'Date Time, GMT-04:00', value: expect.stringMatching(/^Temp/) });
      expect(rows).toMatchObject([
        { outcome: 35.1, time: '2024-03-14T13:00:00.000Z' },
        { outcome: 9.9, time: '2024-03-15T01:15:00.000Z' },
        { outcome: 'value_missing' },
      ]);
    },
  );

  test("is seen as NumPy writes it, and a spreadsheet's error is not", async () => {
    const { rows } = await readFile('# time,temp\n1700000000,35\n');
    expect(rows).toMatchObject([{ outcome: 35, time: '2023-11-14T22:13:20.000Z' }]);
    expect((await readFile('#N/A,x\n35,a\n5,b\n')).outcomes).toEqual(['value_not_a_number', 35, 5]);
  });
});

test('under a header that has lost the value, no other column is read in its place', async () => {
  const lines = ['time,id,temp', '1700000000,a,20', '1700000001,a,21', 'time,id,hum', '1700000002,a,80'];
  const { source, rows, outcomes } = await readFile(lines.join('\n'));
  expect(outcomes).toEqual([20, 21, 'value_missing']);
  expect((await tail(source, { ...START, position: rows[2].position }, 1e9).done).outcomes).toEqual(['value_missing']);

  const { batch } = await readTopic(lines);
  expect(batch.movedHeader).toMatchObject({ row: 3, columns: ['time', 'id', 'hum'] });
});
