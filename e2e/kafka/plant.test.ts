import { DAY_MS } from '../../shared/time-units.ts';
import { auditEvents, eventsByHand, NO_EVENT_FLAWS } from '../plant/by-hand.ts';
import { loadPlant, PLANT_RULE, plantPipeline } from '../plant/plant.ts';
import { LIGHT_JAVA, RUN_PEER } from '../support/judge.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const PARTITIONS = 4;

async function plantOn(rig, rule = PLANT_RULE) {
  const [name, high, low, events] = ['plant', 'high', 'low', 'events'].map((word) => rig.name(word));
  const topics = { source: await rig.topic('readings', PARTITIONS), high, low, events };
  const file = rig.file('plant.yaml', JSON.stringify(plantPipeline(name, topics, rule)));
  return { name, ...topics, start: (...flags) => rig.start(['run', file, ...flags]) };
}

/** Waits until the source has been worked off, and gives the events. */
async function expectEventsByHand(rig, plant, app) {
  const source = await rig.judge.read(plant.source);
  await app.waitFor(({ totals }) => totals.in === source.length);
  const owed = eventsByHand(plant.name, source, await app.revisions());
  const events = await waitFor(
    () => eventsIn(rig, plant.events),
    ({ length }) => length >= owed.length,
  ).catch(() => eventsIn(rig, plant.events));
  expect(auditEvents(events, owed)).toEqual(NO_EVENT_FLAWS);
  return events;
}

async function expectEventsOfPreview(app, events) {
  const { rows } = await app.call('POST', 'episodes', { all: true, take: 5000 });
  const facts = (list, names) => list.map((item) => names.map((name) => item[name]).join()).sort();
  const [opened, closed] = ['opened', 'closed'].map((kind) => events.filter(({ event }) => event === kind));
  const ended = rows.filter(({ open }) => !open);
  const names = ['id', 'watch', 'severity', 'key', 'group', 'start'];
  expect(facts(opened, names)).toEqual(facts(rows, names));
  expect(facts(closed, ['id', 'durationMs', 'extreme'])).toEqual(facts(ended, ['id', 'durationMs', 'extreme']));
  expect((await app.call('POST', 'preview', { all: true })).episodes.count).toBe(opened.length);
  expect((await app.status()).episodes.count).toBe(rows.length - ended.length);
}

// Each seed ends at another time of day, since doors are opened only from 6 to 20 h.
test.for([1, 2, 3])(
  'one pipeline finds all nine faults of the plant and no other, with seed %i',
  async (seed, { rig }) => {
    const plant = await plantOn(rig);
    const faults = await loadPlant(rig, plant.source, { seed, end: Date.UTC(2025, 0, 1, seed * 8) / 1000 });
    const app = await plant.start();
    const events = await expectEventsByHand(rig, plant, app);

    expect(faults).toHaveLength(9);
    for (const fault of faults) expect(events).toContainEqual(expect.objectContaining({ ...fault, event: 'opened' }));
    expect(new Set(events.map(({ key }) => key))).toEqual(new Set(faults.map(({ key }) => key)));
    await expectEventsOfPreview(app, events);
  },
);

test('a week of the plant opens whole, for the fleet and for one device', async ({ rig }) => {
  const plant = await plantOn(rig);
  await loadPlant(rig, plant.source, { days: 7 });
  const tally = `kcat -b "$0" -C -t "$1" -e -q -f '%k\\n' | awk '$0 == "fz-018" { own++ } END { print NR, own }'`;
  const counted = await rig.spawn('bash', ['-c', tally, rig.brokers, plant.source]).output();
  const [fleet, device] = counted.split(' ').map(Number);
  const app = await plant.start();
  await app.waitFor(({ totals }) => totals.in === fleet);

  for (const [only, readings] of [
    [undefined, fleet],
    [['fz-018'], device],
  ]) {
    const { covered } = await app.call('POST', 'chart', { spanMs: 8 * DAY_MS, only });
    expect(covered).toMatchObject({ readings, cutShort: null });
    expect((covered.to - covered.from) / DAY_MS).toBeCloseTo(7);
  }
});

/** Spoils every third line of a device, in turn in each of these ways, and for a while all those of one. */
const SPOIL = `{ n = ++count[$1] }
  n % 12 == 3 || ($1 == "fz-001" && n > 20 && n < 60) { sub(/"temperature":[^,]*/, "\\"temperature\\":\\"n/a\\"") }
  n % 12 == 6 { sub(/"ts":[0-9]*/, "\\"ts\\":5000") }
  n % 12 == 9 { sub(/"ts":17/, "\\"ts\\":16") }
  n % 12 == 0 { sub(/,"humidity".*/, "}") }
  { print }`;

test('rejected readings, odd times and missing fields neither hide a fault nor raise an alarm', async ({ rig }) => {
  const plant = await plantOn(rig);
  const faults = await loadPlant(rig, plant.source, { days: 0.2, end: Date.UTC(2025, 0, 1, 12) / 1000, edit: SPOIL });
  const app = await plant.start();
  const events = await expectEventsByHand(rig, plant, app);

  expect((await app.status()).totals.rejected).toBeGreaterThan(0);
  expect(faults.map(({ key }) => key)).toEqual(expect.arrayContaining(events.map(({ key }) => key)));
  await expectEventsOfPreview(app, events);
});

test('watches on new fields, added while two instances run, begin at the cut-overs', async ({ rig }) => {
  const first = { name: 'too-warm', band: 'high', hold: '1s' };
  const added = [
    { name: 'humid', value: 'humidity', above: 85, hold: '1s' },
    { name: 'door', when: 'doorOpen', unless: "field('inService')" },
  ];
  const plant = await plantOn(rig, { ...PLANT_RULE, watch: [first] });
  const load = rig.spawn(RUN_PEER, ['Load', rig.brokers, plant.source, 'plant', 100_000, 'lz4', 1, 500], {
    env: LIGHT_JAVA,
  });
  const apps = await Promise.all([plant.start('--workers', 1), plant.start('--workers', 1)]);
  const isShared = ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length > 0);
  await apps[0].waitFor((status) => isShared(status) && status.episodes?.count > 0);

  await apps[1].putRule({ watch: [first, ...added] });
  const isAdded = ({ watch }) => watch !== first.name;
  await waitFor(
    async () => new Set((await eventsIn(rig, plant.events)).filter(isAdded).map((it) => it.watch + it.partition)),
    ({ size }) => size === added.length * PARTITIONS,
  );
  await load.kill();
  const events = await expectEventsByHand(rig, plant, apps[0]);
  const open = events.reduce((count, { event }) => count + (event === 'opened' ? 1 : -1), 0);
  for (const app of apps) await app.waitFor(({ episodes }) => episodes.count === open);
});
