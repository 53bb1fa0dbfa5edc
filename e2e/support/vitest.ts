import { test as base } from 'vitest';
import { QUICK_JAVA } from './cluster.ts';
import { Rig } from './rig.ts';

export { describe, expect } from 'vitest';

/** `test('...', async ({ rig }) => ...)`; with a table, `test.for(rows)('...', async (row, { rig }) => ...)`. */
export const test = base.extend<{ rig: Rig }>({
  rig: async ({ task }, use) => {
    const rig = new Rig({ javaOptions: QUICK_JAVA });
    await use(rig);
    if (task.result?.state === 'fail') console.error(rig.logs());
    await rig.close();
  },
});
