// Plain JavaScript on Node's own modules, because it runs before anything is installed or compiled.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const ROOT = join(import.meta.dirname, '..');
export const MAIN = join(ROOT, 'dist/server/cli/main.js');
const LOCK = join(ROOT, '.set-up.lock');

const COMMON_INPUTS = ['shared', 'tsconfig.base.json', 'package-lock.json', 'scripts/notices.js'];
const PARTS = [
  {
    name: 'server',
    inputs: ['server', 'rolldown.config.js', ...COMMON_INPUTS],
    outputs: ['dist/server', 'dist/shared'],
    commands: [
      ['node_modules/typescript/bin/tsc', '-p', 'server', '--noCheck', '--emitDeclarationOnly'],
      ['node_modules/rolldown/bin/cli.mjs', '--config'],
    ],
  },
  {
    name: 'client',
    inputs: ['client', 'vite.config.ts', ...COMMON_INPUTS],
    outputs: ['dist/client'],
    commands: [['node_modules/vite/bin/vite.js', 'build', '--logLevel', 'warn']],
  },
];

const inRoot = (path) => join(ROOT, path);
const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

/** Whether it succeeded. Its output goes to stderr, because stdout is for results. */
export function attempt(command, args, options) {
  return spawnSync(command, args, { cwd: ROOT, stdio: ['ignore', 2, 2], ...options }).status === 0;
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

function filesIn(path) {
  if (!statSync(path).isDirectory()) return /\.(test|rig)\.tsx?$/.test(path) ? [] : [path];
  const names = readdirSync(path).filter((name) => name !== 'node_modules' && !name.startsWith('.'));
  return names.sort().flatMap((name) => filesIn(join(path, name)));
}

/** Of content and not of times, which a checkout or a copy changes. */
function digestOf({ inputs }) {
  const hash = createHash('sha1');
  for (const file of inputs.map(inRoot).flatMap(filesIn))
    hash.update(file.slice(ROOT.length)).update(readFileSync(file));
  return hash.digest('hex');
}

const stampOf = ({ name }) => inRoot(`dist/.${name}-built`);
const isStale = (part) => !part.outputs.map(inRoot).every(existsSync) || textOf(stampOf(part)) !== digestOf(part);

/** Whether a package is missing, or not the version in the lock file. Tools count only when there is a build to do. */
function needsInstall() {
  const { packages } = JSON.parse(textOf(inRoot('package-lock.json')));
  const versionAt = (path) => JSON.parse(textOf(inRoot(`${path}/package.json`)) ?? '{}').version;
  const wrong = Object.entries(packages)
    .filter(([path, { version, optional }]) => path && !optional && versionAt(path) !== version)
    .map(([, locked]) => locked);
  return wrong.some(({ dev, devOptional }) => !dev && !devOptional) || (wrong.length > 0 && PARTS.some(isStale));
}

function install() {
  console.error('Installing packages...');
  const args = ['install', '--include=dev', '--no-save', '--ignore-scripts', '--no-audit', '--no-fund'];
  const done = attempt('npm', [...args, '--loglevel=warn'], { shell: process.platform === 'win32' });
  if (!done) fail('The packages could not be installed. Check the messages above, then try again.');
}

function compile(part) {
  console.error(`Building the ${part.name}...`);
  const digest = digestOf(part);
  for (const path of [stampOf(part), ...part.outputs.map(inRoot)]) rmSync(path, { recursive: true, force: true });
  // Test runners set NODE_ENV, which would make Vite bundle React's slow development build.
  const options = { env: { ...process.env, NODE_ENV: 'production' }, stdio: ['ignore', 'ignore', 2] };
  const done = part.commands.every((command) => attempt(process.execPath, command, options));
  if (!done) fail(`The ${part.name} could not be built.`);
  if (existsSync(MAIN)) chmodSync(MAIN, 0o755);
  writeFileSync(stampOf(part), digest);
}

function isAlive(pid) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Two commands started together in a fresh clone would otherwise undo each other's work. */
async function alone(work) {
  for (;;) {
    try {
      writeFileSync(LOCK, String(process.pid), { flag: 'wx' });
      break;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      await sleep(200);
      const holder = Number(textOf(LOCK));
      if (holder === process.pid || !isAlive(holder)) rmSync(LOCK, { force: true });
    }
  }
  try {
    work();
  } finally {
    rmSync(LOCK, { force: true });
  }
}

/** Installs and builds whatever is missing or out of date. */
export async function setUp({ mayInstall = true } = {}) {
  const mustInstall = () => mayInstall && needsInstall();
  if (!mustInstall() && !PARTS.some(isStale)) return;
  await alone(() => {
    if (mustInstall()) install();
    PARTS.filter(isStale).forEach(compile);
  });
}
