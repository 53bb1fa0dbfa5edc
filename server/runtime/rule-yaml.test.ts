import { expect, test } from 'vitest';
import { ruleSchema } from '../../shared/rule.ts';
import { ruleDifferences } from '../../shared/rule-differences.ts';
import { folderWith } from '../base/folder.rig.ts';
import { loadPipelineFile } from './plan/load.ts';
import { ruleYamlOf } from './rule-yaml.ts';

const PLANT = ruleSchema.parse({
  threshold: 30,
  groups: { freezer: -15, pump: 80 },
  watch: [
    { name: 'warm', band: 'high', hold: '45m', deadband: 1 },
    { name: 'silent', silent: '5m', severity: 'critical' },
  ],
});

test('a rule is written as people write it, without defaults', () => {
  expect(ruleYamlOf(PLANT)).toBe(`rule:
  threshold: 30
  groups: { freezer: -15, pump: 80 }
  watch:
    - { name: warm, band: high, deadband: 1, hold: 45m }
    - { name: silent, silent: 5m, severity: critical }
`);
});

test("it loads as the same rule, whatever its keys' names", async () => {
  const names = [`\${HOME}`, '<<', 'a: b', '007', 'true', '', 'line\nbreak', '# not a comment'];
  const keys = Object.fromEntries(names.map((name, at) => [name, [at, at + 0.5]]));
  const watch = { when: "site == 'a, b'", hold: '90s' };
  const rule = ruleSchema.parse({ threshold: [1, 2], bands: ['cold', 'fine', 'hot'], equal: 'high', keys, watch });
  const path = folderWith({ 'p.yaml': `source: { generator: sensors }\n${ruleYamlOf(rule)}` })('p.yaml');
  expect((await loadPipelineFile(path, {})).rule).toEqual(rule);
});

test('two rules differ setting by setting, and not by order or defaults', () => {
  const [warm, silent] = PLANT.watch;
  const alike = { ...PLANT, threshold: [30], watch: [silent, { ...warm, severity: 'warning' }] };
  expect(ruleDifferences(PLANT, alike).total).toBe(0);
  const tuned = { ...PLANT, groups: { pump: 85 }, keys: { constructor: 1 }, watch: [{ ...warm, hold: '1h' }] };
  expect(ruleDifferences(PLANT, tuned).differences).toEqual([
    { setting: 'watch.warm.hold', from: '45m', to: '1h' },
    { setting: 'watch.silent', from: 'silent 5m', to: null },
    { setting: 'groups.freezer', from: '-15', to: null },
    { setting: 'groups.pump', from: '80', to: '85' },
    { setting: 'keys.constructor', from: null, to: '1' },
  ]);
  const keys = Object.fromEntries(Array.from({ length: 70 }, (_, at) => [`k${at}`, at]));
  expect(ruleDifferences(PLANT, { ...PLANT, keys })).toMatchObject({ total: 70, differences: { length: 50 } });
});
