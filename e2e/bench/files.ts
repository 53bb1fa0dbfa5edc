import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { open, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Bench } from './bench.ts';
import { FIRST_TIME } from './inputs.ts';
import { THRESHOLD } from './outputs.ts';

const HEADER = 'id,timestamp,temperature\n';
const ROWS_PER_WRITE = 10_000;

/** Seeded numbers between 0 and 1, by Lehmer's method. */
function randomNumbers(): () => number {
  const modulus = 2 ** 31 - 1;
  let state = 1;
  return () => {
    state = (state * 48_271) % modulus;
    return state / modulus;
  };
}

export async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

export interface SensorFile {
  path: string;
  bytes: number;
  /** Of the two files that a right split makes, each with the header. */
  digests: Record<'high' | 'low', string>;
}

async function writeSensorFile(path: string, size: number): Promise<SensorFile> {
  const random = randomNumbers();
  const hashes = { high: createHash('sha1').update(HEADER), low: createHash('sha1').update(HEADER) };
  const file = await open(path, 'w');
  await file.appendFile(HEADER);
  let bytes = HEADER.length;
  for (let time = FIRST_TIME; bytes < size; ) {
    const text = { all: '', high: '', low: '' };
    for (let row = 0; row < ROWS_PER_WRITE; row++) {
      const temperature = Math.round(100 + (random() + random()) * 200) / 10;
      const line = `sensor_${Math.floor(random() * 1000)},${time++},${temperature}\n`;
      text.all += line;
      text[temperature > THRESHOLD ? 'high' : 'low'] += line;
    }
    hashes.high.update(text.high);
    hashes.low.update(text.low);
    await file.appendFile(text.all);
    bytes += text.all.length;
  }
  // Or else the first run would share the disk with this file.
  await file.sync();
  await file.close();
  return { path, bytes, digests: { high: hashes.high.digest('hex'), low: hashes.low.digest('hex') } };
}

/** CSV from 1,000 sensors, of at least `size` bytes. It is written once. */
export async function sensorFile(bench: Bench, size: number): Promise<SensorFile> {
  const path = join(bench.folder, `sensors-${size}.csv`);
  const facts = `${path}.json`;
  if (!existsSync(facts) || !existsSync(path)) {
    console.error(`  Writing ${path}`);
    await writeFile(facts, JSON.stringify(await writeSensorFile(path, size)));
  }
  return JSON.parse(await readFile(facts, 'utf8'));
}

/** A machine's temperature every five minutes, with one reading that dips to `dip`. */
export function machineLog(rows: number, dip: number): string {
  const random = randomNumbers();
  const lines = Array.from({ length: rows }, (_, row) => {
    const time = new Date(FIRST_TIME + row * 300_000).toISOString().slice(0, 19).replace('T', ' ');
    const value = row === Math.floor(rows / 6) ? dip : 85 + 15 * Math.sin(row / 400) + 4 * random();
    return `${time},${value.toFixed(8)}\n`;
  });
  return `timestamp,value\n${lines.join('')}`;
}
