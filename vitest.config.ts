import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // A Kafka test waits for much of its time, but runs several processes. More of them would starve a small machine.
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['{shared,server,client}/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'kafka',
          include: ['e2e/{kafka,faults}/**/*.test.ts'],
          globalSetup: 'e2e/support/global-setup.ts',
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
    ],
  },
});
