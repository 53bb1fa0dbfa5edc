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
const HEADLESS_SHELL = 'chromium-headless-shell';
const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Debian keeps nginx in /usr/sbin, which only root has on the PATH. */
export const onPath = (name) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'].map((folder) => join(folder, name)).find(existsSync);

export const chromiumOnPath = () => CHROMIUM_NAMES.map(onPath).find(Boolean);
/** Chromium without the browser's own interface, which the whole one builds anew for each test at a cost of seconds. */
export const headlessShellOnPath = () => onPath(HEADLESS_SHELL);
export const firefoxOnPath = () => onPath('firefox-esr') ?? onPath('firefox');

const mayInstall = () => process.getuid?.() === 0 && onPath('apt-get');
const systemctl = (...args) => attempt('systemctl', args, { stdio: 'ignore' });

/** Whether it succeeded. It leaves the machine's own services alone, and a new one starts neither now nor at boot. */
function install(packages) {
  const services = existsSync('/run/systemd/system') ? packages.filter((name) => SERVICES.includes(name)) : [];
  // The package would start or restart a unit of its name, and bring its own configuration.
  if (services.some((service) => systemctl('cat', service))) return false;
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  attempt('apt-get', ['update', '-qq'], options);
  const done =
    services.every((service) => systemctl('mask', '--runtime', service)) &&
    attempt('apt-get', ['install', '-qq', '--no-install-recommends', ...packages], options);
  for (const service of services) {
    systemctl('unmask', '--runtime', service);
    if (systemctl('disable', service)) console.error(`The service ${service} is new, and has been left disabled.`);
  }
  return done;
}

/** As root on Debian or Ubuntu, installs the commands that are missing. Anyone else is told what to install. */
export function requireCommands(...commands) {
  const packages = commands.filter((command) => !onPath(command)).map((command) => PACKAGES[command]);
  if (packages.length === 0) return;
  if (mayInstall() && install(packages)) return;
  fail(`These tests need system packages. On Debian or Ubuntu: sudo apt-get install ${packages.join(' ')}`);
}

/** Root on Debian gets the headless shell. Otherwise it is the one on PATH, else Playwright's, else the system's package. */
export async function requireChromium() {
  if (headlessShellOnPath() || (mayInstall() && install([HEADLESS_SHELL])) || chromiumOnPath()) return;
  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath())) return;
  // Playwright's download lacks the system libraries that the package brings along, and only root can add those.
  const withLibraries = process.getuid?.() === 0 ? ['--with-deps'] : [];
  if (attempt(process.execPath, ['node_modules/@playwright/test/cli.js', 'install', ...withLibraries, 'chromium']))
    return;
  requireCommands('chromium');
}
