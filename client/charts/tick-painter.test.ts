import { expect, test } from 'vitest';
import { TickPainter } from './tick-painter.ts';

const [LOW, HIGH] = [0, 1];
/** One pixel is 100 ms across and one unit up. */
const plot = { time: [0, 100_000], values: { range: [0, 100], core: [0, 100] }, width: 1000, height: 100 };
const tick = (at, value, more = {}) => ({ at, points: [['a', value, +(value > 50)]], bands: [], ...more });

function painterOf(band, style = {}) {
  const drawn = [];
  const pen = {
    line: (points) => drawn.push(['line', ...points.map(Math.round)]),
    dot: (x, y) => drawn.push(['dot', Math.round(x), Math.round(y)]),
    speck: () => drawn.push(['speck']),
    shade: () => drawn.push(['shade']),
    backdrop: (...edges) => drawn.push(['backdrop', ...edges.slice(0, 4).map(Math.round)]),
  };
  const colours = { keyColour: String, bandColour: String, bandFill: String };
  return {
    drawn,
    painter: new TickPainter(pen, plot, { band, only: null, joins: true, named: [], ...colours, ...style }),
  };
}

function kindsOf(band, ticks, style) {
  const { painter, drawn } = painterOf(band, style);
  painter.paint(ticks);
  return drawn.map(([kind]) => kind);
}

test('a line does not bridge the time that its key spent in another band', () => {
  const ticks = [tick(100, 10), tick(200, 20), tick(300, 90), tick(400, 20)];
  expect(kindsOf(LOW, ticks)).toEqual(['dot', 'line', 'dot']);
  expect(kindsOf(HIGH, ticks)).toEqual(['dot']);
});

test('an outage breaks a line, but a slow and steady key gets one', () => {
  const at = (...times) => times.map((seconds) => tick(seconds * 1000, 10));
  expect(kindsOf(LOW, at(1, 2, 3, 9, 10))).toEqual(['dot', 'line', 'line', 'dot', 'line']);
  expect(kindsOf(LOW, at(10, 20, 30, 40))).toEqual(['dot', 'dot', 'line', 'line']);
});

test('each tick is drawn once, however the list slides', () => {
  const ticks = [tick(100, 10), tick(200, 20), tick(300, 30)];
  const { painter, drawn } = painterOf(LOW);
  for (const list of [ticks.slice(0, 2), ticks.slice(0, 2), ticks.slice(1)]) painter.paint(list);
  expect(drawn).toEqual([
    ['dot', 1, 90],
    ['line', 1, 90, 2, 80],
    ['line', 2, 80, 3, 70],
  ]);
});

const sample = (at) => tick(at, 20, { sampled: true, bands: [{ count: 9000, min: 2, max: 49, mean: 25 }, null] });

test('a backlog in one tick is wide enough to see, and reaches extremes that its sample lacks', () => {
  const { painter, drawn } = painterOf(LOW);
  painter.paint([sample(5000)]);
  expect(drawn).toContainEqual(['backdrop', 45, 50, 50, 99]);
});

test("a backlog's slow ticks make one envelope, but separate bursts do not", () => {
  const lastEnvelope = (at) => {
    const { painter, drawn } = painterOf(LOW);
    painter.paint([sample(5000), sample(at)]);
    return drawn.findLast(([kind]) => kind === 'backdrop');
  };
  expect(lastEnvelope(6400)).toEqual(['backdrop', 50, 64, 50, 99]);
  expect(lastEnvelope(9000)).toEqual(['backdrop', 85, 90, 50, 99]);
});

test('readings are not joined across a sample', () => {
  expect(kindsOf(LOW, [tick(100, 10), sample(200), tick(300, 10)]).at(-1)).toBe('dot');
});

test("chosen keys are not given all keys' envelope", () => {
  expect(kindsOf(LOW, [sample(200)], { only: new Set(['a']) })).toEqual(['dot']);
  expect(kindsOf(LOW, [sample(200)], { only: new Set(['b']) })).toEqual([]);
});

test('among many keys, only a named one has a line or dots of its own', () => {
  const ticks = [tick(100, 10), tick(200, 20), sample(300)];
  expect(kindsOf(LOW, ticks, { joins: false }).slice(0, 3)).toEqual(['shade', 'shade', 'shade']);
  expect(kindsOf(LOW, ticks, { joins: false, named: ['a'] }).slice(0, 3)).toEqual(['dot', 'line', 'dot']);
  expect(kindsOf(HIGH, ticks, { joins: false })).toEqual([]);
});
