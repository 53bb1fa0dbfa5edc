import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

const folder = process.env.SIDESTREAM_DATA ?? resolve(import.meta.dirname, '../../../shared');

/** Public data sets are not part of the project, so tests that use them are skipped where they are absent. */
export const hasPublicData = existsSync(join(folder, 'data/nab_machine_temperature.csv'));
export const NO_PUBLIC_DATA = 'needs public data sets: set SIDESTREAM_DATA to the folder that holds them';

export const publicFile = (path: string) => join(folder, path);
