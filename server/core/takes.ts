import type { OutputConfig } from '../../shared/pipeline.ts';

/** The band names, `rejected` or `episodes` that an output takes. None if only the process function feeds it. */
export function takesOf({ takes = [] }: OutputConfig, bands: string[]): string[] {
  const names = [takes].flat();
  return names.includes('all') ? [...bands, 'rejected'] : [...new Set(names)];
}
