import type { Draft } from '../../shared/rule.ts';
import { watchesOf } from '../../shared/watch.ts';
import { watchText } from '../../shared/watch-text.ts';
import type { Query } from '../window/queries/query.ts';

/** Keeps the whole name within what file systems take. */
const MAX_DRAFT_CHARS = 100;

function draftText({ threshold, equal, groups, groupChanges = groups, keys, keyChanges = keys, watch }: Draft): string {
  const own = (changes: Draft['keyChanges'] = {}) => Object.entries(changes).slice(0, MAX_DRAFT_CHARS);
  return [
    threshold !== undefined && `threshold ${threshold}`,
    equal && `equal ${equal}`,
    ...[...own(groupChanges), ...own(keyChanges)].map(([name, value]) => `${name} ${value ?? 'shared'}`),
    ...(watch === null ? ['no watch'] : watchesOf({ watch }).map(watchText)),
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * Names the rule that made the file: `machine-episodes-revision-2-with-below_54_for_4_h.csv`. Readings name their
 * revisions row by row.
 */
export function downloadName(pipeline: string, { kind, body }: Query, revision: number): string {
  if (kind === 'readings.csv') return `${pipeline}-${body.band}.csv`;
  const words = draftText(body as Draft).match(/[\p{L}\p{N}.-]+/gu) ?? [];
  const draft = [...words.join('_').toLowerCase()].slice(0, MAX_DRAFT_CHARS).join('');
  const subject = kind.replace('.csv', body.revision === undefined ? '' : `-of-revision-${body.revision}-under`);
  return `${pipeline}-${subject}-revision-${revision}${draft && `-with-${draft}`}.csv`;
}
