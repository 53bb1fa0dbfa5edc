import { setUp } from '../../scripts/set-up.js';
import { requireCommands } from '../../scripts/system.js';
import { Rig } from '../support/rig.ts';

/** Runs a long check on a fresh build, cleans up however it ends, and exits with whether it passed. */
export async function runScript(check: (rig: Rig) => Promise<boolean>): Promise<void> {
  await setUp();
  requireCommands('javac', 'mvn', 'kcat');
  const rig = new Rig();
  const exit = (passed: boolean) => rig.close().finally(() => process.exit(passed ? 0 : 1));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => exit(false));
  try {
    await exit(await check(rig));
  } catch (error) {
    console.error(rig.logs(), error);
    await exit(false);
  }
}
