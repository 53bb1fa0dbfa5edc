// The queries behind the charts of many keys, and behind the length of Live.

import { z } from 'zod';
import { isRising } from './thresholds.ts';
import { type Coverage, windowSchema } from './window.ts';

/** `POST density` */
export const densitySchema = windowSchema.extend({
  edges: z
    .array(z.number())
    .min(2)
    .max(201)
    .refine(isRising, 'Each edge must be greater than the one before.')
    .describe("The values between the rows. One on an edge goes to the side that the rule's equal names"),
  columns: z.int().min(2).max(400).default(120).describe('The most that are wanted'),
});
export interface Density {
  /** Where the first column begins. It is a multiple of `columnMs`, so columns stay in place as a window moves. */
  start: number;
  columnMs: number;
  edges: number[];
  /** By the band that the readings were sent to, by column, and by row from the lowest. The outer rows have no end. */
  counts: number[][][];
  covered: Coverage;
}

/** `POST keys-at`: the keys with a reading in a box of time and value, all edges included. */
export const keysAtSchema = windowSchema.extend({
  box: z.strictObject({ from: z.number(), to: z.number(), min: z.number(), max: z.number() }),
  band: z.int().min(0).optional().describe('Only readings that were sent to this band, from 0 for the lowest'),
  take: z.int().min(1).max(500).default(5),
});
export interface KeysAt {
  /** Each with its greatest value in the box, greatest first. */
  rows: { key: string; value: number }[];
  /** All keys with such a reading. */
  total: number;
  covered: Coverage;
}

/** `POST pace` */
export interface Pace {
  /** The usual time between two readings of a key. Null if no key has two, or the readings carry no time. */
  intervalMs: number | null;
  covered: Coverage;
}
