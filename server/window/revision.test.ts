import { expect, test } from 'vitest';
import { revised, series, topicRig } from './windows.rig.ts';

const at = (...offsets) => offsets.map((offset, partition) => ({ partition, offset }));

/** Two partitions with the values 0 to 99. The second never ran under revision 3, and both have more than is committed. */
function rigOf() {
  const rig = topicRig([series(100), series(100, undefined, 'b')], undefined, {
    batchSize: 7,
    sizes: { chunkRows: 16 },
  });
  Object.assign(rig.history, {
    plan: { ...rig.history.plan, commitsTo: 'kafka' },
    cursors: [90, 80].map((position, partition) => ({ partition, position, mark: rig.topic.mark })),
    ...revised(
      [{ threshold: 10 }, at(5, 0)],
      [{ threshold: 45 }, at(20, 40)],
      [{ threshold: 0 }, at(50)],
      [{ threshold: 30 }, at(60, 60)],
    ),
  });
  return rig;
}

test('a revision has the readings from its cut-overs to the next, or to what is committed', async () => {
  const { ask } = rigOf();
  const totals = await Promise.all([1, 2, 3, 4].map((revision) => ask('totals', { revision })));
  expect(totals.map(({ bands }) => bands)).toEqual([
    { low: 6 + 11, high: 9 + 29 },
    { low: 26 + 6, high: 4 + 14 },
    { low: 0, high: 10 },
    { low: 0, high: 30 + 20 },
  ]);
  await expect(ask('totals', { revision: 5 })).rejects.toThrow('There is no revision 5. The newest is 4.');
  await expect(ask('totals', { revision: 1, last: 5 })).rejects.toThrow('Give only one');
});

test('a draft over the current rule is compared with what the revision did, also by its pin', async () => {
  const { ask } = rigOf();
  const preview = await ask('preview', { revision: 2 });
  expect(preview).toMatchObject({ changed: 15 + 6, bands: { low: 11 }, current: { bands: { low: 32 } } });
  expect(await ask('preview', { pin: preview.covered.pin })).toEqual(preview);
  expect(await ask('preview', { revision: 2, threshold: 45 })).toMatchObject({ changed: 0 });
  expect((await ask('moved-keys', { revision: 2 })).rows).toEqual([
    { key: 'a', changed: 15 },
    { key: 'b', changed: 6 },
  ]);
});

test('the differences are those to what was sent, and leave out what never was', async () => {
  const { ask } = rigOf();
  const rowsOf = async (query) => (await ask('differences.csv', query)).trim().split('\n');
  const [header, ...rows] = await rowsOf({ revision: 2, threshold: 44 });
  expect(header).toBe('key,time,value,was,band,partition,offset,revision,record');
  expect(rows.map((row) => row.split(',').slice(0, 8).join())).toEqual([
    'a,1970-01-01T00:00:45.000Z,45,low,high,0,45,2',
    'b,1970-01-01T00:00:45.000Z,45,low,high,1,45,2',
  ]);
  const offsetsOf = async (threshold) =>
    (await rowsOf({ all: true, only: ['a'], threshold })).slice(1).map((row) => Number(row.split(',')[6]));
  expect((await offsetsOf(-1))[0]).toBe(5);
  expect((await offsetsOf(100)).at(-1)).toBe(89);
});

test('only a revision whose own readings are gone is cut short', async () => {
  const { ask, topic, history } = rigOf();
  topic.first = 25;
  const coveredBy = async (revision) => (await ask('totals', { revision })).covered;
  expect(await coveredBy(2)).toMatchObject({ cutShort: 'source', readings: 25 + 20 });
  expect(await coveredBy(3)).toMatchObject({ cutShort: null, readings: 10 });
  history.cursors[0].firstRevision = 4;
  history.cutovers.set(3, []);
  expect(await coveredBy(3)).toMatchObject({ cutShort: 'source', readings: 0 });
});
