import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startReceiver } from '../../server/notify/receiver.rig.ts';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../support/public-data.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const KILLS = 4;

/** Writes a pipeline file, as JSON is YAML too. */
function start(rig, topic, { read, rule }, to, ...flags) {
  const pipeline = { name: topic, brokers: rig.brokers.split(','), source: { kafka: topic }, read, rule };
  const outputs = { alarms: { takes: 'episodes', to } };
  return rig.start(['run', rig.file('pipeline.yaml', JSON.stringify({ ...pipeline, outputs })), ...flags]);
}

/** Sends the lines in parts, and kills the pipeline after each part but the last. */
async function sendWithKills(rig, app, topic, lines) {
  const size = Math.ceil(lines.length / (KILLS + 1));
  for (let sent = 0; sent < lines.length; sent += size) {
    const part = lines.slice(sent, sent + size);
    await rig.judge.send(topic, part.slice(0, size / 2));
    await app.waitFor(({ totals }) => totals.in > sent);
    await rig.judge.send(topic, part.slice(size / 2));
    if (sent + size < lines.length) await app.restart();
  }
  return app.waitFor(({ totals }) => totals.in === lines.length);
}

/** The events must be those of the episodes that a preview finds: each once, and no others. */
async function expectEventsOfPreview(app, events) {
  const { rows } = await app.call('POST', 'episodes', { all: true, take: 5000 });
  const facts = (list, names) => list.map((item) => names.map((name) => item[name]).join()).sort();
  const [opened, closed] = ['opened', 'closed'].map((kind) => events.filter(({ event }) => event === kind));
  const ended = rows.filter(({ open }) => !open);
  expect(facts(opened, ['id', 'key', 'start'])).toEqual(facts(rows, ['id', 'key', 'start']));
  expect(facts(closed, ['id', 'durationMs', 'extreme'])).toEqual(facts(ended, ['id', 'durationMs', 'extreme']));
  expect((await app.status()).episodes.count).toBe(rows.length - ended.length);
  return rows;
}

test("a machine's readings give the same 7 episodes through a topic, with kill -9", async ({ rig, skip }) => {
  skip(!hasPublicData, NO_PUBLIC_DATA);
  const lines = readFileSync(publicFile('data/nab_machine_temperature.csv'), 'utf8').trim().split('\n').slice(1);
  const [topic, alarms] = [await rig.topic('machine'), rig.name('alarms')];
  const read = { format: 'csv', key: null, time: 1, value: 2 };
  const rule = { threshold: 52, watch: { band: 'low', deadband: 5, hold: '60m' } };
  const app = await start(rig, topic, { read, rule }, [{ kafka: alarms }]);
  await sendWithKills(rig, app, topic, lines);
  expect(await expectEventsOfPreview(app, await eventsIn(rig, alarms))).toHaveLength(7);
});

const WAVES = {
  read: { format: 'csv', key: 1, time: 2, value: 3 },
  rule: { threshold: 30, keys: { pump_7: 25 }, watch: { band: 'high', deadband: 2, hold: '30s' } },
};
const waves = (count) =>
  Array.from({ length: count }, (_, step) => {
    const pump = step % 20;
    return `pump_${pump},${1_700_000_000_000 + step * 100},${(30 + 10 * Math.sin(step / (60 + pump * 20))).toFixed(1)}`;
  });

test.for([['kafka'], ['file'], ['kafka', 'file']].map((kinds) => ({ kinds })))(
  'kill -9 neither repeats nor drops an event, in $kinds',
  async ({ kinds }, { rig }) => {
    const topic = await rig.topic('pumps');
    const places = { kafka: rig.name('alarms'), file: join(rig.folder, 'alarms.jsonl') };
    const to = kinds.map((kind) => ({ [kind]: places[kind] }));
    const app = await start(rig, topic, WAVES, to);
    await sendWithKills(rig, app, topic, waves(20_000));

    const inFile = () => readFileSync(places.file, 'utf8').trim().split('\n');
    for (const kind of kinds) {
      const events = kind === 'kafka' ? await eventsIn(rig, places.kafka) : inFile().map((line) => JSON.parse(line));
      expect((await expectEventsOfPreview(app, events)).length).toBeGreaterThan(100);
    }
  },
);

test('removing the watch closes open episodes at the cut-over of an idle topic', async ({ rig }) => {
  const [topic, alarms] = [await rig.topic('pumps'), rig.name('alarms')];
  await rig.judge.send(topic, ['pump_1,1700000000000,40', 'pump_1,1700000060000,41']);
  const app = await start(rig, topic, WAVES, [{ kafka: alarms }]);
  await app.waitFor(({ episodes }) => episodes?.count === 1);
  const { revision } = await app.putRule({ watch: null });
  await expect
    .poll(() => eventsIn(rig, alarms))
    .toMatchObject([{ event: 'opened' }, { event: 'closed', reason: 'watch_removed', offset: 2, revision }]);
  expect((await rig.judge.read(alarms)).map(({ key }) => key)).toEqual(['pump_1', 'pump_1']);
});

test("a restarted instance shows the open episodes of another's idle partition", async ({ rig }) => {
  const [topic, alarms] = [await rig.topic('pumps', 2), rig.name('alarms')];
  const opening = (partition) => ({
    partition,
    value: `pump_${partition},1700000000,40\npump_${partition},1700000060,41`,
  });
  await rig.judge.send(topic, [opening(0), opening(1)]);
  const startOne = (state) => start(rig, topic, WAVES, [{ kafka: alarms }], '--workers', 1, '--state', state);
  const apps = [await startOne('one'), await startOne('two')];
  const isShared = ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length === 1);
  for (const app of apps) await app.waitFor(isShared);
  const { episodes } = await apps[0].status();
  expect(episodes.count).toBe(2);

  await apps[1].kill();
  const summaries = `sidestream.${topic}.summaries`;
  await rig.judge.deleteRecords(summaries, 0, (await rig.judge.endOffsets(summaries))[0]);
  await apps[1].restart();
  const shown = (await apps[1].waitFor(({ state }) => state === 'running')).episodes;
  expect([shown.count, new Set(shown.longest)]).toEqual([2, new Set(episodes.longest)]);
});

test('a dead receiver holds nothing up, and gets its alarms when it is back, even after kill -9', async ({ rig }) => {
  const receiver = Object.assign(await startReceiver(), { answer: 'reset' });
  const topic = await rig.topic('pumps');
  const now = Date.now();
  await rig.judge.send(topic, [`pump_1,${now - 60_000},40`, `pump_1,${now},41`]);
  const app = await start(rig, topic, WAVES, [{ webhook: receiver.url }]);
  await app.waitFor(({ webhooks }) => webhooks[0]?.failure);

  await rig.judge.send(topic, [`pump_1,${now + 1000},20`]);
  const status = await app.waitFor(({ totals, webhooks }) => totals.in === 3 && webhooks[0].waiting === 2);
  expect(JSON.stringify(status) + app.stdout + app.stderr).not.toContain('s3cret');

  await app.kill();
  receiver.answer = 200;
  await app.restart();
  await expect.poll(() => receiver.bodies.map(({ event }) => event)).toEqual(['opened', 'closed']);
  expect(receiver.bodies[0].text).toMatch(/`pump_1`: .* is 41, above 30\. Since .* UTC \(1 min\)/);
  await app.waitFor(({ webhooks }) => webhooks[0]?.waiting === 0 && webhooks[0].failure === null);
});

test.for([
  ['a topic', (rig) => [{ kafka: rig.name('alarms') }]],
  ['nowhere', () => []],
])(
  'after partitions are added, no episode of a moved key stays open, with events going to %s',
  async ([, to], { rig }) => {
    const topic = await rig.topic('freezers', 2);
    const keys = Array.from({ length: 100 }, (_, key) => `fz-${key}`);
    const epoch = Date.now() - 3_600_000;
    const recordOf = (key, minute, value, partition) => ({
      key,
      partition,
      value: `${key},${epoch + minute * 60_000},${value}`,
    });
    const read = { format: 'csv', key: 1, time: 2, value: 3 };
    const watch = [
      { name: 'warm', band: 'high' },
      { name: 'silent', silent: '5m' },
    ];
    await rig.judge.send(
      topic,
      keys.map((key) => recordOf(key, 0, 40)),
    );
    const app = await start(rig, topic, { read, rule: { threshold: 30, watch } }, to(rig));
    await app.waitFor(({ episodes }) => episodes?.count === keys.length);

    await rig.judge.addPartitions(topic, 9);
    await app.waitFor(({ partitions }) => partitions === 9);
    const [dead, ...alive] = keys;
    const recover = (minute) =>
      rig.judge.send(
        topic,
        alive.map((key, at) => recordOf(key, minute, 10, at % 9)),
      );
    await recover(1);
    await app.waitFor(({ episodes }) => episodes.count === 1);
    for (const minute of [4, 8]) await recover(minute);
    const { episodes } = await app.waitFor(
      ({ totals, episodes }) => totals.in === keys.length + alive.length * 3 && episodes.count > 1,
    );
    expect(episodes.longest.map(({ key, watch }) => `${key} ${watch}`).sort()).toEqual([
      `${dead} silent`,
      `${dead} warm`,
    ]);
  },
);
