import type { SetupSource } from '../../shared/setup.ts';

export interface Chosen {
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
export function suggestName({ source, label }: Chosen, taken: string[]): string {
  const stem = 'upload' in source ? label.replace(/\.[^.]*$/, '') : label;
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
