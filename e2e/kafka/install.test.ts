import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/set-up.js';
import { Instance } from '../support/instance.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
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

async function install(rig, ...packages) {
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

async function expectPlant(rig, command) {
  const example = readFileSync(join(rig.folder, EXAMPLES, 'plant.yaml'), 'utf8');
  const name = rig.name('plant');
  const file = rig.file('plant.yaml', example.replace(/(?<=name: |kafka: )plant/g, name));
  // About six hours of 300 devices.
  const count = 108_000;
  await rig.spawn(command, ['feed', 'plant', '--topic', name, '--count', count]).output();
  const flags = ['--brokers', rig.brokers, '--workers', 1];
  const plant = await new Instance((port) => rig.spawn(command, ['run', file, ...flags, '--port', port])).restart();
  const { totals, written } = await plant.waitFor((status) => status.totals.in === count);
  expect(totals.rejected).toBe(0);
  expect(await rig.judge.readAtLeast(`${name}-high`, totals.bands.high)).toHaveLength(totals.bands.high);
  const events = await waitFor(
    () => eventsIn(rig, `${name}-events`),
    ({ length }) => length >= written.events,
  );
  expect(events).toContainEqual(expect.objectContaining({ event: 'opened', watch: 'overheating', key: 'pump-012' }));
  expect((await plant.stop()).code).toBe(0);
}

/** The packages whose code a server bundle holds, as the bundler's own comments tell. */
const packagesIn = (bundle) =>
  [...bundle.matchAll(/^\/\/\W*(?:region )?\S*node_modules\/((?:@[\w.-]+\/)?[\w.-]+)/gm)].map(([, name]) => name);

function expectNotices(rig) {
  const dist = join(rig.folder, 'node_modules/sidestream/dist');
  const textOf = (...path) => readFileSync(join(dist, ...path), 'utf8');
  const expected = { client: ['react', 'recharts', 'socket.io-client', '@fontsource-variable/inter'] };
  for (const folder of ['server/cli', 'server/runtime', 'server/split', 'server/window']) {
    const bundles = readdirSync(join(dist, folder)).filter((name) => name.endsWith('.js'));
    expected[folder] = bundles.flatMap((name) => packagesIn(textOf(folder, name)));
  }
  expect(expected['server/cli']).toContain('kafkajs');
  for (const [folder, packages] of Object.entries(expected)) {
    const notices = textOf(folder, 'THIRD-PARTY-NOTICES.txt').split(/^-{80}\n/m);
    for (const name of new Set(packages)) {
      const notice = notices.find((text) => text.startsWith(`${name} `));
      expect(notice, `${name} in ${folder}`).toMatch(/permission|redistribution/i);
    }
  }
}

async function expectTypedProgram(rig) {
  rig.file('program.ts', PROGRAM);
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  expect(await rig.spawn(process.execPath, [TSC, 'program.ts', ...flags]).ended).toMatchObject({ code: 0, stdout: '' });
  expect(await rig.spawn(process.execPath, ['program.js']).output()).toBe('100\n');
}

test('the packed tarball works in an empty folder', { timeout: 400_000 }, async ({ rig }) => {
  const [{ filename }] = JSON.parse(await rig.spawn('npm', ['pack', ROOT, '--json']).output());
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const command = await install(rig, `./${filename}`, `@types/node@${devDependencies['@types/node']}`);
  expectNotices(rig);
  await expectDemo(rig, command);
  await expectExamples(rig, command);
  await expectPlant(rig, command);
  await expectTypedProgram(rig);
});

test('an install from a Git URL builds itself, and runs the plant', { timeout: 400_000 }, async ({ rig }) => {
  // A repository of the files as they are now, committed or not.
  const repository = join(rig.folder, 'sidestream.git');
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  const git = (...args) =>
    rig.spawn('git', [...author, '--git-dir', repository, '--work-tree', ROOT, ...args]).output();
  await rig.spawn('git', ['init', '--bare', repository]).output();
  await git('add', '--all');
  await git('commit', '--no-verify', '--message', 'All files');
  await expectPlant(rig, await install(rig, `git+file://${repository}`));
});

test("a worker's bundle leaves out the schemas and the Kafka client, which would slow every start", () => {
  const packages = packagesIn(readFileSync(join(ROOT, 'dist/server/runtime/worker-thread.js'), 'utf8'));
  expect(packages).toContain('birpc');
  expect(packages.filter((name) => name === 'zod' || name === 'kafkajs')).toEqual([]);
});
