import { describe, expect, test } from 'vitest';
import { readWith } from '../read/reading.rig.ts';
import { isNumber } from '../read/sample.ts';
import { EPOCH, reading, SOURCES, valueQuestion } from './sources.rig.ts';

const asCsv = (values) => values.map((value, at) => `a;${EPOCH + at * 60};${value}`);
const asJson = (values) => values.map((load, at) => JSON.stringify({ device: 'a', ts: EPOCH + at * 60, load }));

describe.each(SOURCES)('in $source', ({ read, proposeFor }) => {
  describe.each([asCsv, asJson])('units, %o', (linesOf) => {
    test.each([
      ['35.5 °C', '-5 °C', '°C'],
      ['35.5°C', '−5 ℃', '°C'],
      ['35,5 °C', '-5', '°C'],
      ['35.5C', '-5C', 'C'],
      ['35.5 µg/m³', '-5 μg/m3', 'µg/m³'],
      ['3.55e1 kWh', '-5kWh', 'kWh'],
      ['35.5 %', '(5%)', '%'],
      ['$35.50', '-$5', '$'],
    ])('%s and %s are in %s', async (first, second, unit) => {
      const found = await read(linesOf([first, second]));
      expect(found.read).toMatchObject({ unit, valueUnit: unit });
      expect(found.rows).toMatchObject([reading('a', 0, 35.5), reading('a', 60, -5)]);
    });

    test.each([
      ['35.5 °C', '95 °F'],
      ['900 W', '1.2 kW'],
      ['5 mW', '5 MW'],
      ['$12', '€12'],
    ])('%s beside %s is refused', async (...values) => {
      await expect(read(linesOf(values))).rejects.toThrow(`mixed units, as in "${values[0]}" and "${values[1]}"`);
    });

    test('a later value in another unit is rejected', async () => {
      const saved = (await read(linesOf(['35.5 °C', '5 °C']))).read;
      const { rows } = await readWith(saved, linesOf(['95 °F', '50 %', '$40', '31 m°C', '°C', '31 °C']));
      expect(rows.map(({ outcome }) => outcome)).toEqual([...Array(5).fill('value_not_a_number'), 31]);
      expect(rows[0].detail).toMatch(/in °F, .* is °C/);
    });
  });

  test.each(['T', 'T (degC)'])('%s is listed among 40 columns, each with an example', async (name) => {
    const others = Array.from({ length: 39 }, (_, column) => `p${column}`);
    const row = (at, value) => ['a', EPOCH + at, ...others.map(() => 7), value, 'ok'].join();
    const lines = [['device', 'time', ...others, name, 'state'].join(), row(0, 35), row(60, 5)];
    const proposal = await proposeFor(lines);
    expect(valueQuestion(proposal).choices).toEqual([
      ...others.map((value) => ({ read: { value }, example: '7' })),
      { read: { value: name }, example: '35' },
    ]);
    expect(proposal.problem.message).toMatch(/p38 \(such as 7\), '?T.* \(such as 35\)\.$/);
    expect((await read(lines, { value: name })).rows.slice(-2)).toMatchObject([
      reading('a', 0, 35),
      reading('a', 60, 5),
    ]);
  });

  test('Indian digit groups show that the decimal mark is a point', async () => {
    const { rows } = await read(asJson(['1,23,456', '12,34,567']));
    expect(rows).toMatchObject([reading('a', 0, 123_456), reading('a', 60, 1_234_567)]);
  });

  test('T is a rival to the only other number, and a counter named t is not', async () => {
    const lines = (name) => [1, 2].map((count) => JSON.stringify({ [name]: count, rh: 50 }));
    expect(valueQuestion(await proposeFor(lines('T'))).choices).toMatchObject([
      { read: { value: 'T' } },
      { read: { value: 'rh' } },
    ]);
    expect((await read(lines('t'))).read).toMatchObject({ value: 'rh', time: 't' });
  });

  test('the question lists the likeliest first, and nothing that cannot be read', async () => {
    const record = (size) =>
      JSON.stringify({ uv_index: 3, rh: 50, temp: 35, price: 2, note: 'hi', none: null, size, ts: EPOCH });
    const { choices } = valueQuestion(await proposeFor([record('1 kg'), record('900 g')]));
    expect(choices.map(({ read }) => read.value)).toEqual(['temp', 'price', 'rh', 'uv_index']);
  });

  test('text is never offered as the value', async () => {
    const question = valueQuestion(await proposeFor(Array(2).fill('{"device":"a","temp":"warm"}')));
    expect(question).toMatchObject({ code: 'value_unknown', choices: [], cause: expect.stringContaining('warm') });
  });
});

test.each(['2A', '10m', '12 Main', '14 Mar', '5 PM', '3rd', '35k', '1.2.3 V'])('%s is no number', (text) => {
  expect(isNumber(text)).toBe(false);
});

test('settings that were saved with a unit to show read what they did', async () => {
  const { outcomes } = await readWith({ format: 'csv', value: 1, unit: '°C' }, ['12 %', '$13', '35 °C']);
  expect(outcomes).toEqual([12, 13, 'value_not_a_number']);
});
