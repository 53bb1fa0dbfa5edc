// npm test [-- unit|kafka|browser [ARGUMENTS FOR ITS RUNNER]]
import { attempt, fail, setUp } from './set-up.js';
import { firefoxOnPath, requireChromium, requireCommands } from './system.js';

const vitest = (project) => ['node_modules/vitest/vitest.mjs', 'run', '--project', project];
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

const failed = [];
for (const suite of suites) {
  if (suite !== 'unit' && !process.env.KAFKA_BROKERS) {
    // One broker for both suites. It ends with this process.
    const { createJiti } = await import('jiti');
    const { QUICK_JAVA, startCluster } = await createJiti(import.meta.url).import('../e2e/support/cluster.ts');
    const { brokers } = await startCluster({ javaOptions: QUICK_JAVA }, console).catch((error) => fail(error.message));
    process.env.KAFKA_BROKERS = brokers.join(',');
  }
  if (!attempt(process.execPath, [...SUITES[suite], ...args], { stdio: 'inherit' })) failed.push(suite);
}
if (failed.length > 0) fail(`Failed: ${failed.join(', ')}. Run one suite again with "npm test -- ${failed[0]}".`);
