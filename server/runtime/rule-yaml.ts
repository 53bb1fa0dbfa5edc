import { isDeepStrictEqual } from 'node:util';
import { Document, isSeq } from 'yaml';
import { ownKeyCount } from '../../shared/draft.ts';
import { DEFAULT_BANDS, type Rule } from '../../shared/rule.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { yamlOf } from './plan/yaml-text.ts';

/** More groups or keys than this get a line each, which also keeps a change to one of them to one line in Git. */
const MAX_ON_A_LINE = 4;

const withoutDefaults = (watch: Watch) => ({
  ...watch,
  deadband: watch.deadband || undefined,
  hold: watch.hold === '0s' ? undefined : watch.hold,
});

/** The `rule` of a pipeline file, or a part of it, without the settings that have their default. */
export function ruleYamlOf({ threshold, bands, equal, groups, keys = {}, watch }: Partial<Rule>): string {
  const rule = {
    threshold,
    bands: !bands || isDeepStrictEqual(bands, DEFAULT_BANDS[bands.length - 1]) ? undefined : bands,
    equal: equal === 'low' ? undefined : equal,
    groups,
    keys: ownKeyCount({ keys }) > 0 ? keys : undefined,
    watch: Array.isArray(watch) ? watch.map(withoutDefaults) : watch && withoutDefaults(watch),
  };
  const document = new Document({ rule }, { aliasDuplicateObjects: false });
  const blocks = new Set([document.contents, document.get('rule')]);
  for (const name of ['groups', 'keys'] as const)
    if (ownKeyCount({ keys: rule[name] ?? {} }) > MAX_ON_A_LINE) blocks.add(document.getIn(['rule', name]));
  const watches = document.getIn(['rule', 'watch']);
  if (isSeq(watches)) blocks.add(watches);
  return yamlOf(document, (node) => !blocks.has(node));
}
