import { expect, test } from 'vitest';
import { GeneratorSource } from './source.ts';

const bytesOnly = { read() {}, field: () => () => undefined };

async function textsOf(source, cursor, until?) {
  const texts = [];
  const options = { until: until && new Map([[0, until]]), signal: new AbortController().signal };
  for await (const { data, messages } of source.read(new Map([[0, cursor]]), options)) {
    for (let at = 0; at < messages.length; at++) {
      texts.push(data.bytes.toString('utf8', messages.start[at], messages.end[at]));
    }
  }
  return texts;
}

test('a hundred stocks come at once, numbered from 0, at prices on both sides of 50', async () => {
  const source = new GeneratorSource({ generator: 'stocks', count: 100 }, bytesOnly);
  const stocks = (await textsOf(source, { position: 0, mark: '' })).map((text) => JSON.parse(text));
  expect(stocks.map(({ name }) => name)).toEqual(Array.from({ length: 100 }, (_, index) => `stock-${index}`));
  expect(stocks.every(({ price }) => Number.isInteger(price) && price >= 0 && price <= 99)).toBe(true);
  expect(stocks.filter(({ price }) => price < 50).length).toBeGreaterThan(30);
  expect(stocks.filter(({ price }) => price >= 50).length).toBeGreaterThan(30);
});

test.each([5, 24, 1_000_000])('at %d a second, the mark gives the same readings again from any step', async (rate) => {
  const open = () => new GeneratorSource({ generator: 'sensors', rate }, bytesOnly);
  const mark = '1700000000000';
  const whole = await textsOf(open(), { position: 0, mark }, 10_000);
  expect(whole[0]).toMatch(/^sensor_1,1700000000000,\d+\.\d$/);
  expect(await textsOf(open(), { position: 8191, mark }, 10_000)).toEqual(whole.slice(8191));
});

test('endless sensors have an hour behind them, in which each crosses 30 again and again without a jump', async () => {
  const source = new GeneratorSource({ generator: 'sensors' }, bytesOnly);
  const [{ first, end, mark }] = await source.extents();
  const rows = (await textsOf(source, { position: first, mark }, end)).map((text) => text.split(','));
  expect(rows.at(-1)[1] - rows[0][1]).toBeGreaterThanOrEqual(3_600_000);
  for (let sensor = 1; sensor <= 6; sensor++) {
    const values = rows.filter(([key]) => key === `sensor_${sensor}`).map((row) => Number(row[2]));
    const moves = values.slice(1).map((value, index) => [values[index], value]);
    expect(moves.filter(([from, to]) => from > 30 !== to > 30).length).toBeGreaterThan(10);
    expect(Math.max(...moves.map(([from, to]) => Math.abs(to - from)))).toBeLessThan(3);
  }
});

test('a paced generator gives no reading before its time, and stops when asked', async () => {
  const source = new GeneratorSource({ generator: 'stocks', rate: 200 }, bytesOnly);
  const [{ end, mark }] = await source.extents();
  const stop = new AbortController();
  let position = end;
  for await (const { messages, next } of source.read(new Map([[0, { position, mark }]]), { signal: stop.signal })) {
    expect(messages.position[0]).toBe(position);
    expect(messages.timestamp[messages.length - 1]).toBeLessThanOrEqual(Date.now());
    position = next;
    if (position > end + 10) stop.abort();
  }
  expect(position).toBeGreaterThan(end + 10);
});

test.each(['sensors', 'stocks'])('steered %s are read again from the mark as they were live', async (generator) => {
  const open = () => new GeneratorSource({ generator, rate: 200 }, bytesOnly);
  const source = open();
  const [{ end, mark: unsteered }] = await source.extents();
  const actions = [{ inject: 'spike' }, { inject: 'bad-record' }, { inject: 'bad-record' }, { rate: 1000 }];
  const { signal } = new AbortController();
  const [live, times] = [[], []];
  let mark = unsteered;
  // Ten seconds back, so that the whole spike is due at once.
  const from = { position: end - 2000, mark };
  for (const action of actions) source.steer(action);
  for await (const batch of source.read(new Map([[0, from]]), { signal })) {
    const { data, messages } = batch;
    for (let at = 0; at < messages.length; at++) {
      live.push(data.bytes.toString('utf8', messages.start[at], messages.end[at]));
      times.push(messages.timestamp[at]);
    }
    mark = batch.mark;
    if (live.length > 9000) break;
  }

  const until = from.position + live.length;
  const earlier = await textsOf(open(), { position: from.position - 50, mark: unsteered }, from.position);
  expect(await textsOf(open(), { position: from.position - 50, mark }, until)).toEqual([...earlier, ...live]);
  expect(await textsOf(open(), { position: from.position + 2, mark }, until)).toEqual(live.slice(2));
  expect(live.flatMap((text, index) => (/overload|halted/.test(text) ? [index] : []))).toEqual([1, 2]);
  expect([times[3] - times[0], times[1003] - times[3]]).toEqual([15, 1000]);

  const peakOf = (texts) =>
    Math.max(...texts.filter((text) => /sensor_6|stock-3/.test(text)).map((text) => /([\d.]+)\}?$/.exec(text)[1]));
  const calm = await textsOf(open(), from, end);
  expect(peakOf(live)).toBeGreaterThan(peakOf(calm) + 10);
});

test('steered to a great speed, the newest readings still cover the usual range', async () => {
  const source = new GeneratorSource({ generator: 'sensors' }, bytesOnly);
  const mark = '1700000000000;[0,{"rate":500000}]';
  const rows = (await textsOf(source, { position: 0, mark }, 100_000)).map((text) => text.split(','));
  expect(rows.at(-1)[1] - rows[0][1]).toBe(199);
  const degrees = new Set(rows.map((row) => Math.floor(row[2])));
  for (let degree = 22; degree <= 35; degree++) expect(degrees).toContain(degree);
});
