import { eventsIn } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const START = 1_700_000_000_000;
const at = (minute) => START + minute * 60_000;
const incidents = [200, 600, 800].map((minute, pump) => ({
  from: at(minute),
  to: at(minute + 30),
  key: `pump_${pump}`,
}));

/** Four pumps with brief spikes, of which three overheat once. */
const lines = Array.from({ length: 4000 }, (_, index) => {
  const [key, time] = [`pump_${index % 4}`, at(index >> 2)];
  const isHot = incidents.some((each) => each.key === key && each.from <= time && time <= each.to);
  const value = 60 + ((index * 7919) % 101) / 10 + (isHot ? 15 : 0) + (index % 131 === 0 ? 30 : 0);
  return `${key},${time},${value}`;
});

test('incidents outlive a crash, and a suggested watch does live what its figures say', async ({ rig }) => {
  const [topic, alarms] = [await rig.topic('pumps'), rig.name('alarms')];
  const start = (name, watch, to) => {
    const read = { format: 'csv', key: 1, time: 2, value: 3 };
    const pipeline = { name, brokers: rig.brokers.split(','), source: { kafka: topic }, read };
    const file = JSON.stringify({ ...pipeline, rule: { threshold: 80, watch }, outputs: { out: to } });
    return rig.start(['run', rig.file(`${name}.yaml`, file)]);
  };
  await rig.judge.send(topic, lines);
  const app = await start(topic, undefined, { takes: 'high', to: [{ kafka: rig.name('high') }] });
  await app.waitFor(({ totals }) => totals.in === lines.length);

  const rows = incidents.map(({ from, to, key }) => [key, new Date(from).toJSON(), new Date(to).toJSON()].join(';'));
  const body = ['Device;Start;End', ...rows].join('\r\n');
  const reply = await fetch(new URL(`/api/pipelines/${topic}/incidents/read`, app.url), { method: 'POST', body });
  expect(await app.call('GET', 'incidents')).toEqual([]);
  await app.call('PUT', 'incidents', await reply.json());
  await expect(app.call('PUT', 'incidents', [{ from: 2, to: 1 }])).rejects.toThrow(/400.*\[0\]\.to/);
  await expect(app.call('POST', 'suggest', { value: 'humidty' })).rejects.toThrow(/400.*humidty/);
  await app.restart();
  await app.waitFor(({ totals }) => totals.in === lines.length);
  expect(await app.call('GET', 'incidents')).toEqual(incidents);
  expect(await app.revisions()).toHaveLength(1);

  const { candidates, leftOut } = await app.call('POST', 'suggest', { all: true, falseAlarms: 3 });
  const [{ watch, ...figures }] = candidates;
  expect([figures.caught, leftOut]).toEqual([3, { caught: 3, of: 3 }]);
  expect(await app.call('POST', 'score', { all: true, watch })).toMatchObject(figures);

  const live = await start(rig.name('live'), watch, { takes: 'episodes', to: [{ kafka: alarms }] });
  await live.waitFor(({ totals }) => totals.in === lines.length);
  const opened = (await eventsIn(rig, alarms)).filter(({ event }) => event === 'opened');
  const isFalse = ({ key, start, durationMs }) =>
    !incidents.some((each) => each.key === key && each.from <= start + durationMs && start + durationMs <= each.to);
  expect([opened.length, opened.filter(isFalse).length]).toEqual([figures.alarms, figures.falseAlarms]);
});

test('a view token can score but not save incidents', async ({ rig }) => {
  const file = rig.file('pumps.csv', ['device,time,value', ...lines].join('\n'));
  const app = await rig.start(['run', '--file', file, '--threshold', 80, '--view-token', 'only-for-looking-at-it']);
  await app.waitFor(({ state }) => state === 'finished');
  const asViewer = async (method, path, body) => {
    const headers = { authorization: 'Bearer only-for-looking-at-it' };
    return (await fetch(new URL(`/api/pipelines/pumps/${path}`, app.url), { method, headers, body })).status;
  };
  expect(await asViewer('PUT', 'incidents', JSON.stringify(incidents))).toBe(403);
  expect(await asViewer('POST', 'score', JSON.stringify({ watch: { above: 80 }, incidents }))).toBe(200);
  expect(await app.call('GET', 'incidents')).toEqual([]);
});
