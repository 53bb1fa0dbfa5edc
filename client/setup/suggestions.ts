import type { SetupSource } from '../../shared/setup.ts';
import { roundTo, stepOf } from '../charts/scale.ts';

export interface ChosenSource {
  source: SetupSource;
  /** The topic, or the file's name. */
  label: string;
}

const LONGEST_NAME = 60;

/** Latin letters that are not a plain letter with an accent. */
const SPELLINGS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  þ: 'th',
  ı: 'i',
};

function spellInAscii(letter: string): string {
  const lower = letter.toLowerCase();
  const spelling = SPELLINGS[lower] ?? letter;
  return letter === lower ? spelling : spelling.toUpperCase();
}

/** A legal name for the pipeline that is not taken yet. */
export function suggestName({ source, label }: ChosenSource, taken: string[]): string {
  const stem = 'upload' in source ? label.replace(/\.[^.]*(?:\.gz)?$/i, '') : label;
  const base =
    stem
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/\P{ASCII}/gu, spellInAscii)
      .replace(/[^\w.-]+/g, '-')
      .slice(0, LONGEST_NAME)
      .replace(/^[.-]+|[.-]+$/g, '') || 'readings';
  let name = base;
  for (let count = 2; taken.some((other) => other.toLowerCase() === name.toLowerCase()); count++)
    name = `${base}-${count}`;
  return name;
}

const SUGGESTED_SHARE = 0.9;

/** A round number that about the highest tenth lies above, and that leaves neither side empty if values differ. */
export function suggestThreshold(percentiles: number[]): number | undefined {
  const most = percentiles.at(-1)!;
  const exact = percentiles.slice(0, Math.ceil(percentiles.length * SUGGESTED_SHARE)).findLast((value) => value < most);
  if (exact === undefined) return percentiles[0];
  const least = percentiles[0]!;
  const bulkFrom = percentiles[Math.floor(percentiles.length * (1 - SUGGESTED_SHARE))]!;
  const round = exact > bulkFrom ? roundTo(exact, stepOf([bulkFrom, exact]) * 10) : exact;
  return round >= least && round < most ? round : exact;
}
