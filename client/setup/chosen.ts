import type { SetupSource } from '../../shared/setup.ts';

export interface Chosen {
  source: SetupSource;
  /** The topic, or the file's name. */
  label: string;
}

const LONGEST_NAME = 60;

/** A legal name for the pipeline that is not taken yet. */
export function suggestName({ source, label }: Chosen, taken: string[]): string {
  const stem = 'upload' in source ? label.replace(/\.[^.]*$/, '') : label;
  const base =
    stem
      .replace(/[^\w.-]+/g, '-')
      .slice(0, LONGEST_NAME)
      .replace(/^[.-]+|[.-]+$/g, '') || 'readings';
  let name = base;
  for (let count = 2; taken.some((other) => other.toLowerCase() === name.toLowerCase()); count++)
    name = `${base}-${count}`;
  return name;
}
