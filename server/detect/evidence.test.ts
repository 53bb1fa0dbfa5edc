// What is chosen, and what is asked, where several fields have a claim.
import { describe, expect, test } from 'vitest';
import { fileOf, readFile } from '../connectors/file/source.rig.ts';
import { sampleFile } from '../connectors/file/source.ts';
import { propose } from './propose.ts';
import { EPOCH, reading, SOURCES } from './sources.rig.ts';

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const json = (count, make) => many(count, (n) => JSON.stringify(make(n)));
const choicesOf = ({ questions }) => questions.flatMap(({ choices }) => choices.map(({ read }) => read));

describe.each(SOURCES)('in $source', ({ read, proposeFor }) => {
  test('a field that varies within the key is asked for, and each answer is followed', async () => {
    const lines = json(8, (n) => ({ ts: EPOCH + n, id: 5, model: `m${n % 2}`, channel: (n >> 1) % 2, value: 35 }));
    const keys = [['id', 'model', 'channel'], ['id', 'model'], ['id', 'channel'], 'id'];
    expect(choicesOf(await proposeFor(lines))).toEqual(keys.map((key) => ({ key })));
    for (const key of keys) {
      const keyOf = (n) => [key].flat().map((field) => JSON.parse(lines[n])[field]);
      expect((await proposeFor(lines, { key })).questions).toEqual([]);
      expect((await read(lines, { key })).rows).toMatchObject(many(8, (n) => reading(keyOf(n).join('/'), n, 35)));
    }
  });

  test('a site, a status and a text that is always new raise nothing', async () => {
    const more = (n) => ({ site: `s${n % 2}`, status: `c${n % 3}`, raw: `x${n}` });
    const lines = json(24, (n) => ({ ts: EPOCH + n, device: `d${n % 4}`, ...more(n), value: 35 }));
    expect((await proposeFor(lines)).questions).toEqual([]);
    expect((await read(lines)).rows).toMatchObject(many(24, (n) => reading(`d${n % 4}`, n, 35)));
  });

  test('a constant is not offered as the key', async () => {
    const lines = json(12, (n) => ({ kind: 'tick', ts: EPOCH + n, spot: `s${n % 2}`, value: 35 }));
    expect(choicesOf(await proposeFor(lines))).toEqual([{ key: 'spot' }, { key: null }]);
  });

  test('the key and the time beside the value are taken', async () => {
    const probe = (id, ts, load) => ({ id, ts, load });
    const lines = json(3, (n) => ({ one: probe('a', EPOCH - 60 + n, 5), two: probe('b', EPOCH + n, 35) }));
    expect((await read(lines, { value: 'two.load' })).rows).toMatchObject(many(3, (n) => reading('b', n, 35)));
  });

  test.each([
    ['is constant', (n) => ({ start_time: EPOCH - 60, seen: EPOCH + n })],
    ['is a `t` far in the future', (n) => ({ t: 3_500_000_000 + n, T: EPOCH + n })],
  ])('a time loses if it %s', async (_, times) => {
    const lines = json(3, (n) => ({ device: 'a', ...times(n), value: 35 }));
    expect((await read(lines)).rows).toMatchObject(many(3, (n) => reading('a', n, 35)));
  });

  test('a time that many things share stays the time', async () => {
    const lines = json(3, (n) => ({ device: `d${n}`, built: EPOCH - n * 1e6, time: EPOCH, value: 35 }));
    expect((await read(lines)).rows).toMatchObject(many(3, (n) => reading(`d${n}`, 0, 35)));
  });

  test.each([
    ['v', 'c'],
    ['temperature', 'current_temperature'],
  ])('%s does not win over %s', async (weak, value) => {
    const lines = json(3, (n) => ({ device: 'a', ts: EPOCH + n, [weak]: 5, [value]: 35 }));
    expect(choicesOf(await proposeFor(lines))).toEqual([{ value: weak }, { value }]);
    expect((await read(lines, { value })).rows).toMatchObject(many(3, (n) => reading('a', n, 35)));
  });

  test('temperature wins over humidity and battery', async () => {
    const lines = json(3, (n) => ({ device: 'a', ts: EPOCH + n, humidity: 5, battery: 9, temperature: 35 }));
    expect((await read(lines)).rows).toMatchObject(many(3, (n) => reading('a', n, 35)));
  });

  test("Prometheus's text format is refused by name", async () => {
    const lines = ['# HELP load The load.', '# TYPE load gauge', 'load{host="a",job="b"} 35 1700000000000', 'up 1'];
    await expect(read(lines)).rejects.toThrow(/Prometheus's text format/);
  });
});

test('a header may have a name that fills its column', async () => {
  const { rows, read } = await readFile(`when,load,eor\n${EPOCH},35,eor\n${EPOCH + 1},5,eor\n`);
  expect([read.value, rows]).toMatchObject(['load', [reading('', 0, 35), reading('', 1, 5)]]);
});

test('a header that begins with # stays the header above its units', async () => {
  const { read } = await readFile(`#device,time,load\nname,s,kg\na,${EPOCH},35\na,${EPOCH + 1},5\n`);
  expect(read.columns).toEqual(['#device', 'time', 'load']);
});

const proposeFor = async (text, given = {}) =>
  propose(await sampleFile({ file: fileOf(Buffer.from(text, 'latin1')) }, given, 1 << 20), given, true);

describe('the encoding', () => {
  const TEXT = `id;time;Höhe;Last\na;${EPOCH};35;1\na;${EPOCH + 1};5;2\n`;

  test('is asked before anything else', async () => {
    expect((await proposeFor(TEXT)).questions).toMatchObject([{ code: 'encoding' }]);
    const given = { encoding: 'windows-1252' };
    const [value] = choicesOf(await proposeFor(TEXT, given));
    const { rows } = await readFile(Buffer.from(TEXT, 'latin1'), { ...given, ...value });
    expect([value, rows]).toMatchObject([{ value: 'Höhe' }, [reading('a', 0, 35), reading('a', 1, 5)]]);
  });

  test('is offered once for each text, by a line that tells them apart', async () => {
    const [{ choices, cause }] = (await proposeFor(TEXT)).questions;
    expect(new Set(choices.map(({ example }) => example)).size).toBe(choices.length);
    expect(cause).toContain('column. This text looks the same in windows-1252 and windows-1250. Which');
    const [later] = (await proposeFor(`${TEXT}\xa3\xf3d\x9f;${EPOCH};5;2\n`)).questions;
    expect(later.choices).toContainEqual({ read: { encoding: 'windows-1250' }, example: `Łódź;${EPOCH};5;2` });
  });
});

test.each([
  ['changes now and then', (day) => ['rain', 'rain', 'sun', 'fog', 'sun', 'sun', 'rain'][day % 7], 1, []],
  ['takes turns', (day) => ['inlet', 'outlet'][day % 2], 1, ['key_incomplete']],
  ['comes at uneven times', (day) => ['rain', 'rain', 'sun'][day % 3], 2, ['key_incomplete']],
])('a text that %s within a key', async (_, textOn, power, codes) => {
  const rows = ['Seattle', 'Boston'].flatMap((place) =>
    Array.from({ length: 40 }, (_, day) => `${place},${EPOCH + day ** power * 86_400},${day}.5,${textOn(day)}`),
  );
  const { questions = [] } = await proposeFor(['location,time,value,weather', ...rows].join('\n'));
  expect(questions.map(({ code }) => code)).toEqual(codes);
});
