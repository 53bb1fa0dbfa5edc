import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { attempt, fail } from './set-up.js';

const PACKAGES = {
  javac: 'default-jdk-headless',
  mvn: 'maven',
  kcat: 'kcat',
  git: 'git',
  python3: 'python3',
  chromium: 'chromium',
  'firefox-esr': 'firefox-esr',
  mawk: 'mawk',
  mlr: 'miller',
  'prometheus-alertmanager': 'prometheus-alertmanager',
  promtool: 'prometheus',
  nginx: 'nginx',
};
/** Debian starts a service of the same name with each of these. The tests run their own, on loopback. */
const SERVICES = ['prometheus-alertmanager', 'prometheus', 'nginx'];
const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Debian keeps nginx in /usr/sbin, which only root has on the PATH. */
export const onPath = (name) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);

export const chromiumOnPath = () => CHROMIUM_NAMES.map(onPath).find(Boolean);
export const firefoxOnPath = () => onPath('firefox-esr') ?? onPath('firefox');

const systemctl = (...args) => attempt('systemctl', args, { stdio: 'ignore' });

/** Whether it succeeded. A service that is new to the machine starts neither now nor at the next boot. */
function install(packages) {
  const hasSystemd = existsSync('/run/systemd/system');
  const services = packages.filter((name) => hasSystemd && SERVICES.includes(name) && !systemctl('cat', name));
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  attempt('apt-get', ['update', '-qq'], options);
  for (const service of services) systemctl('mask', '--runtime', service);
  const done = attempt('apt-get', ['install', '-qq', '--no-install-recommends', ...packages], options);
  for (const service of services) {
    systemctl('unmask', '--runtime', service);
    systemctl('disable', '--now', service);
  }
  return done;
}

/** As root on Debian or Ubuntu, installs the commands that are missing. Anyone else is told what to install. */
export function requireCommands(...commands) {
  const packages = commands.filter((command) => !onPath(command)).map((command) => PACKAGES[command]);
  if (packages.length === 0) return;
  if (process.getuid?.() === 0 && onPath('apt-get') && install(packages)) return;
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
