import { expect, test } from '../support/vitest.ts';

const EPOCH = 1_700_000_000_000;
const read = { format: 'json', key: 'device', time: 'ts', value: 'celsius', group: 'type' };
const watch = [
  { name: 'warm', band: 'high' },
  { name: 'heiß', above: 90, severity: 'critical' },
];

const reading = (device, celsius, second = 0, type = 'pump') =>
  JSON.stringify({ device, type, ts: EPOCH + second * 1000, celsius });
const inAnHour = () => Date.now() + 3_600_000;
const acknowledgePath = ({ id }) => `alarms/${encodeURIComponent(id)}/acknowledge`;

function start(rig, topic, to, ...flags) {
  const pipeline = { name: topic, brokers: rig.brokers.split(','), source: { kafka: topic }, read };
  const outputs = { events: { takes: 'episodes', to } };
  const file = rig.file('pipeline.yaml', JSON.stringify({ ...pipeline, rule: { threshold: 30, watch }, outputs }));
  return rig.start(['run', file, '--workers', 1, ...flags]);
}

const untilCounted = (app, counts) => expect.poll(async () => (await app.status()).alarms).toMatchObject(counts);

test('two instances share acknowledgements and mutes, over more alarms than a summary lists', async ({ rig }) => {
  const topic = await rig.topic('plant', 2);
  const pumps = Array.from({ length: 400 }, (_, n) => ({ partition: n % 2, value: reading(`pump-${n}`, 40) }));
  await rig.judge.send(topic, [...pumps, { partition: 1, value: reading('Öl:1', 95, 0, 'fan') }]);
  const to = [{ kafka: rig.name('events') }];
  const [one, two] = [await start(rig, topic, to), await start(rig, topic, to)];
  const isShared = ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length === 1);
  for (const app of [one, two]) {
    await app.waitFor(isShared);
    await untilCounted(app, { open: 402, needAttention: 402, critical: 1 });
  }
  const { alarms } = await one.call('GET', 'alarms');
  expect(alarms).toHaveLength(402);
  expect(alarms[0]).toMatchObject({ key: 'Öl:1', watch: 'heiß', group: 'fan', value: 95, acknowledged: false });
  expect((await two.call('GET', 'alarms')).alarms).toEqual(alarms);
  const { body: metrics } = await two.request('GET', '/metrics');
  expect(metrics).toContain(`sidestream_open_alarms{pipeline="${topic}",watch="warm",severity="warning"} 401\n`);
  expect(metrics).toContain(`sidestream_forgotten_keys_total{pipeline="${topic}"} 0\n`);

  const [first, second] = await Promise.all(
    [one, two].map((app, at) => app.call('POST', acknowledgePath(alarms[0]), { author: `person ${at}` })),
  );
  expect(second.acknowledgement).toEqual(first.acknowledgement);
  const mute = await one.call('POST', 'mutes', { group: 'pump', until: inAnHour(), note: 'service' });
  await two.putRule({ basedOn: 1, threshold: 31 });
  await two.restart();
  for (const app of [one, two]) await untilCounted(app, { open: 402, needAttention: 1, critical: 0 });
  expect(await two.call('GET', 'mutes')).toEqual({ mutes: [mute] });

  await rig.judge.send(topic, [
    { partition: 0, value: reading('pump-new', 40) },
    { partition: 1, value: reading('Öl:1', 50, 1, 'fan') },
    { partition: 1, value: reading('Öl:1', 99, 2, 'fan') },
  ]);
  for (const app of [one, two]) await untilCounted(app, { open: 403, needAttention: 2, critical: 1 });
  const closed = await one.request('POST', `/api/pipelines/${topic}/${acknowledgePath(alarms[0])}`);
  expect(closed).toMatchObject({ status: 404, body: { error: { message: expect.stringContaining('closed') } } });
  await two.call('DELETE', `mutes/${mute.id}`);
  await untilCounted(one, { needAttention: 403 });
});

test('they move with the rule from a watcher to a file and to Kafka, and go with --reset', async ({ rig }) => {
  const topic = await rig.topic('plant');
  await rig.judge.send(topic, [
    ...Array.from({ length: 60 }, (_, n) => reading(`pump-${n}`, 40)),
    reading('fan-1', 40, 0, 'fan'),
  ]);
  const startIn = (to, ...flags) => start(rig, topic, to, '--state', 'state', ...flags);
  const watcher = await startIn([]);
  await untilCounted(watcher, { open: 61 });
  const { alarms } = await watcher.call('GET', 'alarms');
  await watcher.call('POST', acknowledgePath(alarms.find(({ key }) => key === 'pump-59')));
  await watcher.call('POST', 'mutes', { key: 'fan-1', until: inAnHour() });
  await untilCounted(await watcher.restart(), { open: 61, needAttention: 59 });
  await watcher.stop();

  const [file, kafka] = [{ file: 'events.jsonl' }, { kafka: rig.name('events') }];
  for (const [to, flags, needAttention] of [
    [[file], [], 59],
    [[file, kafka], ['--resume'], 59],
    [[file, kafka], ['--reset'], 61],
  ] as const) {
    const app = await startIn(to, ...flags);
    await app.waitFor((status) => status.alarms?.open === 61);
    expect((await app.call('GET', 'alarms')).needAttention).toBe(needAttention);
    await app.stop();
  }
});
