// What `check` says of a file's rule beside the one that is in force.
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import type { Revision, Rule } from '../../shared/rule.ts';
import { type RuleDifferenceList, ruleDifferences } from '../../shared/rule-differences.ts';
import type { Log } from '../base/log.ts';
import { openSource } from '../connectors/index.ts';
import type { Plan } from '../model/plan.ts';
import type { Source } from '../model/source.ts';
import { watcherFiles } from '../state/commit-point.ts';
import { nextSlotIn } from '../state/instance.ts';
import { openLocalCommitPoint } from '../state/local.ts';
import type { RuleLog } from '../state/rule-log.ts';
import { compareRules } from '../window/queries/preview.ts';
import { Windows } from '../window/windows.ts';
import { findEarlierWork } from './start/earlier-work.ts';
import { ruleAfterStart } from './start/given-rule.ts';

function linesOf({ differences, total }: RuleDifferenceList, describe: (from: string, to: string) => string): string[] {
  const lines = differences.map(
    ({ setting, from, to }) => `${setting}: ${describe(from ?? 'not set', to ?? 'not set')}`,
  );
  if (total > differences.length) lines.push(`and ${formatCount(total - differences.length)} more`);
  return lines.map((line) => `  ${line}`);
}

/** Previews both rules on the newest readings, with no cache. Undefined if there are none. */
async function effectOf(plan: Plan, read: ReadSettings, current: Revision, next: Rule): Promise<string | undefined> {
  const sources: Source[] = [];
  const windows = new Windows(
    async (_plan, _read, inputs) => {
      const opened = await openSource(plan, read, undefined, inputs);
      sources.push(opened.source);
      return opened;
    },
    { folder: '', maxBytes: 0 },
  );
  const { signal } = new AbortController();
  try {
    const history = { plan, read, revisions: [current], cutovers: new Map(), cursors: [] };
    const window = await windows.get({}, history, { signal, onProgress() {} });
    if (window.covered.readings === 0) return undefined;
    const after = await compareRules(window, plan, current, next, {}, signal);
    const moves = current.bands.map(
      (band, at) => `${next.bands[at]} ${formatCount(after.current.bands[band])} → ${formatCount(after.bands[band])}`,
    );
    const alarmsOf = (rule: Rule, count: number) => formatCount(rule.watch ? count : 0);
    if (current.watch || next.watch)
      moves.push(
        `alarms ${alarmsOf(current, after.current.episodes.count)} → ${alarmsOf(next, after.episodes!.count)}`,
      );
    const readings = formatCountOf(after.in, 'reading');
    return `  Of the newest ${readings}, ${formatCount(after.changed)} would go to another band: ${moves.join('; ')}`;
  } finally {
    await Promise.all(sources.map((source) => source.close()));
  }
}

interface Findings {
  report(inOrder: string): void;
  warn: Log['warn'];
}

/** Says nothing of a pipeline that has not run. Without `saved`, it only watches, and its rule lies in the folder. */
export async function inspectRule(
  { plan, folder, read, saved }: { plan: Plan; folder: string; read?: ReadSettings; saved?: RuleLog },
  { report, warn }: Findings,
): Promise<void> {
  const own = await nextSlotIn(plan, folder);
  const earlier = saved || !read ? undefined : await findEarlierWork(plan, folder, own.slot);
  for (const note of earlier?.notes ?? []) warn(note);
  const { slot, given } = earlier?.same ?? own;
  const ruleLog = saved ?? (await openLocalCommitPoint(watcherFiles(slot), true)).ruleLog;
  if (!saved) await ruleLog.close();
  const { current } = ruleLog;
  if (!current) return;

  const inForce = `revision ${current.revision}, by ${current.author},`;
  const drift = ruleDifferences(plan.rule, current);
  if (drift.total === 0) return report(`the rule in force, ${inForce} is the file's`);
  const lines = linesOf(drift, (file, now) => `${now} in force, ${file} in the file`);
  warn([`The rule in force, ${inForce} differs from the file's:`, ...lines].join('\n'));

  const next = ruleAfterStart(ruleLog, plan.rule, given);
  const changes = ruleDifferences(current, next);
  if (changes.total === 0)
    return report('deploying the file changes nothing, since only what was edited in it is applied');
  const isComparable = read && next.bands.length === current.bands.length;
  const effect = isComparable ? await effectOf(plan, read, current, next) : undefined;
  const edits = linesOf(changes, (now, then) => `${now} → ${then}`);
  warn(['Deploying the file changes the rule:', ...edits, ...(effect ? [effect] : [])].join('\n'));
}
