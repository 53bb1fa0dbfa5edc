import { defineConfig } from '@playwright/test';
import { chromiumOnPath, headlessShellOnPath } from './scripts/system.js';

export default defineConfig({
  testDir: 'e2e/browser',
  testMatch: '*.spec.ts',
  globalSetup: './e2e/support/global-setup.ts',
  // Each test runs a server beside its browser. More of them would starve a small machine.
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 1000 },
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: headlessShellOnPath() ?? chromiumOnPath() },
  },
});
