import type { ByteWriter } from '../../base/byte-writer.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { factOrder } from '../facts.ts';
import { pick } from '../pick.ts';

const { NOTHING, NUMBER, OTHER, TEXT } = cellKinds;
const { VALUE } = factOrder;

/** Where each fact lies in a record, in the order of `factFields`. */
export type FactPaths = (string[] | undefined)[];

export const NO_FACT = -1;

/** A fact, and where it lies within some value. */
export interface FactPlace {
  fact: number;
  rest: string[];
}

export const factsInRecord = (paths: FactPaths): FactPlace[] =>
  paths.flatMap((path, fact) => (path ? { fact, rest: path } : []));

export const factsInField = (paths: FactPaths, name: string): FactPlace[] =>
  paths.flatMap((path, fact) => (path?.[0] === name ? { fact, rest: path.slice(1) } : []));

export function setNumber(cells: Cells, data: ByteWriter, fact: number, number: number): void {
  if (fact === VALUE) cells.hold(fact, number);
  else cells.writeNumber(fact, data, number);
}

/** Fills the cells of the facts that lie in a decoded value. May append to `data`. */
export function setCells(cells: Cells, data: ByteWriter, places: FactPlace[], value: unknown): void {
  for (const { fact, rest } of places) setCell(cells, data, fact, pick(value, rest));
}

function setCell(cells: Cells, data: ByteWriter, fact: number, value: unknown): void {
  if (value === undefined || value === null) cells.kind[fact] = NOTHING;
  else if (typeof value === 'string') cells.write(fact, TEXT, data, value);
  else if (typeof value === 'number') setNumber(cells, data, fact, value);
  else if (typeof value === 'bigint') cells.write(fact, NUMBER, data, String(value));
  else if (value instanceof Uint8Array) cells.write(fact, OTHER, data, `0x${Buffer.from(value).toString('hex')}`);
  else cells.write(fact, OTHER, data, typeof value === 'boolean' ? String(value) : '(nested)');
}
