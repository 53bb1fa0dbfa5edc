import { COMPACTED, EAGER_CLEANER } from '../support/compaction.ts';
import { counted, routing, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const rows = (count, value) => Array.from({ length: count }, (_, n) => `a,${1_700_000_000 + n},${value}`);

test.for(['route', 'watch'])(
  '%s: a topic that is missing, made, deleted and made again is followed',
  async (form, { rig }) => {
    const names = await routing(rig);
    const { topic } = names;
    await rig.judge.deleteTopic(topic);
    const app = await rig.start(names[form]);
    expect(await app.waitFor(({ problem }) => problem)).toMatchObject({
      state: 'retrying',
      problem: { code: 'topic_missing' },
    });

    await rig.judge.createTopic(topic);
    await rig.judge.send(topic, rows(3, 5));
    await app.waitFor(counted(3));
    await rig.judge.deleteTopic(topic);
    await app.waitFor(({ problem }) => problem?.code === 'topic_missing');
    await rig.judge.createTopic(topic);
    await rig.kcat(['-P', '-t', topic], rows(5, 35).join('\n'));
    expect(await app.waitFor(counted(8))).toMatchObject({
      totals: { bands: { low: 3, high: 5 } },
      gaps: [{ kind: 'reset', partition: 0, from: 3, to: 0 }],
      problem: null,
    });
  },
);

test('partitions that are added start at their earliest, also under --from latest', async ({ rig }) => {
  const { topic, high, route } = await routing(rig, 2);
  const app = await rig.start([...route, '--from', 'latest']);
  await app.waitFor(({ state }) => state === 'running');
  await rig.judge.addPartitions(topic, 3);
  await waitFor(() => rig.kcat(['-P', '-t', topic, '-p', 2], 'a,1700000000,35').then(() => true));
  expect(await app.waitFor(counted(1))).toMatchObject({ partitions: 3 });

  await app.kill();
  await rig.judge.addPartitions(topic, 5);
  await waitFor(() => rig.kcat(['-P', '-t', topic, '-p', 4], 'a,1700000001,36').then(() => true));
  await app.restart();
  expect(valuesOf(await rig.judge.readAtLeast(high, 2)).sort()).toEqual(['a,1700000000,35', 'a,1700000001,36']);
});

test('offsets that retention has passed are shown as skipped', async ({ rig }) => {
  const { topic, route } = await routing(rig);
  await rig.judge.send(topic, rows(2, 5));
  const app = await rig.start(route);
  await app.waitFor(counted(2));
  await app.stop();
  await rig.judge.send(topic, rows(10, 35));
  await rig.judge.deleteRecords(topic, 0, 9);
  await app.restart();
  expect(await app.waitFor(counted(5))).toMatchObject({
    totals: { in: 5 },
    gaps: [{ kind: 'skipped', from: 2, to: 9 }],
  });
  expect(app.stderr).toContain('Offsets 2 to 8 of partition 0 were deleted');
});

test('a compacted topic is read to its end', async ({ rig }) => {
  await rig.ownKafka({ properties: EAGER_CLEANER });
  const { topic, high, route } = await routing(rig, 1, COMPACTED);
  const round = (n) => ['a', 'b', 'c', `only-${n}`].map((key) => ({ key, value: `${key},${1_700_000_000 + n},35` }));
  let rounds = 0;
  await waitFor(async () => {
    await rig.judge.send(topic, round(rounds++), 'lz4');
    return rounds > 5 && (await rig.judge.read(topic)).length < rounds * 2.5;
  });

  const app = await rig.start(route);
  const { totals } = await app.waitFor(({ state, lag }) => state === 'running' && lag === 0);
  const routed = valuesOf(await rig.judge.readAtLeast(high, totals.in));
  expect(new Set(routed).size).toBe(totals.in);
  expect(totals.in).toBeLessThan(rounds * 4);
  // The cleaner may have gone on since, so what is left now is a part of what was routed.
  expect(routed).toEqual(expect.arrayContaining(valuesOf(await rig.judge.read(topic))));
});
