import { afterAll, test as base } from 'vitest';
import { dismissJudge, Rig } from './rig.ts';

export { describe, expect } from 'vitest';

afterAll(dismissJudge);

/** `test('...', async ({ rig }) => ...)`; with a table, `test.for(rows)('...', async (row, { rig }) => ...)`. */
export const test = base.extend<{ rig: Rig }>({
  rig: async ({ task }, use) => {
    const rig = new Rig();
    await use(rig);
    if (task.result?.state === 'fail') console.error(rig.logs());
    await rig.close();
  },
});
