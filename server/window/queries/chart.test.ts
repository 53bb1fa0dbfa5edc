import { expect, test } from 'vitest';
import { revised, series, topicRig, watching } from '../windows.rig.ts';

const valuesOf = (runs) => runs.map((run) => run.filter((_, index) => index % 2 === 1));

test('past readings stay on the side that they were sent to, under a stepped line', async () => {
  const { ask, history } = topicRig([series(10, () => 35)]);
  Object.assign(
    history,
    revised(
      [{ threshold: 30 }, [{ partition: 0, offset: 2 }]],
      [{ threshold: 40 }, [{ partition: 0, offset: 4 }]],
      [{ threshold: 40, keys: { a: 20 } }],
    ),
  );
  history.cursors = [{ partition: 0, position: 9 }];
  const { totals, steps, newest } = await ask('chart');
  expect(totals.bands).toEqual({ low: 5, high: 5 });
  expect(steps).toEqual([
    { at: 0, revision: 1, thresholds: [30] },
    { at: 4000, revision: 2, thresholds: [40] },
    { at: 9000, revision: 3, thresholds: [20] },
  ]);
  expect(newest[0][0]).toMatchObject({ offset: 8, revision: 2, text: 'a,8000,35', time: 8000 });

  history.cursors = [{ partition: 0, position: 10 }];
  expect((await ask('keys')).rows[0].bands).toEqual([6, 4]);
  history.plan = watching({ file: 'only watched' });
  expect((await ask('chart')).totals.bands).toEqual({ low: 0, high: 10 });
});

test('a line breaks at a gap and where the key was in the other band', async () => {
  const values = [1, 2, 40, 3, 4, 5, 6, 7];
  const { ask } = topicRig([values.map((value, index) => ['a', index * 1000 + (index > 5 ? 60_000 : 0), value])]);
  const { series } = await ask('chart');
  expect(series.map(({ band, runs }) => [band, valuesOf(runs)])).toEqual([
    [
      0,
      [
        [1, 2],
        [3, 4, 5],
        [6, 7],
      ],
    ],
    [1, [[40]]],
  ]);
});

test('thinning keeps every spike, in time order', async () => {
  const spikes = new Map([
    [777, 29],
    [31_234, -50],
    [49_000, 28],
  ]);
  const { ask } = topicRig([series(50_000, (index) => spikes.get(index) ?? index % 7).reverse()]);
  const [{ runs }] = (await ask('chart', { columns: 100 })).series;
  expect(runs).toHaveLength(1);
  expect(runs[0].length).toBeLessThanOrEqual(2 * 202);
  expect(valuesOf(runs)[0]).toEqual(expect.arrayContaining([...spikes.values()]));
  const times = runs[0].filter((_, index) => index % 2 === 0);
  expect(times).toEqual(times.toSorted((one, other) => one - other));
});

test('many keys are drawn as one, unless they were chosen', async () => {
  const { ask } = topicRig([series(1000).map(([, time, value]) => [`k${value % 50}`, time, value])]);
  expect((await ask('chart')).series.map(({ key }) => key)).toEqual([null, null]);
  const only = Array.from({ length: 20 }, (_, index) => `k${index}`);
  expect(new Set((await ask('chart', { only })).series.map(({ key }) => key))).toEqual(new Set(only));
});
