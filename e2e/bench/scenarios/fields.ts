import type { Scenario } from '../bench.ts';
import { loadedInput } from '../inputs.ts';
import { sidestreamRace } from '../race.ts';
import { atLeast } from '../report.ts';
import { inTurn } from '../rounds.ts';
import type { Work } from '../sidestream.ts';
import { FEWER, lapRows } from './throughput.ts';

const SITES = 9;

/** As the peers' `SiteRule` expects it. */
const bySite = (fahrenheit: string): Work => ({
  read: { group: 'site', compute: { fahrenheit }, value: 'fahrenheit' },
  rule: { groups: Object.fromEntries(Array.from({ length: SITES }, (_, site) => [`plant-${site}`, 82 + site])) },
  // True of every record, so that the condition saves no writing.
  where: 'battery < 100',
});

/** What groups, a computed value, a condition and `previous` cost, beside the plain split of the same topic. */
export const fields: Scenario = async (bench) => {
  const input = await loadedInput(bench, { format: 'json', count: FEWER });
  const race = (rule: 'groups' | 'previous', value: string) =>
    sidestreamRace(bench, input, { work: bySite(value), expected: { rule } });
  const [plain, groups, previous] = await inTurn(bench, {
    Plain: sidestreamRace(bench, input),
    Groups: race('groups', 'temperature * 1.8 + 32'),
    'With previous': race('previous', '(temperature + previous(temperature)) * 0.9 + 32'),
  });
  const peer = { name: 'plain', figures: plain! };
  return [
    ...lapRows('Groups, a computed value and where', { ours: groups!, peer }, { rate: atLeast(0.8) }),
    ...lapRows('The same with previous', { ours: previous!, peer }, { rate: atLeast(0.7) }),
  ];
};
