// No container engine or service manager is needed: each test runs what its file says, as a plain process.
import { appendFileSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { ROOT } from '../../scripts/set-up.js';
import { Instance } from '../support/instance.ts';
import { expect, test } from '../support/vitest.ts';
import { linesIn } from './files.rig.ts';

const textOf = (path) => readFileSync(join(ROOT, path), 'utf8');
const DOCKERFILE = textOf('Dockerfile');
const STATE = '/var/lib/sidestream';

/** Variables as `A=1 B=2`, with the state in one of the test's folders. */
const variablesOf = (line, state) =>
  Object.fromEntries(line.split(' ').map((pair) => pair.replace(STATE, state).split('=')));
const imageVariables = (state) => variablesOf(/^ENV (.*)/m.exec(DOCKERFILE)[1], state);

/** The address that it prints has the machine's name, so this calls it on loopback. */
async function start(rig, args, env) {
  const instance = await new Instance((port) => rig.sidestream([...args, '--port', port], { env })).restart();
  instance.url = `http://127.0.0.1:${new URL(instance.url).port}`;
  return instance;
}

const statusWithoutToken = async ({ url }, path) => (await fetch(url + path)).status;

test.for([undefined, ''])(
  'the image, with SIDESTREAM_TOKEN=%j, shows nothing without a token',
  async (token, { rig }) => {
    const command = JSON.parse(/^CMD (.*)/m.exec(DOCKERFILE)[1]);
    const demo = await start(rig, command, { ...imageVariables('volume'), SIDESTREAM_TOKEN: token });
    for (const path of ['/api/pipelines', '/metrics']) {
      expect(await statusWithoutToken(demo, path)).toBe(401);
      expect((await demo.request('GET', path)).status).toBe(200);
    }

    const healthCheck = /^HEALTHCHECK .*\\\n +CMD (.*)/m.exec(DOCKERFILE)[1].replace('http://127.0.0.1:3000', demo.url);
    const [program, ...args] = JSON.parse(healthCheck);
    expect((await rig.spawn(program, args).ended).code).toBe(0);
    expect((await demo.stop()).code).toBe(0);
    expect((await rig.spawn(program, args).ended).code).toBe(1);
  },
);

/** Of what the rules select, with one for each alternative of a `=~`. */
function selectorsInRules() {
  const { rules } = parse(textOf('deploy/prometheus-rules.yaml')).groups[0];
  const selectors = rules.flatMap(({ expr }) => [...expr.matchAll(/(sidestream_\w+)(?:\{(\w+)=~?"(.*?)"\})?/g)]);
  return selectors.flatMap(([, name, label, values]) =>
    label ? values.split('|').map((value) => [name, `,${label}="${value}"`]) : [[name, '']],
  );
}

test("the manifest's instances share its pipeline, pass its probes and export what the alerts need", async ({
  rig,
}) => {
  const documents = parseAllDocuments(textOf('deploy/kubernetes.yaml')).map((document) => document.toJS());
  const [{ data }, { spec }] = ['ConfigMap', 'StatefulSet'].map((kind) => documents.find((it) => it.kind === kind));
  const [container] = spec.template.spec.containers;
  const name = rig.name('sensor');
  rig.file('etc/sidestream/pipeline.yaml', data['pipeline.yaml'].replaceAll('sensor', name));
  const args = [...container.args.map((word) => word.replace(/^\//, '')), '--workers', 1];
  expect(container.volumeMounts).toContainEqual({ name: spec.volumeClaimTemplates[0].metadata.name, mountPath: STATE });

  const startPod = async (volume) => {
    const pod = await start(rig, args, { ...imageVariables(volume), SIDESTREAM_TOKEN: 'of-the-secret' });
    return Object.assign(pod, { token: 'of-the-secret' });
  };
  const probe = (pod, kind) => statusWithoutToken(pod, container[`${kind}Probe`].httpGet.path);
  const pods = await Promise.all(['volume-0', 'volume-1'].map(startPod));
  // The topic is missing, which no restart would mend.
  expect(await Promise.all(['startup', 'liveness', 'readiness'].map((it) => probe(pods[0], it)))).toEqual([
    200, 200, 503,
  ]);

  await rig.load(await rig.topic('sensor', 2), 1000);
  const isShared = ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length === 1);
  const { workers } = await pods[0].waitFor((status) => isShared(status) && status.totals.in === 1000);
  for (const pod of pods) await expect.poll(() => probe(pod, 'readiness')).toBe(200);

  const { body: metrics } = await pods[0].request('GET', '/metrics');
  expect(selectorsInRules()).not.toEqual([]);
  for (const [metric, labels] of selectorsInRules())
    expect(metrics).toContain(`\n${metric}{pipeline="${name}"${labels}} `);

  const saved = JSON.parse(readFileSync(join(rig.folder, 'volume-1', name, 'instance-1.json'), 'utf8'));
  expect(workers.map((worker) => worker.name)).toContain(`${saved.name}.1`);
});

test('the alerts fire for their faults, and only then', async ({ rig }) => {
  const tests = join(import.meta.dirname, 'prometheus-rules.test.yaml');
  expect(await rig.spawn('promtool', ['test', 'rules', tests]).output()).toContain('SUCCESS');
});

test("the manual's configuration of Prometheus is valid", async ({ rig }) => {
  rig.file('prometheus-rules.yaml', textOf('deploy/prometheus-rules.yaml'));
  rig.file('sidestream-view-token', 'to-view');
  const config = rig.file('prometheus.yml', /^```yml\n(.*?)^```/ms.exec(textOf('docs/deploying.md'))[1]);
  expect(await rig.spawn('promtool', ['check', 'config', config]).output()).toContain('6 rules found');
});

test("the unit's command goes on exactly from the manual's backup", async ({ rig }) => {
  const unit = textOf('deploy/sidestream.service');
  const args = /^ExecStart=.* sidestream (.*)/m.exec(unit)[1].replace(' /etc/', ' etc/').split(' ');
  const volume = join(rig.folder, 'volume');
  const env = variablesOf(/^Environment=(.*)/m.exec(unit)[1], volume);
  const source = rig.file('volume/in.csv', 'value\n31\n1\nbroken\n');
  const writeTo = (folder) => {
    const high = join(volume, folder, 'high.csv');
    const outputs = { high: { takes: 'high', to: [{ file: high }] }, low: { takes: 'low' } };
    const pipeline = {
      source: { file: source, follow: true },
      read: { value: 'value' },
      rule: { threshold: 30 },
      outputs,
    };
    rig.file('etc/sidestream/pipeline.yaml', JSON.stringify(pipeline));
    return high;
  };

  const before = writeTo('before');
  const service = await start(rig, args, env);
  await service.waitFor(({ totals }) => totals.in === 3);
  await service.putRule({ threshold: 40 });
  await service.call('POST', 'preview', { all: true });
  await service.stop();
  const backUp = /^sudo (tar .*)/m.exec(textOf('docs/deploying.md'))[1].replace(STATE, volume);
  await rig.spawn('sh', ['-c', backUp]).output();

  // The old folder stays, so that no restored file is given the inode that it had.
  renameSync(volume, `${volume}-lost`);
  mkdirSync(volume);
  await rig.spawn('tar', ['-xzf', 'backup.tgz', '-C', volume]).output();
  appendFileSync(source, '35\n45\n');
  const after = writeTo('after');
  const restored = await start(rig, [...args, '--resume'], env);
  await restored.waitFor(({ totals }) => totals.in === 5);
  expect((await restored.stop()).code).toBe(0);
  expect([before, after].map(linesIn)).toEqual([['31'], ['45']]);
});
