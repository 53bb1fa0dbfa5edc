import { linkSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../../../e2e/support/public-data.ts';
import { CHUNK_BYTES } from '../../connectors/file/rows.ts';
import { fileOf } from '../../connectors/file/source.rig.ts';
import { splitCommand } from './command.ts';
import { ProgressBar } from './progress.ts';

afterEach(() => vi.restoreAllMocks());

async function split(file, flags, ...more) {
  const [out, log] = [[], []];
  vi.spyOn(console, 'log').mockImplementation((line) => out.push(line));
  vi.spyOn(console, 'error').mockImplementation((line) => log.push(line));
  const command = splitCommand()
    .exitOverride()
    .configureOutput({ writeErr: () => {} });
  await command.parseAsync([file, ...flags.split(' '), ...more], { from: 'user' });
  return { out: out.join('\n'), log: log.join('\n') };
}

const counts = async (file, flags) => JSON.parse((await split(file, `--json ${flags}`)).out);

async function filesOf(file, flags, folder = join(dirname(file), 'out', 'new')) {
  await split(file, flags, '--out', folder);
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

test.for([
  ['nab_machine_temperature.csv', 'value', 50, 22695, 22010, 685, 0],
  ['nab_ambient_temperature.csv', 'value', 80, 7267, 58, 7209, 0],
  ['noaa_weather.csv', 'temp_max', 25, 2922, 601, 2321, 0],
  ['coinbase_ticker.jsonl', 'price', 1, 107, 15, 92, 0],
  ['flink_sensor.txt', '3', 30, 12, 8, 4, 0],
  ['debezium_products.jsonl', 'after.weight', 1, 16, 7, 8, 1],
  ['1brc_rounding.txt', '2', 20, 20128, 7651, 12477, 0],
  ['1brc_complex-utf8.txt', '2', 20, 46, 10, 36, 0],
])('%s gives its known counts', async ([name, value, threshold, all, high, low, rejected], { skip }) => {
  skip(!hasPublicData, NO_PUBLIC_DATA);
  const totals = await counts(publicFile(`data/${name}`), `--value ${value} --threshold ${threshold}`);
  expect(totals).toEqual({ in: all, bands: { low, high }, rejected });
});

describe('counts', () => {
  const READINGS = 'k,v\na,-5\na,30\na,35\na,45\na,ERR\n';

  test('without the summary rows of a spreadsheet, although times are not read', async () => {
    const file = fileOf('at,v\n2024-03-01 10:00,5\n2024-03-01 10:05,35\n2024-03-01 10:10,5\n,\nAverage,15\nMax,35\n');
    expect(await counts(file, '--threshold 30')).toEqual({ in: 5, bands: { low: 2, high: 1 }, rejected: 2 });
  });

  test('as JSON', async () => {
    expect((await split(fileOf(READINGS), '--threshold 30 --json')).out).toBe(
      '{"in":5,"bands":{"low":2,"high":2},"rejected":1}',
    );
  });

  test('as a table, with an example of what was rejected', async () => {
    const { out, log } = await split(fileOf(READINGS), '--threshold 30');
    expect(out).toBe('in        5\nlow       2   40.0%\nhigh      2   40.0%\nrejected  1   20.0%');
    expect(log).toContain('Rejected 1 as value not a number, first on line 6: a,ERR');
  });

  test('with the line of the first reject of each kind, counting blank lines and those inside cells', async () => {
    const { log } = await split(fileOf('k,v\r\n"a\r\nb",1\r\n\r\na,ERR\r\na,2\r\na,\r\na,3\r\n'), '--threshold 30');
    expect(log).toContain('first on line 5: a,ERR');
    expect(log).toContain('first on line 7: a,');
  });

  test('with a note of the files that an earlier split left in the folder', async () => {
    const file = fileOf(READINGS);
    const splitInto = (flags) => split(file, `--threshold 30 ${flags}`.trim(), '--out', dirname(file));
    writeFileSync(join(dirname(file), 'notes.txt'), '');
    expect((await splitInto('')).log).not.toContain('also holds');
    expect((await splitInto('')).log).not.toContain('also holds');
    expect((await splitInto('--bands cold,hot')).log).toContain(
      'also holds high.csv, low.csv, which this split did not',
    );
    expect(readFileSync(join(dirname(file), 'high.csv'), 'utf8')).toBe('k,v\na,35\na,45\n');
  });

  test('for several bands, and with equal values going up', async () => {
    const { bands } = await counts(fileOf(READINGS), '--threshold -1,30 --threshold 40 --bands a,b,c,d --equal high');
    expect(bands).toEqual({ a: 1, b: 0, c: 2, d: 1 });
  });

  test('with reading flags', async () => {
    const flags = '--threshold 30 --delimiter tab --decimal , --missing -200 --no-header --skip 1 --value 2';
    expect(await counts(fileOf('title\na\t1,234\na\t-200\n'), flags)).toEqual({
      in: 2,
      bands: { low: 1, high: 0 },
      rejected: 1,
    });
  });

  test.each(['', '\n', 'k,load\n', '[]'])('are zero for %j', async (contents) => {
    expect(await counts(fileOf(contents), '--threshold 30')).toEqual({
      in: 0,
      bands: { low: 0, high: 0 },
      rejected: 0,
    });
  });
});

describe('--out', () => {
  test("writes each band and the rejects with the input's header and line endings", async () => {
    const files = await filesOf(
      fileOf('Title\r\nk;v\r\n"a\nb"; 35,0\r\n\r\nc;5\r\nd;\r\ne;31', 'in.txt'),
      '--threshold 30',
    );
    expect(files).toEqual({
      'high.txt': 'k;v\r\n"a\nb"; 35,0\r\ne;31\r\n',
      'low.txt': 'k;v\r\nc;5\r\n',
      'rejected.txt': 'k;v\r\nd;\r\n',
    });
  });

  test('writes JSON one record to a line', async () => {
    const file = fileOf('[\n {\n  "v": 35,\n  "n": 123456789012345678\n },\n {"v":5,\n "k":"a"}\n]', 'in.json');
    expect(await filesOf(file, '--threshold 30')).toEqual({
      'high.jsonl': '{"v": 35,"n": 123456789012345678}\n',
      'low.jsonl': '{"v":5,"k":"a"}\n',
      'rejected.jsonl': '',
    });
  });

  test.each([
    ['fewer bands', 'k,v\na,35\n', { 'high.csv': 'k,v\na,35\n', 'low.csv': 'k,v\n' }],
    ['another format', '{"v":35}', { 'high.jsonl': '{"v":35}\n', 'low.jsonl': '', 'rejected.jsonl': '' }],
  ])('a run with %s writes its own files, and leaves all others as they are', async (_, next, written) => {
    const file = fileOf('k,v\na,5\n');
    const folder = join(dirname(file), 'out');
    const before = await filesOf(file, '--threshold 0,30 --bands low,mid,high', folder);
    expect(await filesOf(fileOf(next), '--threshold 30', folder)).toEqual({ ...before, ...written });
  });

  test('replaces its own files beside the input', async () => {
    const file = fileOf('k,v\na,35\n');
    await filesOf(file, '--threshold 30', dirname(file));
    expect(await filesOf(file, '--threshold 40', dirname(file))).toMatchObject({ 'low.csv': 'k,v\na,35\n' });
  });

  test('runs again beside a file that was made from its results', async () => {
    const file = fileOf('k,v\na,35\n');
    await filesOf(file, '--threshold 30', dirname(file));
    writeFileSync(join(dirname(file), 'summary.csv'), '1');
    expect(await filesOf(file, '--threshold 40', dirname(file))).toMatchObject({ 'summary.csv': '1' });
  });

  test('never overwrites the input, under any name', async () => {
    const file = fileOf('k,v\na,35\n');
    linkSync(file, join(dirname(file), 'high.csv'));
    await expect(filesOf(file, '--threshold 30', dirname(file))).rejects.toMatchObject({ code: 'output_is_input' });
    expect(readFileSync(file, 'utf8')).toBe('k,v\na,35\n');
    expect(readdirSync(dirname(file))).toEqual(['high.csv', 'readings.csv']);
  });
});

test.each(['utf8', 'utf16le'])('standard input in %s, of many chunks, keeps every row in order', async (encoding) => {
  const lines = Array.from({ length: 60_000 }, (_, n) => `é${n},${n % 60}\n`);
  const bytes = Buffer.from(`${encoding === 'utf8' ? '' : '\ufeff'}k,v\n${lines.join('')}`, encoding);
  const parts = Array.from({ length: Math.ceil(bytes.length / 9999) }, (_, n) =>
    bytes.subarray(n * 9999, (n + 1) * 9999),
  );
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(parts));
  const files = await filesOf('-', '--threshold 30', join(dirname(fileOf('')), 'out'));
  expect(files['high.csv']).toBe(`k,v\n${lines.filter((_, n) => n % 60 > 30).join('')}`);
  expect(files['low.csv']).toBe(`k,v\n${lines.filter((_, n) => n % 60 <= 30).join('')}`);
});

test.each([
  ['--json', /--threshold 30/],
  ['--threshold 40,30', /--threshold: .*rise/],
  ['--threshold 1,2,3', /--bands: Name 4 bands/],
  ['--threshold 30 --bands ../a,b', /--bands/],
  ['--threshold 30 --zone Mars', /--zone/],
  ['--threshold 30 --delimiter ab', /--delimiter/],
  ['--threshold 30 --value load', /no field "load"/],
])('%s is a usage error', async (flags, message) => {
  const failure = { kind: 'usage', message: expect.stringMatching(message) };
  await expect(split(fileOf('k,v\na,1\n'), flags)).rejects.toMatchObject(failure);
});

test.each(['', 'abc', '0x10', '1e999'])('the threshold %j is refused', async (threshold) => {
  await expect(split(fileOf('a,1'), '--threshold', threshold)).rejects.toThrow(/Give a number/);
});

test('progress is drawn only on a terminal, and only for work that takes a while', () => {
  const drawn = (isTTY, afterMs) => {
    const clock = [0];
    const written = [];
    const progress = new ProgressBar({ isTTY, write: (text) => written.push(text) }, () => clock[0]);
    clock[0] = afterMs;
    progress.show(250e6, 1000e6);
    return written.join('');
  };
  expect(drawn(true, 1000)).toMatch(/█{7}░{23} 25% {2}250 MB$/);
  expect([drawn(true, 100), drawn(false, 1000)]).toEqual(['', '']);
});

describe('expressions', () => {
  const ORDERS =
    'id,kind,price,qty,currency\na,x,10,2,EUR\nb,y,10,5,USD\nid,kind,price,qty,currency\na,x,30,2,EUR\nb,y,,1,EUR\n';
  const TOTAL = '--compute total=price*qty --value total --threshold 15';

  test('a computed value is split by group, and only what satisfies the condition is written', async () => {
    const flags = `${TOTAL} --group kind --group-threshold x=25 --where currency=='EUR'`;
    expect(await counts(fileOf(ORDERS), flags)).toEqual({
      in: 4,
      bands: { low: 1, high: 2 },
      rejected: 1,
      outputs: { low: 1, high: 1 },
    });
    expect((await filesOf(fileOf(ORDERS), flags))['high.csv']).toBe('id,kind,price,qty,currency\na,x,30,2,EUR\n');
    expect((await split(fileOf(ORDERS), flags)).log).toMatch(
      /total is no number, since the record has no number in price/,
    );
  });

  test('previous and late go by key and time', async () => {
    const file = fileOf(
      'id,time,price\na,1700000600,10\nb,1700000000,50\na,1700000000,99\na,1700000601,12\nb,1700000001,51\n',
    );
    const flags = '--compute rise=price-previous(price) --value rise --threshold 1 --late 5m --key id';
    expect(await counts(file, flags)).toEqual({ in: 5, bands: { low: 3, high: 1 }, rejected: 1 });
  });

  const THROUGH_ZERO = 'id,time,price\na,1700000000,10\na,1700000001,0\na,1700000002,11\na,1700000003,12\n';

  test.each([
    ['m=price/previous(price)', 1],
    ['m=abs(100*(price/before-1)) --compute before=abs(previous(price))', 1],
    ['m=price/(previous(price)||price)', 0],
  ])('with %s, a key recovers from a price of 0', async (formula, rejected) => {
    const { out } = await split(fileOf(THROUGH_ZERO), `--json --compute ${formula} --value m --threshold 1`);
    expect(JSON.parse(out).rejected).toBe(rejected);
  });

  test.each([
    ['(price-previous(price))/round((time-previous(time))/1000)', 1],
    ['(price-previous(price))/round((time-previous(time))/86400000)', 1],
    ['(price-previous(price))/max(0,time-previous(time))', 1],
    ['price/max(0,previous(price)-price)', 4],
  ])('%s loses no more readings than it must', async (formula, rejected) => {
    const rows = [10, 11, 12, 13, 9].map((price, day) => `a,${1_700_000_000 + day * 86_400},${price}\n`);
    const flags = `--compute m=${formula} --value m --threshold 1`;
    expect((await counts(fileOf(`id,time,price\n${rows.join('')}`), flags)).rejected).toBe(rejected);
  });

  test('a reading without its price is not the previous one, whatever a long gap would give', async () => {
    const file = fileOf('id,time,price\na,1700000000,10\na,1700000001,\na,1700000002,15\n');
    const flags = '--compute m=time-previous(time)>60000?0:price-previous(price) --value m --threshold 1';
    expect(await counts(file, flags)).toEqual({ in: 3, bands: { low: 1, high: 1 }, rejected: 1 });
  });

  test.each([3, 256, 257, 5000])('a change at the end of a text of %i bytes is seen', async (bytes) => {
    const noteOf = (at) => `${'x'.repeat(bytes % 2 ? 0 : 1)}${'é'.repeat((bytes - 1) >> 1)}${'ab'[(at >> 2) % 2]}`;
    const rows = Array.from({ length: 1200 }, (_, at) => `a,${1_700_000_000 + at},${noteOf(at)}\n`);
    const file = fileOf(`id,time,note\n${rows.join('')}`);
    for (const formula of ['note!=previous(note)?1:0', 'note==previous(note)?0:1']) {
      const flags = `--key id --compute m=${formula} --value m --threshold 0.5`;
      expect(await counts(file, flags)).toEqual({ in: 1200, bands: { low: 901, high: 299 }, rejected: 0 });
    }
  });

  test('a clock that ran ahead of the file makes no later reading late', async () => {
    const file = fileOf('id,time,price\na,1700000000,1\na,4000000000,1\na,1700000001,1\na,1700000002,1\n');
    const flags = '--key id --time time --threshold 5 --late 5m';
    expect(await counts(file, flags)).toEqual({ in: 4, bands: { low: 4, high: 0 }, rejected: 0 });
  });

  test('a field beside an array belongs to each of its readings', async () => {
    const file = fileOf('{"site":"x","rows":[{"n":2,"m":3},{"n":5,"m":5}]}\n{"site":"y","rows":[{"n":2,"m":3}]}\n');
    const flags = '--compute p=n*m --value p --threshold 10 --group site --group-threshold y=1';
    expect((await counts(file, flags)).bands).toEqual({ low: 1, high: 2 });
  });

  test.for([
    [
      '--compute total=prise*qty --value total --threshold 1',
      /--compute total: At character 1: .*prise.* Did you mean price\?/,
    ],
    [`${TOTAL} --where price>1&&curency=='EUR'`, /--where: At character 10: .*Did you mean currency\?/],
    [`${TOTAL} --group knd`, /--group: .*Did you mean kind\?/],
    [`${TOTAL} --group-threshold x=1`, /--group-threshold: .*Give read.group/],
    ['--value price*qty --threshold 1', /--compute 'result=price\*qty' --value result/],
    ['--compute total=price*currency --value total --threshold 1', /no number in currency/],
  ])('%s is refused', async ([flags, message]) => {
    await expect(split(fileOf(ORDERS + ORDERS + ORDERS), flags)).rejects.toThrow(message);
  });

  test('a group that the sample never shows gets a warning', async () => {
    const { log } = await split(fileOf(ORDERS), `${TOTAL} --group kind --group-threshold x*=1`);
    expect(log).toMatch(/never shows the group x\*\. A group is matched as it is written/);
  });
});

test.for([
  ['--compute total=price*qty', /--compute total: Nothing uses this field/],
  ['--compute d=price-previous(price) --value d', /The readings run newest first/],
])('%s gets a note', async ([flags, note]) => {
  const file = fileOf('id,time,price,qty\na,1700000002,1,2\na,1700000001,2,2\na,1700000000,3,2\n');
  expect((await split(file, `--threshold 1 ${flags}`)).log).toMatch(note);
});

test('a value is computed from a price and a percentage', async () => {
  const file = fileOf('price,off\n$12.50,10%\n$20.00,50%\n');
  expect((await counts(file, '--compute t=price*(1-off/100) --value t --threshold 11')).bands).toEqual({
    low: 1,
    high: 1,
  });
});

describe('a value that was guessed as the only number', () => {
  const heartbeats = (lineOf) => Array.from({ length: 30_000 }, (_, at) => `${lineOf(1_700_000_000 + at)}\n`).join('');
  const JSON_LINES = heartbeats((ts) => `{"id":"a","ts":${ts},"uptime":7}`);
  const READING = '{"id":"a","ts":1800000000,"uptime":99,"temperature":20}\n';
  const NULLS = heartbeats((ts) => `{"id":"a","ts":${ts},"uptime":99,"temperature":null}`);

  test.each([
    ['JSON', JSON_LINES + READING + READING],
    ['JSON that then lacks it', JSON_LINES + '{"id":"a","ts":1800000000,"temperature":20}\n'.repeat(2)],
    ['JSON in which it is null at first', JSON_LINES + NULLS + READING + READING],
    ['line protocol', heartbeats((ts) => `m uptime=7 ${ts}`) + 'm uptime=99,temperature=20 1800000000\n'.repeat(2)],
    ['CSV', `id,ts,uptime\n${heartbeats((ts) => `a,${ts},7`)}id,ts,uptime,temperature\na,1800000000,99,20\n`],
  ])('stops %s at a better field, unless it is then given', async (_, contents) => {
    const file = fileOf(contents);
    await expect(counts(file, '--threshold 30')).rejects.toThrow(/uptime was taken .* also ha(s|ve) temperature/);
    expect((await counts(file, '--threshold 30 --value uptime')).bands.low).toBe(30_000);
  });

  test('rejects a lone record with a better field, also where a chunk ends in it', async () => {
    const top = JSON_LINES.slice(0, JSON_LINES.lastIndexOf('\n', CHUNK_BYTES * 0.9) + 1).padEnd(
      3 * CHUNK_BYTES - 52,
      '\n',
    );
    const { log } = await split(fileOf(top + READING + JSON_LINES), '--threshold 30');
    expect(log).toContain('Rejected 1 as value in doubt');
  });
});
