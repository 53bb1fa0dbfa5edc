import { readFileSync, statSync } from 'node:fs';
import { expect } from 'vitest';

export const linesOf = (text: string) => text.split('\n').slice(0, -1);
export const linesIn = (path: string) => linesOf(readFileSync(path, 'utf8'));
export const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** A difference between long lists, in a few words. */
export function expectSame(found: unknown[], expected: unknown[], what?: string) {
  const index = expected.findIndex((line, at) => line !== found[at]);
  expect({ length: found.length, line: found[index] }, what).toEqual({
    length: expected.length,
    line: expected[index],
  });
}

/** Rows that all differ: on both sides of 30, and every 50th unreadable. */
export function readings(count: number, first = 0) {
  const sides = { all: [] as string[], low: [] as string[], high: [] as string[], rejected: [] as string[] };
  for (let n = first; n < first + count; n++) {
    const value = n % 50 === 49 ? 'broken' : (n * 37) % 61;
    const row = `sensor_${n % 7},${1_700_000_000_000 + n},${value}`;
    sides.all.push(row);
    sides[value === 'broken' ? 'rejected' : value > 30 ? 'high' : 'low'].push(row);
  }
  return sides;
}

export const textOf = (lines: string[]) => lines.map((line) => `${line}\n`).join('');

/** Writes a pipeline file that reads `readings`, and gives the arguments that run it. JSON is YAML too. */
export function pipelineFile(rig, settings) {
  const read = { format: 'csv', key: 1, time: 2, value: 3 };
  const path = rig.file('job.yaml', JSON.stringify({ read, rule: { threshold: 30 }, ...settings }));
  return ['run', path, '--no-dashboard'];
}

export const toFiles = (mode = 'append') => ({
  high: { takes: 'high', main: true, to: [{ file: 'high.csv', mode }] },
  low: { takes: 'low', to: [{ file: 'low.csv', mode }] },
});
