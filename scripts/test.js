// npm test [-- unit|kafka|browser [ARGUMENTS FOR ITS RUNNER]]
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { attempt, fail, setUp } from './set-up.js';
import { firefoxOnPath, requireChromium, requireCommands } from './system.js';

const reportOf = (suite) => `node_modules/.cache/${suite}-tests.json`;
const vitest = (project) => [
  ...['node_modules/vitest/vitest.mjs', 'run', '--project', project],
  ...['--reporter=default', '--reporter=json', `--outputFile.json=${reportOf(project)}`],
];
const SUITES = {
  unit: vitest('unit'),
  kafka: vitest('kafka'),
  browser: ['node_modules/@playwright/test/cli.js', 'test'],
};

const [only, ...args] = process.argv.slice(2);
if (only && !Object.hasOwn(SUITES, only)) fail(`Name one of the suites: ${Object.keys(SUITES).join(', ')}.`);
const suites = only ? [only] : Object.keys(SUITES);

await setUp();
if (only !== 'unit') requireCommands('javac', 'mvn', 'kcat', 'python3');
if (suites.includes('kafka')) requireCommands('prometheus-alertmanager', 'promtool', 'git');
if (suites.includes('browser')) requireCommands('nginx');
if (suites.includes('browser')) await requireChromium();
if (suites.includes('browser') && !firefoxOnPath()) requireCommands('firefox-esr');

/** A long run ends far from where a suite reported. */
function repeatFailures(suite) {
  if (!existsSync(reportOf(suite))) return;
  for (const { name, message, assertionResults } of JSON.parse(readFileSync(reportOf(suite), 'utf8')).testResults) {
    if (message) console.error(`${name}: ${message}`);
    for (const { status, fullName, failureMessages } of assertionResults)
      if (status === 'failed') console.error(`${name}: ${fullName}\n${failureMessages.join('\n').slice(0, 1500)}`);
  }
}

const failed = [];
for (const suite of suites) {
  if (suite !== 'unit' && !process.env.KAFKA_BROKERS) {
    // One broker for both suites. It ends with this process.
    const { createJiti } = await import('jiti');
    const { QUICK_JAVA, startCluster } = await createJiti(import.meta.url).import('../e2e/support/cluster.ts');
    const { brokers } = await startCluster({ javaOptions: QUICK_JAVA }, console).catch((error) => fail(error.message));
    process.env.KAFKA_BROKERS = brokers.join(',');
  }
  rmSync(reportOf(suite), { force: true });
  if (!attempt(process.execPath, [...SUITES[suite], ...args], { stdio: 'inherit' })) failed.push(suite);
}
if (suites.length > 1) failed.forEach(repeatFailures);
if (failed.length > 0) fail(`Failed: ${failed.join(', ')}. Run one suite again with "npm test -- ${failed[0]}".`);
