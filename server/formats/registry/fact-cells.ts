import type { ByteWriter } from '../../core/byte-writer.ts';
import { type Cells, cellKinds } from '../cells.ts';
import { factOrder } from '../facts.ts';

const { NOTHING, NUMBER, OTHER, TEXT } = cellKinds;
const { VALUE } = factOrder;

/** Where each fact lies in a record, in the order of `factFields`. */
export type FactPaths = (string[] | undefined)[];

export function setNumber(cells: Cells, data: ByteWriter, fact: number, number: number): void {
  if (fact === VALUE) cells.hold(fact, number);
  else cells.writeNumber(fact, data, number);
}

/** Puts a decoded value into a fact's cell. May append to `data`. */
export function setCell(cells: Cells, data: ByteWriter, fact: number, value: unknown): void {
  if (value === undefined || value === null) cells.kind[fact] = NOTHING;
  else if (typeof value === 'string') cells.write(fact, TEXT, data, value);
  else if (typeof value === 'number') setNumber(cells, data, fact, value);
  else if (typeof value === 'bigint') cells.write(fact, NUMBER, data, String(value));
  else if (value instanceof Uint8Array) cells.write(fact, OTHER, data, `0x${Buffer.from(value).toString('hex')}`);
  else cells.write(fact, OTHER, data, typeof value === 'boolean' ? String(value) : '(nested)');
}
