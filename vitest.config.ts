import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['{shared,server,client}/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'kafka',
          include: ['e2e/{kafka,faults}/**/*.test.ts'],
          globalSetup: 'e2e/support/global-setup.ts',
          // Each file runs several processes, which on a small machine would starve those of another.
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
    ],
  },
});
