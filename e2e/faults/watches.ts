// The plant's eight watches, with seconds for minutes, so that most commits carry events and an outage outlasts a silence.
import { PLANT_RULE } from '../plant/plant.ts';
import type { Random } from './random.ts';

/** Shorter than any pause of an instance, and than the silences that the load plants. */
const SILENT = '6s';

const TIMES: Record<string, object> = {
  'too-warm': { hold: '2s' },
  'too-cold': { hold: '1s' },
  overheating: { hold: '1s' },
  humid: { hold: '1s' },
  door: { hold: '2s' },
  silent: { silent: SILENT },
  stuck: { stuck: '3s' },
};

const { pump: _, ...groups } = PLANT_RULE.groups;

/** Pumps have the shared threshold, which lies among their usual values. */
export const RULE = {
  threshold: 58,
  groups,
  watch: PLANT_RULE.watch.map((watch) => ({ ...watch, ...TIMES[watch.name] })),
};

/** Moves the threshold, two limits and a hold while episodes are open, and now and then does without a watch. */
export function draftAtRandom(random: Random) {
  const changes: Record<string, object> = {
    humid: { above: random.between(85, 94), hold: `${random.between(0, 3)}s` },
    battery: { below: random.between(13, 16) },
  };
  const removed = random.between(1, 5) === 1 ? 'door' : undefined;
  return {
    threshold: random.between(560, 610) / 10,
    watch: RULE.watch.filter(({ name }) => name !== removed).map((watch) => ({ ...watch, ...changes[watch.name] })),
  };
}
