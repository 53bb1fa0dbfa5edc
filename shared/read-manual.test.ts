import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsTable } from './read-manual.ts';

const MANUAL = join(import.meta.dirname, '../docs/reading.md');
const TABLE = /^\| Setting \|.*\n(?:\|.*\n)+/m;

test("the manual's table of settings is current (update it with vitest -u)", async () => {
  const manual = readFileSync(MANUAL, 'utf8');
  expect(manual).toMatch(TABLE);
  await expect(manual.replace(TABLE, settingsTable)).toMatchFileSnapshot(MANUAL);
});
