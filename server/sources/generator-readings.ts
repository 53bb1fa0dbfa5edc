import { ByteWriter } from '../core/byte-writer.ts';
import { ascii } from '../formats/ascii.ts';
import { chance, drift, spike } from './generator-noise.ts';

/** Writes the message of one step. The values follow `waveMs`; `time` counts from the epoch. */
export type WriteReading = (data: ByteWriter, step: number, waveMs: number, time: number) => void;

/** How far an injected spike has risen, from 0 to 1. It lifts the last key. */
export type Injected = (time: number) => number;

/** A message whose value is no number. */
export const BAD_RECORDS = {
  sensors: (time: number) => `sensor_1,${time},overload`,
  stocks: () => '{"name":"stock-0","price":"halted"}',
};

const { CLOSE_BRACE, COMMA, POINT, ZERO } = ascii;

function literal(text: string): ByteWriter {
  const bytes = new ByteWriter(64);
  bytes.writeText(text);
  return bytes;
}

const writeAll = (data: ByteWriter, part: ByteWriter) => data.writeRange(part, 0, part.size);

function writeDigits(data: ByteWriter, whole: number): void {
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
  const names = USUAL_CELSIUS.map((_, sensor) => literal(`sensor_${sensor + 1},`));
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

const BEFORE_NUMBER = literal('{"name":"stock-');
const BEFORE_PRICE = literal('","price":');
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
