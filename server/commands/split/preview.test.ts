import { Readable } from 'node:stream';
import { afterEach, expect, test, vi } from 'vitest';
import { fileOf } from '../../connectors/file/source.rig.ts';
import { splitCommand } from './command.ts';

afterEach(() => vi.restoreAllMocks());

async function split(file, ...flags) {
  const [out, log] = [[], []];
  vi.spyOn(console, 'log').mockImplementation((line) => out.push(line));
  vi.spyOn(console, 'error').mockImplementation((line) => log.push(line));
  await splitCommand().parseAsync([file, '--threshold', '30', '--json', ...flags], { from: 'user' });
  return { totals: JSON.parse(out.join('\n')), log };
}

test('the first readings are shown as understood, in the zone that they are read in', async () => {
  const file = fileOf('id;time;value\na;13.03.2024 00:00;35,5\nb;01.03.2024 00:00;5\na;14.03.2024 00:00;ERR\na;;7\n');
  const { totals, log } = await split(file, '--zone', 'Europe/Berlin');
  expect(totals).toEqual({ in: 4, bands: { low: 2, high: 1 }, rejected: 1 });
  expect(log.slice(0, 6)).toEqual([
    'Reading csv: value value, key id, time time (in Europe/Berlin where it has no offset)',
    "In the input's 4 records: 2 keys, times from 2024-03-01 00:00:00 +01:00 to 2024-03-13 00:00:00 +01:00, 1 whose time cannot be read, 1 rejected",
    '  key  time                        value',
    '  a    2024-03-13 00:00:00 +01:00  35.5',
    '  b    2024-03-01 00:00:00 +01:00  5',
    '  a    –                           7',
  ]);
});

test('of a long pipe only a sample is shown, and every row is still split', async () => {
  const rows = Array.from({ length: 40_000 }, (_, n) => `s${n % 3},${1_700_000_000 + n},${n % 2 ? 35 : 5}\n`);
  const parts = ['id,time,value\n', rows.join('')].map((part) => Buffer.from(part));
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(parts));
  const { totals, log } = await split('-');
  expect(totals).toEqual({ in: 40_000, bands: { low: 20_000, high: 20_000 }, rejected: 0 });
  expect(log[1]).toMatch(/^In a sample of \d+ records: 3 keys, times from 2023-11-14 22:13:20 UTC to [^,]*$/);
  expect(log.slice(3)).toHaveLength(5);
});

test('one long record is shown too', async () => {
  const rows = Array.from({ length: 30_000 }, (_, n) => ({ id: `s${n % 2}`, value: 35 }));
  const { log } = await split(fileOf(JSON.stringify({ rows }), 'in.json'));
  expect(log[1]).toBe("In the input's 30,000 records: 2 keys, no times");
});

test('a doubt about the time is a note, and does not stop the split', async () => {
  const { totals, log } = await split(fileOf('time,value\n03/04/2024 10:00,35\n03/04/2024 11:00,5\n'));
  expect(totals.bands).toEqual({ low: 1, high: 1 });
  expect(log.filter((line) => /^Note: .*--date-order/s.test(line))).toHaveLength(1);
});

test('the pass of the repeated hour is noted, and is asked for where lateness depends on it', async () => {
  const args = [fileOf('id,time,value\na,2024-10-27 02:10,35\na,2024-10-27 02:20,5\n'), '--zone', 'Europe/Berlin'];
  const question = 'Give --repeated-hour one of: from-first, from-second';
  expect((await split(...args)).log.at(-1)).toContain(question);
  await expect(split(...args, '--late', '5m')).rejects.toThrow(question);
  const rate = ['--compute', 'rate=value/(time-previous(time))', '--value', 'rate', ...args.slice(1)];
  const rows = 'a,2024-10-27 02:10,35\n'.repeat(400);
  await expect(split(fileOf(`id,time,value\n${rows}`), ...rate)).rejects.toThrow(question);
  const { log } = await split(...args, '--late', '5m', '--repeated-hour', 'from-second');
  expect(log[1]).toContain('from 2024-10-27 02:10:00 +01:00');
});

test.each([
  ['id;value;price\na;5;950\na;5;1.234\n', ','],
  ['id,value,price\na,5,950\na,5,"1,234"\n', '.'],
])('the decimal mark is asked for where only a condition depends on it: %j', async (text, decimal) => {
  const args = [fileOf(text), '--where', 'price > 1000'];
  await expect(split(...args)).rejects.toThrow(/"1.234" in price could have decimals or grouped digits.*--decimal/);
  expect((await split(...args, '--decimal', decimal)).totals.outputs).toEqual({ low: 1, high: 0 });
});

test("a key's control characters do not reach the terminal", async () => {
  const { log } = await split(fileOf('{"id":"a\\u001b[2J","value":1}\n'.repeat(2), 'in.json'));
  expect(log[3]).toMatch(/^ {2}a \[2J /);
});
