import { test as base, expect } from '@playwright/test';
import { QUICK_JAVA } from './cluster.ts';
import { Rig } from './rig.ts';

export { expect };

/** `test('...', async ({ page, rig }) => ...)`. An uncaught error or a breach of the page's policy fails the test. */
export const test = base.extend<{ rig: Rig }>({
  rig: async ({ context }, use, info) => {
    const faults: string[] = [];
    context.on('weberror', (fault) => faults.push(String(fault.error().stack)));
    context.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
    const rig = new Rig({ javaOptions: QUICK_JAVA });
    await use(rig);
    if (info.status !== info.expectedStatus) console.error(rig.logs());
    await rig.close();
    expect(faults).toEqual([]);
  },
});
