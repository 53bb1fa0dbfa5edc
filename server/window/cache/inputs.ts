// What watches test, as further sections of a chunk.
import type { Input } from '../../model/watch-inputs.ts';
import type { Layout, Unpacked } from './chunk.ts';
import { ValueCounts } from './value-counts.ts';

/** Stands for NaN in a dictionary. No input has it. */
const MISSING = Number.POSITIVE_INFINITY;

export const hasInputs = (layout: Layout, inputs: Input[]): boolean =>
  inputs.every(({ name }) => `input ${name}` in layout);

/** Indexes into a dictionary, or the numbers themselves where over half of them differ. */
export function inputSections({ name }: Input, column: Float64Array): Record<string, Unpacked> {
  const { length } = column;
  const distinct = new ValueCounts();
  const indexes = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const value = column[row]!;
    indexes[row] =
      row > 0 && value === column[row - 1] ? indexes[row - 1]! : distinct.add(Number.isNaN(value) ? MISSING : value, 1);
  }
  const isPlain = distinct.size * 2 > length;
  const values = distinct.byId().map((value) => (value === MISSING ? Number.NaN : value));
  return {
    [`input ${name}`]: isPlain ? column : [indexes, Math.max(0, values.length - 1)],
    [`inputValues ${name}`]: isPlain ? new Float64Array() : values,
  };
}
