import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { originOf } from '../../server/state/instance.ts';

/** A copy of a state folder that cannot be told from it, as on a machine that was cloned with its name and its disk. */
export function cloneState(state: string, copy: string, pipeline: string): void {
  cpSync(state, copy, { recursive: true });
  const slot = join(copy, pipeline, 'instance-1');
  const saved = JSON.parse(readFileSync(`${slot}.json`, 'utf8'));
  writeFileSync(`${slot}.json`, JSON.stringify({ ...saved, origin: originOf(slot) }));
}
