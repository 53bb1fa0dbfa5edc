// A draft's edits to watches, laid over a rule's by name. The server takes only the whole list.
import type { Rule } from '../../shared/rule.ts';
import { kindOf, testedBy, watchesOf } from '../../shared/watch.ts';
import { MAX_WATCHES } from '../../shared/watch-kinds.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { decode, encode, formOf, type Problems, problemsOf, type WatchForm, watchFrom } from './watch-form.ts';

type Watching = Pick<Rule, 'watch'>;

/** An encoded form, or undefined where there is no such watch. */
type Encoded = string | undefined;

/** A watch's id is its name in the rule. This one stays with an unnamed watch when it becomes the first of a list. */
export const UNNAMED = '';

let added = 0;

/** No name has a `+`, so two people who each add a watch never replace the other's. */
export const newWatchId = () => `+${++added}`;
export const isNewWatchId = (id: string) => id.startsWith('+');

export function encodedIn(rule: Watching, id: string): Encoded {
  const watch = watchesOf(rule).find(({ name }) => id === UNNAMED || name === id);
  return watch && encode(formOf(watch));
}

export function idsIn(...rules: Watching[]): string[] {
  const lists = rules.map(watchesOf);
  const hasUnnamed = lists.some(([first]) => first && first.name === undefined);
  return [...new Set(lists.flatMap((list) => list.map(({ name }, at) => (hasUnnamed && at === 0 ? UNNAMED : name!))))];
}

/**
 * Takes what others have changed of a watch into an edit of it. `from` then differs from `now` only in what clashes.
 * A limit means nothing for another kind or field, so a change to one of those clashes with any other.
 */
export function rebased(from: unknown, to: unknown, now: unknown): { from: string; to: string } | undefined {
  if (typeof from !== 'string' || typeof to !== 'string' || typeof now !== 'string') return undefined;
  const [base, mine, theirs] = [decode(from), decode(to), decode(now)];
  const differ = (a: WatchForm, b: WatchForm, setting: keyof WatchForm) =>
    JSON.stringify(a[setting]) !== JSON.stringify(b[setting]);
  const isOfOneTest = [mine, theirs].every((form) => !differ(base, form, 'kind') && !differ(base, form, 'field'));
  const settings = Object.keys({ ...base, ...theirs }) as (keyof WatchForm)[];
  const taken = settings
    .filter((setting) => isOfOneTest || setting === 'name')
    .filter((setting) => !differ(base, mine, setting) || !differ(mine, theirs, setting));
  const theirChanges = Object.fromEntries(taken.map((setting) => [setting, theirs[setting]]));
  return { from: encode({ ...base, ...theirChanges }), to: encode({ ...mine, ...theirChanges }) };
}

export interface DraftedWatch {
  id: string;
  /** As the rule has it. Undefined if it is new. */
  now?: Watch;
  /** Undefined if it is removed. */
  form?: WatchForm;
  /** The one that it would have, which is made up if a list needs one and the form has none. */
  name?: string;
  /** As it would be applied. Undefined if it is removed or has problems. */
  watch?: Watch;
  problems: Problems;
  isChanged: boolean;
}

function nameFor({ kind, field, bands, limit, when = '' }: WatchForm, taken: Set<string>): string {
  const subject = field ?? bands?.join(' ') ?? /[\p{L}_][\p{L}\p{N}_]*/u.exec(when.replace(/^field\(/, ''))?.[0] ?? '';
  const group = Array.isArray(limit) && limit.length === 1 ? limit[0]![0] : '';
  const words = `${group} ${subject} ${subject !== '' && (kind === 'band' || kind === 'when') ? '' : kind}`;
  const base = words.match(/[\p{L}\p{N}]+/gu)?.join('-') ?? kind;
  const stem = [...base].slice(0, 36).join('');
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
  taken.add(name);
  return name;
}

interface WatchDraft {
  /** Those of the rule in their order, and then the new ones. */
  all: DraftedWatch[];
  /** What the server is sent. Undefined without a change, or with a problem. */
  change?: Watch | Watch[] | null;
  problem?: string;
}

export function draftWatches(rule: Watching, edits: Map<string, Encoded>): WatchDraft {
  const current = new Map(
    watchesOf(rule).map((watch, at) => [at === 0 && edits.has(UNNAMED) ? UNNAMED : (watch.name ?? UNNAMED), watch]),
  );
  const drafted = [...new Set([...current.keys(), ...edits.keys()])].flatMap((id) => {
    const [now, edit] = [current.get(id), edits.get(id)];
    const form = edits.has(id) ? (edit === undefined ? undefined : decode(edit)) : formOf(now!);
    return now || form ? { id, now, form } : [];
  });
  const kept = drafted.filter(({ form }) => form);
  // The server refuses one watch in place of a list.
  const isList = Array.isArray(rule.watch) || kept.length > 1 || kept.some(({ id, now }) => !now && id !== UNNAMED);
  const taken = new Set(kept.map(({ form }) => form!.name));

  const all = drafted.map(({ id, now, form }): DraftedWatch => {
    if (!form) return { id, now, name: now!.name, problems: {}, isChanged: true };
    const name = form.name || (isList ? nameFor(form, taken) : undefined);
    const problems = problemsOf(form);
    if (edits.has(id) && form.name && kept.some((other) => other.id !== id && other.form!.name === name))
      problems.name = `Another watch is called ${name}.`;
    if (Object.keys(problems).length > 0) return { id, now, form, name, problems, isChanged: true };
    const watch = watchFrom({ ...form, name: name ?? '' });
    const isChanged = !now || encode(formOf(now)) !== encode(formOf(watch));
    return { id, now, form, name, watch: isChanged ? watch : now, problems, isChanged };
  });

  const faulty = all.find(({ form, watch }) => form && !watch);
  if (faulty)
    return { all, problem: `Watch${faulty.name ? ` ${faulty.name}` : ''}: ${Object.values(faulty.problems)[0]}` };
  if (kept.length > MAX_WATCHES) return { all, problem: `A rule has at most ${MAX_WATCHES} watches.` };
  if (!all.some(({ isChanged }) => isChanged)) return { all };
  const watches = all.flatMap(({ watch }) => watch ?? []);
  return { all, change: watches.length === 0 ? null : isList ? watches : watches[0]! };
}

/** Whether applying it closes the alarms that are open. */
export function closesAlarms({ now, form, watch }: DraftedWatch): boolean {
  const identity = (each: Watch) => JSON.stringify([each.name, kindOf(each), testedBy(each), [each.band].flat()]);
  return now !== undefined && (!form || (watch !== undefined && identity(now) !== identity(watch)));
}
