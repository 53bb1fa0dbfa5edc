import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/set-up.js';
import { Instance } from '../support/instance.ts';
import { expect, test } from '../support/vitest.ts';
import { linesIn } from './files.rig.ts';

const EXAMPLES = 'node_modules/sidestream/docs/examples';
const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');

const PROGRAM = `
import { outputTag, type ProcessFunction, start } from 'sidestream';

const low = outputTag<number>('low');
// @ts-expect-error The tag takes numbers.
export const wrong: ProcessFunction = ({ key }, context) => context.output(low, key);

const pipeline = await start({ name: 'typed', source: { generator: 'stocks', count: 100 }, rule: { threshold: 50 } });
await pipeline.done;
const count: number = pipeline.status().totals.in;
console.log(count);
`;

async function install(rig) {
  const packed = await rig.spawn('npm', ['pack', ROOT, '--json']).output();
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const packages = [`./${JSON.parse(packed)[0].filename}`, `@types/node@${devDependencies['@types/node']}`];
  rig.file('package.json', '{ "type": "module" }');
  const flags = ['--prefer-offline', '--no-audit', '--no-fund', '--engine-strict'];
  await rig.spawn('npm', ['install', ...packages, ...flags]).output();
  return join(rig.folder, 'node_modules/.bin/sidestream');
}

async function expectDemo(rig, command) {
  const demo = await new Instance((port) => rig.spawn(command, ['--port', port])).restart();
  const page = (await demo.request('GET', '/')).body;
  const assets = page.match(/(?<=(src|href)=")[^"]+/g);
  expect(assets.join()).toMatch(/\.js.*\.css|\.css.*\.js/);
  for (const asset of assets) expect([asset, (await demo.request('GET', asset)).status]).toEqual([asset, 200]);

  // Totals come from a worker's thread, and previews from the windows' thread.
  await demo.waitFor(({ totals }) => totals.bands.high > 0 && totals.bands.low > 0);
  expect((await demo.call('POST', 'preview', { threshold: 0, last: 100 })).bands).toEqual({ low: 0, high: 100 });
  const { code, stderr } = await demo.stop();
  expect(code).toBe(0);
  expect(stderr).not.toMatch(/Warning/);
}

async function expectExamples(rig, command) {
  const topic = await rig.topic('sensor');
  await rig.judge.send(topic, ['sensor_1,1547718199,35.8']);
  const flags = ['--brokers', rig.brokers, '--topic', topic, '--name', topic, '--no-dashboard'];
  const sensors = rig.spawn(command, ['run', `${EXAMPLES}/code/sensors.yaml`, ...flags]);
  await expect.poll(() => sensors.stdout).toBe('high> SensorReading(sensor_1,1547718199,35.8)\n');
  await sensors.stop();

  await rig.spawn(process.execPath, [`${EXAMPLES}/code/start.js`]).output();
  expect(['result1', 'result2'].flatMap((name) => linesIn(join(rig.folder, name)))).toHaveLength(100);
}

async function expectTypedProgram(rig) {
  rig.file('program.ts', PROGRAM);
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  expect(await rig.spawn(process.execPath, [TSC, 'program.ts', ...flags]).ended).toMatchObject({ code: 0, stdout: '' });
  expect(await rig.spawn(process.execPath, ['program.js']).output()).toBe('100\n');
}

test('the packed tarball works in an empty folder', { timeout: 400_000 }, async ({ rig }) => {
  const command = await install(rig);
  await expectDemo(rig, command);
  await expectExamples(rig, command);
  await expectTypedProgram(rig);
});

test("a worker's bundle leaves out the schemas and the Kafka client, which would slow every start", () => {
  const bundle = readFileSync(join(ROOT, 'dist/server/runtime/worker-thread.js'), 'utf8');
  const packages = [...bundle.matchAll(/^\/\/\W*(?:region )?node_modules\/([\w.-]+)/gm)].map(([, name]) => name);
  expect(packages).toContain('birpc');
  expect(packages.filter((name) => name === 'zod' || name === 'kafkajs')).toEqual([]);
});
