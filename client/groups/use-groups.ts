import { useMemo } from 'react';
import type { GroupList } from '../../shared/window.ts';
import { usePipeline } from '../pipeline/context.ts';
import { useDraft } from '../rule/use-draft.ts';
import { NO_DETAILS, useWindow } from '../window/use-window.ts';

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The groups of the range, with those that only the rule, the draft or the address names. */
export function useGroups() {
  const { rule, group } = usePipeline();
  const { changes } = useDraft();
  const answer = useWindow<GroupList>('groups', NO_DETAILS, { scope: 'allGroups', takesPartial: true });
  const rows = answer.data?.rows;
  // As text, so that a drag, which changes only a value, does not sort them again.
  const drafted = JSON.stringify(Object.keys(changes.groupChanges ?? {}));
  const counts = useMemo(() => new Map(rows?.map((row) => [row.group, row.count])), [rows]);
  const names = useMemo(() => {
    const named: string[] = [...counts.keys(), ...Object.keys(rule.groups ?? {}), ...JSON.parse(drafted)];
    return [...new Set(group === null ? named : [...named, group])].sort(byName);
  }, [counts, rule.groups, drafted, group]);
  return { answer, names, counts };
}
