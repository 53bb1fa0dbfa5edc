// Finds what people have saved in a pipeline's folder while it was watched with other settings.
import type { Field } from '../../../shared/read-settings.ts';
import { failureOf } from '../../base/errors.ts';
import { detectSource } from '../../detect/detect.ts';
import { labelOf } from '../../detect/propose.ts';
import type { Plan } from '../../model/plan.ts';
import { columnOf } from '../../read/fields.ts';
import { watcherFiles } from '../../state/commit-point.ts';
import { isSlotOf, type Subject, subjectOf, watcherSlot, watchersIn } from '../../state/instance.ts';
import { openLocalCommitPoint } from '../../state/local.ts';
import type { RuleLog } from '../../state/rule-log.ts';

type Watcher = Awaited<ReturnType<typeof watchersIn>>[number];

interface EarlierWork {
  /** A watcher of the same field, which only named it in another way. A start goes on from its rule log. */
  same?: Watcher;
  /** For the log: each other watcher's work, and how to get it back. */
  notes: string[];
}

async function ruleLogIn(slot: string): Promise<RuleLog> {
  const { ruleLog } = await openLocalCommitPoint(watcherFiles(slot), true);
  await ruleLog.close();
  return ruleLog;
}

/** Whether it holds anything that no command gave. */
const hasWork = ({ entries, annotations }: RuleLog) =>
  entries.some(({ given }) => !given) || annotations.all().length > 0;

/** The ways to name the field that is read with this `value`, its label first. None if that cannot be told. */
async function namesOf(plan: Plan, value: Field | undefined): Promise<Field[]> {
  const detection = await detectSource({ ...plan, read: { ...plan.read, value } }).catch((error) => {
    if (failureOf(error).kind !== 'usage') throw error;
  });
  if (!detection || detection.doubt || detection.read.value === undefined) return [];
  const { read } = detection;
  const column = columnOf(read.value!, read.columns ?? []) + 1;
  return [labelOf(read.value, read)!, ...(column > 0 ? [column, String(column)] : [])];
}

function noteOf({ slot, subject }: Watcher, own: Subject, hasSinks: boolean): string {
  const finding = 'Earlier changes to the rule, incidents or acknowledgements are kept apart';
  const start = hasSinks ? 'start without sinks and' : 'start';
  const then = hasSinks ? ' Then copy the rule as YAML from the page into this pipeline.' : '';
  if (!subject)
    return `${finding}, in ${slot}.jsonl. To get them back, ${start} with the source, --value and number of bands that they were made with.${then}`;
  const settings = [
    subject.source !== own.source && `the source ${subject.source}`,
    subject.value !== own.value && (subject.value === undefined ? 'no --value' : `--value ${subject.value}`),
    subject.bands !== own.bands && `${subject.bands} bands`,
  ];
  return `${finding}. To get them back, ${start} with ${settings.filter(Boolean).join(' and ')}.${then}`;
}

/** Writes nothing. It finds nothing for a slot that has work of its own, and no `same` for one that has been used. */
export async function findEarlierWork(plan: Plan, folder: string, slot: string): Promise<EarlierWork> {
  const own = subjectOf(plan);
  const others = (await watchersIn(folder)).filter((other) => !isSlotOf(other.slot, own));
  const ownLog = others.length > 0 ? await ruleLogIn(slot) : undefined;
  if (!ownLog || hasWork(ownLog)) return { notes: [] };

  const names = await namesOf(plan, own.value);
  const likely = [undefined, ...names].map((value) => ({ ...own, value }));
  const isSame = async ({ source, value, bands }: Subject) =>
    source === own.source && bands === own.bands && names.length > 0 && (await namesOf(plan, value))[0] === names[0];
  const notes = new Set<string>();
  let same: Watcher | undefined;
  for (const other of others) {
    // Another watcher's unreadable log must not stop this one.
    const ruleLog = await ruleLogIn(other.slot).catch(() => undefined);
    if (!ruleLog?.current) continue;
    other.subject ??= likely.find((subject) => isSlotOf(other.slot, subject));
    if (!ownLog.current && other.subject && (await isSame(other.subject))) {
      if (hasWork(ruleLog)) return { same: other, notes: [] };
      same ??= other;
    } else if (hasWork(ruleLog)) {
      notes.add(noteOf(other, own, plan.commitsTo !== 'memory'));
    }
  }
  return { same, notes: [...notes] };
}

/** For a first start with sinks: the rule log in which the same readings were worked on without any. */
export async function findWatchedWork(plan: Plan, folder: string): Promise<{ ruleLog?: RuleLog; notes: string[] }> {
  const own = (await watchersIn(folder)).filter(({ slot }) => isSlotOf(slot, subjectOf(plan)));
  const { same, notes } = await findEarlierWork(plan, folder, watcherSlot(plan, folder));
  for (const { slot } of same ? [...own, same] : own) {
    const ruleLog = await ruleLogIn(slot);
    if (ruleLog.current && hasWork(ruleLog)) return { ruleLog, notes: [] };
  }
  return { notes };
}
