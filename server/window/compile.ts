import type { Rule } from '../../shared/rule.ts';
import type { KeyTable } from '../core/key-table.ts';
import { CompiledRule } from '../core/route.ts';

const lastCompiled = new WeakMap<KeyTable, CompiledRule>();

/** Builds on the last rule for this table, since the drafts of one drag differ only in a threshold. */
export function compile(rule: Rule, keys: KeyTable): CompiledRule {
  const compiled = new CompiledRule(rule, keys, lastCompiled.get(keys));
  lastCompiled.set(keys, compiled);
  return compiled;
}
