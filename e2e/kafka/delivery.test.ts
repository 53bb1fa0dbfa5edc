import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/set-up.js';
import { startReceiver } from '../../server/notify/receiver.rig.ts';
import { loadPlant, plantPipeline } from '../plant/plant.ts';
import { startAlertmanager } from '../support/alertmanager.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { pipelineFile } from './files.rig.ts';

const RULE = { threshold: 30, watch: { band: 'high', severity: 'critical' } };
const READ = { format: 'json', key: 'id', time: 'ts', value: 'temperature' };

const reading = (id, temperature) => JSON.stringify({ id, ts: Date.now(), temperature });
const toldBy = ({ bodies }) => bodies.flatMap((body) => body.events ?? body).map(({ key, event }) => `${key} ${event}`);
const isDelivered = ({ webhooks }) => webhooks.length > 0 && webhooks.every(({ waiting }) => waiting === 0);

test('the plant’s past is one digest, and a real Alertmanager shows its alarms and sees them resolve', async ({
  rig,
}) => {
  const [chat, people] = [await startReceiver(), await startReceiver()];
  const alertmanager = await startAlertmanager(rig, people.url);
  const [name, high, low, events] = ['plant', 'high', 'low', 'events'].map((word) => rig.name(word));
  const source = await rig.topic('readings', 4);
  const plant = plantPipeline(name, { source, high, low, events });
  Object.assign(plant.outputs, {
    chat: { takes: 'episodes', to: [{ webhook: chat.url }] },
    pager: { takes: 'episodes', where: "severity == 'critical'", to: [{ alertmanager: alertmanager.url }] },
    all: { takes: 'episodes', where: "severity != 'critical'", to: [{ alertmanager: alertmanager.url }] },
  });
  // What the devices do depends on the time of day.
  const end = Date.UTC(2025, 0, 1, 12);
  const faults = await loadPlant(rig, source, { end: end / 1000 });
  const app = await rig.start(['run', rig.file('plant.yaml', JSON.stringify(plant)), '--workers', 2]);

  const open = faults.filter(({ watch }) => ['silent', 'overheating', 'stuck', 'battery', 'humid'].includes(watch));
  const named = (list) => list.map(({ key, watch, alertname = watch }) => `${key} ${alertname}`).sort();
  const firing = await waitFor(alertmanager.alerts, ({ length }) => length >= open.length);
  expect(named(firing.map(({ labels }) => labels))).toEqual(named(open));
  expect(firing.find(({ labels }) => labels.alertname === 'overheating')).toMatchObject({
    labels: { pipeline: name, group: 'pump', severity: 'critical' },
    annotations: { summary: expect.stringMatching(/temperature is \S+ °C, above 90\. Since/), limit: '90' },
    generatorURL: expect.stringContaining(`${app.url}/?pipeline=${name}&`),
  });
  expect((await app.waitFor(isDelivered)).workers).toHaveLength(2);
  expect(chat.bodies).toMatchObject([{ event: 'digest', count: (await eventsIn(rig, events)).length }]);
  expect(named(chat.bodies[0].open)).toEqual(named(open));

  const notified = (status) => people.bodies.flatMap(({ alerts }) => alerts).filter((each) => each.status === status);
  await waitFor(() => notified('firing').length === open.length);
  await app.restart();
  const healthy = firing.map(({ labels: { key, group } }) => {
    // The plant has one decimal. The last value of a silent key would be stuck if it came again.
    const temperature = { freezer: -20.55, chiller: 4.05, pump: 58.05 }[group];
    const values = {
      device: key,
      type: group,
      ts: end,
      temperature,
      humidity: 45,
      battery: 100,
      doorOpen: false,
    };
    return `${key}\t${JSON.stringify(values)}\n`;
  });
  await rig.kcat(['-P', '-K', '\t', '-t', source], healthy.join(''));
  const resolved = await waitFor(
    () => notified('resolved'),
    ({ length }) => length >= open.length,
  );
  expect(named(resolved.map(({ labels }) => labels))).toEqual(named(open));
  expect(new Set(resolved.map(({ annotations }) => annotations.reason))).toEqual(new Set(['recovered']));
  expect(await alertmanager.alerts()).toEqual([]);

  expect((await app.call('POST', 'outputs/pager/test')).receivers).toMatchObject([{ status: 200, failure: null }]);
  expect(await alertmanager.alerts()).toMatchObject([{ labels: { alertname: 'test' } }]);
});

test('of two instances one sends, both show its failure, and the other goes on with its mutes', async ({ rig }) => {
  const receiver = await startReceiver();
  const topic = await rig.topic('in', 2);
  const outputs = {
    high: { takes: 'high', to: [{ kafka: rig.name('high') }] },
    chat: { takes: 'episodes', to: [{ webhook: receiver.url }] },
  };
  const [, file] = pipelineFile(rig, {
    name: rig.name('job'),
    source: { kafka: topic },
    read: READ,
    rule: RULE,
    outputs,
  });
  const send = (partition, ...lines) => rig.kcat(['-P', '-t', topic, '-p', partition], `${lines.join('\n')}\n`);
  const apps = await Promise.all([1, 2].map(() => rig.start(['run', file, '--workers', 1])));
  const isShared = ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length === 1);
  for (const app of apps) await app.waitFor(isShared);
  const mute = await apps[0].call('POST', 'mutes', { key: 'muted', until: Date.now() + 3_600_000 });
  await waitFor(async () => (await apps[1].call('GET', 'mutes')).mutes.length);

  await send(0, reading('a', 40));
  await send(1, reading('muted', 40), reading('b', 40));
  await waitFor(() => receiver.bodies.length >= 2);
  for (const app of apps) await app.waitFor(isDelivered);
  receiver.answer = 503;
  await send(1, reading('b', 20));
  for (const app of apps) await app.waitFor(({ webhooks: [status] }) => status.failure && status.waiting === 1);
  expect(toldBy(receiver).sort()).toEqual(['a opened', 'b opened']);

  const senders = apps.filter(({ stderr }) => stderr.includes('status 503'));
  expect(senders).toHaveLength(1);
  await senders[0].kill();
  receiver.answer = 200;
  await waitFor(() => receiver.bodies.length >= 3);
  await apps.find((app) => app !== senders[0]).call('DELETE', `mutes/${mute.id}`);
  await waitFor(() => receiver.bodies.length >= 4);
  expect(toldBy(receiver).slice(2)).toEqual(['b closed', 'muted opened']);
});

test('a file sends what waits before the process ends, and a stop repeats nothing', async ({ rig }) => {
  const receiver = await startReceiver();
  const input = rig.file('in.jsonl', `${reading('a', 40)}\n${reading('a', 20)}\n`);
  const outputs = { chat: { takes: 'episodes', to: [{ webhook: receiver.url }] } };
  const settings = { source: { file: input }, read: READ, rule: RULE, outputs };
  const publicUrl = ['--public-url', 'http://localhost/plant?token=s3cret'];
  await rig.sidestream([...pipelineFile(rig, settings), ...publicUrl]).output();
  expect(toldBy(receiver)).toEqual(['a opened', 'a closed']);
  expect(receiver.bodies[0].url).toMatch(/^http:\/\/localhost\/plant\/\?pipeline=/);

  receiver.bodies.length = 0;
  const [, file] = pipelineFile(rig, { ...settings, source: { file: input, follow: true } });
  const app = await rig.start(['run', file]);
  await app.waitFor(({ totals }) => totals.in === 2);
  await app.stop();
  expect(toldBy(receiver)).toEqual(['a opened', 'a closed']);
  appendFileSync(input, `${reading('b', 40)}\n`);
  await (await app.restart()).waitFor(({ totals }) => totals.in === 3);
  await app.stop();
  expect(toldBy(receiver).slice(2)).toEqual(['b opened']);
});

const isText = (text, longest) => typeof text === 'string' && text.length > 0 && text.length <= longest;

/** What each service's documentation asks of a body. Gives the text that people see. */
const SERVICES = {
  slack: ({ text }) => isText(text, 4000) && text,
  discord: ({ content, allowed_mentions }) => isText(content, 2000) && allowed_mentions.parse.length === 0 && content,
  teams({ type, attachments: [{ contentType, content }] }) {
    const isCard = contentType === 'application/vnd.microsoft.card.adaptive' && content.type === 'AdaptiveCard';
    return type === 'message' && isCard && URL.canParse(content.actions[0].url) && content.body[0].inlines[0].text;
  },
  pagerduty: ({ routing_key, event_action, dedup_key, payload: { summary, source, severity }, links }) =>
    routing_key.length === 32 &&
    ['trigger', 'resolve'].includes(event_action) &&
    ['critical', 'error', 'warning', 'info'].includes(severity) &&
    [isText(dedup_key, 255), isText(summary, 1024), isText(source, 255), URL.canParse(links[0].href)].every(Boolean) &&
    summary,
};

test('the manual’s recipes send what their services ask for, also as a test message', async ({ rig }) => {
  const names = Object.keys(SERVICES);
  const receivers = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await startReceiver()])));
  for (const name of names) receivers[name].answer = (body) => (SERVICES[name](body) ? 202 : 400);
  const manual = readFileSync(join(ROOT, 'docs/alarms.md'), 'utf8').split('### Recipes')[1];
  const recipes = [...manual.matchAll(/```yaml\noutputs:\n( {2}(\w+):.*?)```/gs)].map(([, yaml, name]) =>
    yaml.replace(/webhook: "[^"]*"/, `webhook: "${receivers[name].url}"`),
  );
  expect(recipes.join().match(/webhook: "http:\/\/127\.0\.0\.1:/g)).toHaveLength(
    recipes.join().match(/webhook:/g).length,
  );
  const key = `<!channel> @everyone [a](https://example.com) "${'x'.repeat(1500)}`;
  const input = rig.file('in.jsonl', `${reading(key, 40)}\n`);
  const head = Object.entries({ source: { file: input, follow: true }, read: READ, rule: RULE });
  const yaml = [...head.map(([name, value]) => `${name}: ${JSON.stringify(value)}`), 'outputs:', recipes.join('')];
  const env = { PAGERDUTY_KEY: 's3cret'.padEnd(32, '0') };
  const app = await rig.start(['run', rig.file('plant.yaml', yaml.join('\n')), '--view-token', 'viewer'], { env });
  const shown = (name) => receivers[name].bodies.map(SERVICES[name]);

  await waitFor(() => names.every((name) => shown(name).length === 1));
  appendFileSync(input, `${reading(key, 20)}\n`);
  await waitFor(() => names.every((name) => shown(name).length === 2));
  for (const name of names) {
    const answers = (await app.call('POST', `outputs/${name}/test`)).receivers;
    expect(answers).toEqual([{ kind: 'webhook', name: new URL(receivers[name].url).host, status: 202, failure: null }]);
    const [opened, closed, tried] = shown(name);
    expect(opened).toContain('temperature is 40, above 30');
    expect(closed).toContain('recovered');
    expect(tried).toContain('test message');
    expect(opened + closed).not.toMatch(/<!channel|@everyone|https:\/\/example/);
  }
  expect(receivers.pagerduty.bodies.map(({ event_action }) => event_action).join()).toBe(
    'trigger,resolve,trigger,resolve',
  );
  const [first, second, third, fourth] = receivers.pagerduty.bodies.map(({ dedup_key }) => dedup_key);
  expect([second, fourth]).toEqual([first, third]);

  expect(JSON.stringify(Object.values(receivers))).not.toContain(app.token);
  const saved = readFileSync(join(rig.folder, 'state-1/plant/rules.jsonl'), 'utf8');
  expect(JSON.stringify(await app.status()) + app.stderr + saved).not.toContain('s3cret');
  expect((await app.request('POST', '/api/pipelines/plant/outputs/constructor/test')).status).toBe(404);
  app.token = 'viewer';
  expect((await app.request('POST', '/api/pipelines/plant/outputs/slack/test')).status).toBe(403);
});
