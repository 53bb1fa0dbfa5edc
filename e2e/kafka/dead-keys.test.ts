import { startReceiver } from '../../server/notify/receiver.rig.ts';
import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const EPOCH = 1_700_000_000_000;
const read = { format: 'csv', key: 1, time: 2, value: 3 };
const [WARM, SILENT] = [
  { name: 'warm', band: 'high' },
  { name: 'silent', silent: '1h' },
];

const line = (key, second, value) => `${key},${EPOCH + second * 1000},${value}`;
const pathOf = ({ id }, action) => `alarms/${encodeURIComponent(id)}/${action}`;
const alarmsOf = async (app) => (await app.call('GET', 'alarms')).alarms;
const untilOpen = (app, open) => app.waitFor(({ alarms }) => alarms?.open === open);

function start(rig, topic, watch, to) {
  const pipeline = { name: topic, brokers: rig.brokers.split(','), source: { kafka: topic }, read };
  const outputs = { events: { takes: 'episodes', to } };
  const file = rig.file('pipeline.yaml', JSON.stringify({ ...pipeline, rule: { threshold: 30, watch }, outputs }));
  return rig.start(['run', file, '--workers', 1]);
}

test('an added silent watch finds the dead keys once, and a retired one stays away, with two instances', async ({
  rig,
}) => {
  const [topic, events, receiver] = [await rig.topic('plant', 2), rig.name('events'), await startReceiver()];
  const readingsOf = (partition) =>
    [line(`dead-${partition}`, 0, 40), line(`alive-${partition}`, 7200, 1)].map((value) => ({ partition, value }));
  await rig.judge.send(topic, [0, 1].flatMap(readingsOf));
  const to = [{ kafka: events }, { webhook: receiver.url }];
  const [one, two] = [await start(rig, topic, [WARM], to), await start(rig, topic, [WARM], to)];
  await one.waitFor(
    ({ workers }) => workers.length === 2 && workers.every(({ partitions }) => partitions.length === 1),
  );
  await untilOpen(one, 2);

  await one.putRule({ watch: [WARM, SILENT] });
  await two.restart();
  await untilOpen(one, 4);
  const silences = (await alarmsOf(one)).filter(({ kind }) => kind === 'silent');
  const { rows } = await one.call('POST', 'episodes', { all: true, watch: [SILENT] });
  expect(silences.map(({ id }) => id).sort()).toEqual(rows.map(({ id }) => id).sort());

  const warm = (await alarmsOf(one)).find(({ kind }) => kind === 'band');
  const refused = await one.request('POST', `/api/pipelines/${topic}/${pathOf(warm, 'retire')}`);
  expect(refused).toMatchObject({ status: 409, body: { error: { code: 'not_silent' } } });
  for (const silence of silences) await one.call('POST', pathOf(silence, 'retire'));
  await untilOpen(two, 0);
  await expect.poll(() => JSON.stringify(receiver.bodies)).toContain('taken out of service');

  // A renamed watch looks back again, and finds the key that has died since.
  await rig.judge.send(topic, [{ partition: 0, value: line('new', 14_400, 1) }]);
  await untilOpen(one, 1);
  await two.putRule({ watch: [WARM, { ...SILENT, name: 'dead' }] });
  await expect.poll(() => alarmsOf(one)).toMatchObject([{ key: 'alive-0', watch: 'dead' }]);
  const ofDead = (await eventsIn(rig, events)).filter(({ key }) => key.startsWith('dead'));
  expect(ofDead.map(({ key, watch, reason = 'opened' }) => `${key} ${watch} ${reason}`).sort()).toEqual(
    ['dead-0', 'dead-1'].flatMap((key) =>
      ['silent opened', 'silent retired', 'warm opened', 'warm retired'].map((what) => `${key} ${what}`),
    ),
  );
});

test('a pipeline without sinks keeps its alarms and what was said of them, however far back they began', async ({
  rig,
}) => {
  const topic = await rig.topic('plant');
  await rig.judge.send(topic, [line('dead', 0, 1), line('sold', 0, 40), line('warm', 0, 45), line('warm', 7200, 40)]);
  const app = await start(rig, topic, [WARM, SILENT], []);
  await untilOpen(app, 4);
  const find = async (key, watch) => (await alarmsOf(app)).find((each) => each.key === key && each.watch === watch);
  await app.call('POST', pathOf(await find('sold', 'silent'), 'retire'));
  await app.call('POST', pathOf(await find('dead', 'silent'), 'acknowledge'));
  await app.call('POST', pathOf(await find('warm', 'warm'), 'acknowledge'));
  await untilOpen(app, 2);
  await app.kill();

  // More than it reads at a start.
  const later = Array.from({ length: 100_100 }, (_, step) => line('warm', 7201 + step, 40));
  await rig.judge.send(topic, later);
  await app.restart();
  await app.waitFor(({ alarms }) => alarms && !alarms.lookingBack);
  expect(await alarmsOf(app)).toMatchObject([
    { key: 'dead', start: EPOCH, acknowledged: true },
    { key: 'warm', start: EPOCH, durationMs: 107_300_000, extreme: 45, acknowledged: true },
  ]);
  expect((await app.status()).totals.in).toBe(100_000);
});
