import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { attempt, fail } from './set-up.js';

const PACKAGES = {
  javac: 'default-jdk-headless',
  mvn: 'maven',
  kcat: 'kcat',
  python3: 'python3',
  chromium: 'chromium',
  'firefox-esr': 'firefox-esr',
  mawk: 'mawk',
  mlr: 'miller',
  'prometheus-alertmanager': 'prometheus-alertmanager',
};
const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export const chromiumOnPath = () => CHROMIUM_NAMES.map(onPath).find(Boolean);
export const firefoxOnPath = () => onPath('firefox-esr') ?? onPath('firefox');

/** As root on Debian or Ubuntu, installs the commands that are missing. Anyone else is told what to install. */
export function requireCommands(...commands) {
  const packages = commands.filter((command) => !onPath(command)).map((command) => PACKAGES[command]);
  if (packages.length === 0) return;
  if (process.getuid?.() === 0 && onPath('apt-get')) {
    const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
    attempt('apt-get', ['update', '-qq'], options);
    if (attempt('apt-get', ['install', '-qq', '--no-install-recommends', ...packages], options)) return;
  }
  fail(`These tests need system packages. On Debian or Ubuntu: sudo apt-get install ${packages.join(' ')}`);
}

/** The one on PATH, else Playwright's, else the system's package. */
export async function requireChromium() {
  if (chromiumOnPath()) return;
  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath())) return;
  // Playwright's download lacks the system libraries that the package brings along, and only root can add those.
  const withLibraries = process.getuid?.() === 0 ? ['--with-deps'] : [];
  if (attempt(process.execPath, ['node_modules/@playwright/test/cli.js', 'install', ...withLibraries, 'chromium']))
    return;
  requireCommands('chromium');
}
