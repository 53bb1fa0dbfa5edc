import { createHash, randomUUID } from 'node:crypto';
import type { RuleChange } from '../../shared/api.ts';
import { keyChangesBetween, ownKeyCount, settingsAfter, withKeyChanges } from '../../shared/draft.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import {
  type Draft,
  MAX_KEY_THRESHOLDS,
  MAX_LISTED_KEYS,
  type PublishedRevision,
  type Revision,
  type Rule,
} from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import { failureOf, SidestreamError } from '../base/errors.ts';
import { withDraft } from '../model/draft.ts';
import { revisionOf } from '../model/revisions.ts';
import type { RuleLog } from '../state/rule-log.ts';
import type { History } from '../window/history.ts';

/** What a draft really changes of the keys. Unless it replaces them all, it looks only at those that it names. */
function keyDifference(ruleLog: RuleLog, { keys, keyChanges: named = {} }: Draft) {
  const all = ruleLog.current!.keys;
  const held = Object.keys(named).filter((key) => Object.hasOwn(all, key));
  const before = keys ? all : Object.fromEntries(held.map((key) => [key, all[key]!]));
  const after = withKeyChanges(keys ?? before, named);
  const keyCount = ruleLog.entries.at(-1)!.keyCount + ownKeyCount({ keys: after }) - ownKeyCount({ keys: before });
  if (keyCount > MAX_KEY_THRESHOLDS)
    throw new SidestreamError('usage', 'invalid_rule', `keyChanges: At most ${MAX_KEY_THRESHOLDS} keys in all.`);
  return { keyChanges: keyChangesBetween(before, after), keyCount };
}

/** Makes revisions of the changes that come from the page and the APIs. */
export class RuleChanges {
  /** The ids that were given to changes without one, by their digest, for as long as their outcome is unknown. */
  private readonly unknown = new Map<string, string>();

  constructor(
    private readonly ruleLog: RuleLog,
    private readonly read: ReadSettings = {},
  ) {}

  async make(change: RuleChange): Promise<Revision> {
    const digest = createHash('sha256').update(JSON.stringify(change)).digest('hex');
    const earlier = this.unknown.get(digest);
    const id = change.id ?? (earlier && !this.ruleLog.settled.has(earlier) ? earlier : randomUUID());
    try {
      const revision = await this.write(id, change);
      this.unknown.delete(digest);
      return revision;
    } catch (error) {
      const { kind, message } = failureOf(error);
      if (kind !== 'transient') throw error;
      if (!change.id) this.unknown.set(digest, id);
      const advice = `Send it again, which cannot make it twice, or settle the change ${id}.`;
      throw new SidestreamError(kind, 'outcome_unknown', `The change may or may not be made. ${advice} ${message}`);
    }
  }

  async settle(id: string): Promise<number | null> {
    await this.ruleLog.settle(id);
    return this.ruleLog.madeBy(id) ?? null;
  }

  private async write(id: string, change: RuleChange): Promise<Revision> {
    const { ruleLog } = this;
    const { basedOn, note = '', author = 'API' } = change;
    // The change may have been made from a revision that came through another instance a moment ago.
    if (basedOn > ruleLog.entries.length) await ruleLog.catchUp();
    const current = ruleLog.revisions.packed.at(-1)!;
    const settings = settingsAfter(withDraft(current, change, this.read));
    const difference = keyDifference(ruleLog, change);
    if (!ruleLog.madeBy(id) && basedOn === current.revision) {
      const signature = { id, author, note, time: new Date().toISOString() };
      await ruleLog.proposeRule(basedOn, { ...settings, ...difference, ...signature });
    }
    const made = ruleLog.madeBy(id);
    if (made) return ruleLog.revisions.at(made, ruleLog.current);
    if (ruleLog.settled.has(id)) {
      const message = `The change ${id} was settled as not made. To make it after all, send it under a new id.`;
      throw new SidestreamError('conflict', 'change_settled', message);
    }
    const message = `The rule is at revision ${ruleLog.entries.length}, not ${basedOn}. Look at it, and base your change on it.`;
    throw new SidestreamError('conflict', 'stale_revision', message);
  }
}

/** Every revision as its difference, and with its keys too where they are few. */
export function publishedRevisions({ revisions, cutovers }: History, totals: Map<number, Totals>): PublishedRevision[] {
  revisions.requireAny();
  let keys: Rule['keys'] | undefined = {};
  return revisions.changes.map((change) => {
    if (change.keyCount > MAX_LISTED_KEYS) keys = undefined;
    else keys = (keys ? revisionOf(keys, change) : revisions.at(change.revision)).keys;
    return {
      ...change,
      keys,
      cutovers: cutovers.get(change.revision) ?? [],
      totals: totals.get(change.revision) ?? null,
    };
  });
}
