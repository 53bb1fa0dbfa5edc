import { ascii, ByteWriter } from '../../base/bytes.ts';

/** A repeatable stand-in for a random number, from 0 up to 1, for a whole-numbered `index` in a `stream`. */
export function chance(stream: number, index: number): number {
  let hash = Math.imul(stream ^ 0x51ed270b, 0x9e3779b1) ^ index;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}

export const swing = (stream: number, index: number) => chance(stream, index) * 2 - 1;

/** A smooth curve between -1 and 1, with a random knot at each whole `x`. A B-spline has no flat spot at its knots. */
function wave(stream: number, x: number): number {
  const knot = Math.floor(x);
  const after = x - knot;
  const first = (1 - after) ** 2 / 2;
  const last = after ** 2 / 2;
  return swing(stream, knot) * first + swing(stream, knot + 1) * (1 - first - last) + swing(stream, knot + 2) * last;
}

/** The waves that add up to a drift: slow and wide ones for the trend, quick and small ones for texture. */
const WAVES = [
  { seconds: 170, height: 0.55 },
  { seconds: 19, height: 1 },
  { seconds: 6, height: 0.55 },
  { seconds: 1.7, height: 0.13 },
  { seconds: 0.5, height: 0.06 },
];

/** Wanders about 0, mostly within 1, with a bell-shaped spread. */
function drift(stream: number, seconds: number): number {
  let sum = 0;
  for (let index = 0; index < WAVES.length; index++) {
    const { seconds: period, height } = WAVES[index]!;
    const own = stream * WAVES.length + index;
    sum += height * wave(own, seconds / period + chance(own, -1));
  }
  return sum;
}

const SPIKE_SLOT_SECONDS = 20;
const SPIKE_ODDS = 0.05;
const SPIKE_WIDTH_SECONDS = 1.3;

/** Nearly always 0; now and then it rises to 1 and falls back within a few seconds. */
export function spike(stream: number, seconds: number): number {
  const slot = Math.floor(seconds / SPIKE_SLOT_SECONDS);
  if (chance(~stream, slot) >= SPIKE_ODDS) return 0;
  const fromPeak = seconds - (slot + 0.5) * SPIKE_SLOT_SECONDS;
  return Math.exp(-((fromPeak / SPIKE_WIDTH_SECONDS) ** 2));
}

/** Writes the message of one step. The values follow `waveMs`; `time` counts from the epoch. */
export type WriteReading = (data: ByteWriter, step: number, waveMs: number, time: number) => void;

/** How far an injected spike has risen, from 0 to 1. It lifts the last key. */
type Injected = (time: number) => number;

/** A message whose value is no number. */
export const BAD_RECORDS: Record<string, (time: number) => string> = {
  sensors: (time) => `sensor_1,${time},overload`,
  stocks: () => '{"name":"stock-0","price":"halted"}',
};

const { CLOSE_BRACE, COMMA, POINT, ZERO } = ascii;

export const writeAll = (data: ByteWriter, part: ByteWriter) => data.writeRange(part, 0, part.size);

export function writeDigits(data: ByteWriter, whole: number): void {
  const tens = Math.floor(whole / 10);
  if (tens > 0) writeDigits(data, tens);
  data.writeByte(ZERO + whole - tens * 10);
}

/** Works out each key's level once a millisecond, however many readings fall into it. */
function levels(keys: number, levelOf: (key: number, seconds: number, lift: number) => number, injected: Injected) {
  const level = new Float64Array(keys);
  const knownAt = new Float64Array(keys).fill(-1);
  return (key: number, waveMs: number, time: number) => {
    if (knownAt[key] !== waveMs) level[key] = levelOf(key, waveMs / 1000, key === keys - 1 ? injected(time) : 0);
    knownAt[key] = waveMs;
    return level[key]!;
  };
}

const USUAL_CELSIUS = [32.5, 30.5, 29, 27, 31, 24.5];
const DRIFT_CELSIUS = 7;
const SPIKE_CELSIUS = 8;
const INJECTED_CELSIUS = 22;
const JITTER_CELSIUS = 0.3;

/** `sensor_1,1547718199000,35.8` */
export function sensors(seed: number, injected: Injected): WriteReading {
  const count = USUAL_CELSIUS.length;
  const names = USUAL_CELSIUS.map((_, sensor) => ByteWriter.ofText(`sensor_${sensor + 1},`));
  const levelOf = (sensor: number, seconds: number, lift: number) => {
    const stream = seed * count + sensor;
    const spikes = SPIKE_CELSIUS * spike(stream, seconds) + INJECTED_CELSIUS * lift;
    return USUAL_CELSIUS[sensor]! + DRIFT_CELSIUS * drift(stream, seconds) + spikes;
  };
  const temperatureOf = levels(count, levelOf, injected);
  const stamp = new ByteWriter(64);
  let stampedAt = Number.NaN;

  return (data, step, waveMs, time) => {
    if (time !== stampedAt) {
      stampedAt = time;
      stamp.size = 0;
      writeDigits(stamp, time);
      stamp.writeByte(COMMA);
    }
    const sensor = step % count;
    const tenths = Math.round((temperatureOf(sensor, waveMs, time) + JITTER_CELSIUS * (chance(seed, step) - 0.5)) * 10);
    writeAll(data, names[sensor]!);
    writeAll(data, stamp);
    writeDigits(data, Math.floor(tenths / 10));
    data.writeByte(POINT);
    writeDigits(data, tenths % 10);
  };
}

const BEFORE_NUMBER = ByteWriter.ofText('{"name":"stock-');
const BEFORE_PRICE = ByteWriter.ofText('","price":');
const HIGHEST_PRICE = 99;
const USUAL_PRICES = [58, 50, 43, 53];
const DRIFT_PRICE = 24;

function writeStock(data: ByteWriter, number: number, price: number): void {
  writeAll(data, BEFORE_NUMBER);
  writeDigits(data, number);
  writeAll(data, BEFORE_PRICE);
  writeDigits(data, price);
  data.writeByte(CLOSE_BRACE);
}

/** `{"name":"stock-7","price":42}`: a new stock at each step, at any price. */
export function listedStocks(seed: number): WriteReading {
  return (data, step) => writeStock(data, step, Math.floor(chance(seed, step) * (HIGHEST_PRICE + 1)));
}

/** The same few stocks again and again, at wandering prices. */
export function tradedStocks(seed: number, injected: Injected): WriteReading {
  const count = USUAL_PRICES.length;
  const levelOf = (stock: number, seconds: number, lift: number) => {
    const price = USUAL_PRICES[stock]! + DRIFT_PRICE * drift(~(seed * count + stock), seconds);
    return Math.min(HIGHEST_PRICE, Math.max(0, Math.round(price + (HIGHEST_PRICE - price) * lift)));
  };
  const priceOf = levels(count, levelOf, injected);
  return (data, step, waveMs, time) => writeStock(data, step % count, priceOf(step % count, waveMs, time));
}
