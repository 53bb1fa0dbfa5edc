import type { Suggestion } from '../../../shared/tuning.ts';
import { PLANT_READ } from '../../plant/plant.ts';
import type { Scenario } from '../bench.ts';
import { loadedInput } from '../inputs.ts';
import { THRESHOLD } from '../outputs.ts';
import { atMost } from '../report.ts';
import { repeat } from '../rounds.ts';
import { serve } from '../sidestream.ts';
import { median, timed } from '../statistics.ts';

/** A week of 300 devices. */
const READINGS = 4_000_000;
const PREVIEWS = 5;
const INCIDENTS = 8;

/** A search of a cached window, beside previews of the watch that it recommends. */
export const suggest: Scenario = async (bench) => {
  const input = await loadedInput(bench, { format: 'plant', keys: 300, count: READINGS });
  const { searchMs, previewMs } = await repeat(bench, async (rig) => {
    const pipeline = { source: { kafka: input.topic }, read: PLANT_READ, rule: { threshold: THRESHOLD } };
    const instance = await serve(bench, rig, ['run', rig.file('plant.yaml', JSON.stringify(pipeline))]);
    await instance.waitFor(({ state, lag }) => state === 'running' && lag === 0);
    const window = { all: true, group: 'freezer' };
    const { rows } = await instance.call('POST', 'episodes', { ...window, watch: { above: -15, hold: '45m' } });
    const incidents = rows.slice(0, INCIDENTS).map(({ key, start, end }) => ({ key, from: start, to: end ?? start }));

    const [searchMs, { candidates }] = await timed<Suggestion>(() =>
      instance.call('POST', 'suggest', { ...window, incidents, falseAlarms: 5 }),
    );
    const previews = [];
    for (let turn = 0; turn < PREVIEWS; turn++) {
      // Each differs, so that no answer is remembered.
      const watch = { ...candidates[0]!.watch, hold: `${turn + 1}m` };
      previews.push((await timed(() => instance.call('POST', 'preview', { ...window, watch })))[0]);
    }
    await instance.stop();
    return { searchMs, previewMs: median(previews) };
  });
  const peer = { name: 'a preview', value: previewMs };
  return [{ measure: 'Search for a watch', unit: 'ms', ours: searchMs, peer, isRelative: true, target: atMost(50) }];
};
