import { setTimeout as sleep } from 'node:timers/promises';
import { LIGHT_JAVA, RUN_PEER } from '../support/judge.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { Brokers } from './brokers.ts';

const SENSORS = 5;
const SILENT_SECONDS = 5;
/** Too short for a request to be given up, so that its late reply must not count as time spent caught up. */
const OUTAGE_MS = SILENT_SECONDS * 1000 + 700;

async function watchSilence(rig, word, topic, seconds, brokers = rig.brokers) {
  const name = rig.name(word);
  const pipeline = {
    name,
    source: { kafka: topic },
    read: { format: 'csv', key: 1, time: 2, value: 3 },
    rule: { threshold: 30, watch: [{ name: 'silent', silent: `${seconds}s` }] },
    outputs: { events: { takes: 'episodes', to: [{ kafka: name }] } },
  };
  const file = rig.file(`${word}.yaml`, JSON.stringify(pipeline));
  return { name, app: await rig.start(['run', file, '--brokers', brokers, '--workers', 1]) };
}

test('a key that stops on an idle partition falls silent once, and recovers at its next reading', async ({ rig }) => {
  const topic = await rig.topic('pumps');
  const start = 1_700_000_000_000;
  await rig.judge.send(topic, [`pump_1,${start - 500},20`, `pump_1,${start},21`]);
  const { name, app } = await watchSilence(rig, 'idle', topic, 1);
  const silence = { id: `${name}:0:1:silent`, key: 'pump_1', start };
  await expect.poll(() => eventsIn(rig, name)).toMatchObject([{ ...silence, event: 'opened' }]);
  // A window has no running clock.
  expect((await app.call('POST', 'episodes', { all: true })).rows).toEqual([]);

  await app.restart();
  await app.waitFor(({ state, episodes }) => state === 'running' && episodes?.count === 1);
  await rig.judge.send(topic, [`pump_1,${start + 60_000},22`]);
  await expect
    .poll(() => eventsIn(rig, name))
    .toMatchObject([
      { ...silence, event: 'opened' },
      { ...silence, event: 'closed', reason: 'recovered', durationMs: 60_000 },
      { id: `${name}:0:2:silent`, event: 'opened', start: start + 60_000 },
    ]);
});

test("no outage of ours or the broker's makes a key silent", async ({ rig }) => {
  const { nodes, proxied, wire } = await Brokers.start(rig, undefined, 1);
  const topic = await rig.topic('sensors');
  // The readings' time passes as real time does, and the producer keeps what it cannot send.
  const readings = ['csv', 1_000_000, 'lz4', 1, 1000, SENSORS, 131_072, 100];
  const load = rig.spawn(RUN_PEER, ['Load', rig.brokers, topic, ...readings], { env: LIGHT_JAVA });
  const pipelines = await Promise.all([
    watchSilence(rig, 'killed', topic, SILENT_SECONDS),
    watchSilence(rig, 'paused', topic, SILENT_SECONDS),
    watchSilence(rig, 'cut-off', topic, SILENT_SECONDS, proxied[0]),
  ]);
  const [killed, paused] = pipelines.map(({ app }) => app);
  const untilFlowing = async () => {
    const [end] = await waitFor(() => rig.judge.endOffsets(topic));
    for (const { app } of pipelines) await app.waitFor(({ state, totals }) => state === 'running' && totals.in > end);
  };

  await untilFlowing();
  await killed.kill();
  paused.child.signal('SIGSTOP');
  await wire.cutOffDuring(sleep(OUTAGE_MS));
  paused.child.signal('SIGCONT');
  await killed.restart();

  await untilFlowing();
  nodes[0].freeze();
  await sleep(OUTAGE_MS);
  nodes[0].thaw();

  await untilFlowing();
  await nodes[0].stop('SIGKILL');
  await sleep(OUTAGE_MS);
  await nodes[0].start();

  await untilFlowing();
  await load.kill();
  const lastOffsets = new Map((await rig.judge.read(topic)).map(({ key, offset }) => [key, offset]));
  for (const { name, app } of pipelines) {
    await app.waitFor(({ episodes }) => episodes?.count === SENSORS);
    const events = (await rig.judge.readAtLeast(name, SENSORS)).map(({ value }) => JSON.parse(value).id);
    expect(events.sort()).toEqual([...lastOffsets.values()].map((offset) => `${name}:0:${offset}:silent`).sort());
  }
});
