// The readings from a leap on, which the watches hold until later ones explain it. They have been routed already.

import { Batch, REJECTED } from '../../model/batch.ts';
import { stampOf } from '../../model/clocks.ts';

/** How long they wait once the partition is caught up. */
const MAX_WAIT_MS = 3000;
/** Of their keys and groups, since they are saved as one record. */
const MAX_BYTES = 64 << 10;

/** JSON gives null for NaN. */
export type SavedNumber = number | null;

export interface HeldReading {
  /** In base64, as a key need not be valid text. */
  key: string;
  group: string;
  position: number;
  part: number;
  isRejected: boolean;
  value: SavedNumber;
  time: SavedNumber;
  stamp: SavedNumber;
  /** By name. */
  inputs: Record<string, SavedNumber>;
}

export interface Held {
  readings: HeldReading[];
  isFile: boolean;
  /** The time spent caught up since the first of them came, and its stretches since the last. */
  waitedMs: number;
  quiet: number[];
}

export const mustRelease = ({ readings, waitedMs }: Held): boolean =>
  waitedMs >= MAX_WAIT_MS ||
  readings.reduce((bytes, { key, group }) => bytes + key.length + group.length, 0) > MAX_BYTES;

export function heldReadingOf(batch: Batch, row: number, part: number, inputs: HeldReading['inputs']): HeldReading {
  const { bytes } = batch.data;
  return {
    key: bytes.toString('base64', batch.keyStart[row], batch.keyEnd[row]),
    group: bytes.toString('base64', batch.groupStart[row], batch.groupEnd[row]),
    position: batch.positionOf(row),
    part,
    isRejected: batch.band[row] === REJECTED,
    value: batch.value[row]!,
    time: batch.time[row]!,
    stamp: stampOf(batch, row),
    inputs,
  };
}

export const timesHeld = ({ readings }: Held): [key: string, time: number][] =>
  readings
    .filter(({ isRejected, time }) => !isRejected && Number.isFinite(time))
    .map(({ key, time }) => [Buffer.from(key, 'base64').toString(), time!]);

/** It is not routed yet. */
export function batchOfHeld({ readings, isFile }: Held): Batch {
  const batch = Object.assign(new Batch(), { byteAddressed: isFile });
  const write = (text: string): [number, number] => {
    const start = batch.data.size;
    batch.data.writeBytes(Buffer.from(text, 'base64'));
    return [start, batch.data.size];
  };
  for (const { key, group, position, isRejected, value, time, stamp } of readings) {
    const row = batch.addRow(batch.messages.add(0, 0, position, stamp ?? Number.NaN), 0, 0, ...write(key));
    [batch.groupStart[row], batch.groupEnd[row]] = write(group);
    [batch.value[row], batch.time[row]] = [value ?? Number.NaN, time ?? Number.NaN];
    if (isRejected) batch.band[row] = REJECTED;
  }
  return batch;
}
