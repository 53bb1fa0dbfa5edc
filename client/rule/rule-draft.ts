import { settingsAfter, withKeyChanges } from '../../shared/draft.ts';
import { formatCountOf } from '../../shared/format.ts';
import { MAX_GROUPS } from '../../shared/read-defaults.ts';
import type { Draft, KeyChanges } from '../../shared/rule.ts';
import { isRising, isSameThreshold, type Threshold, thresholdsOf } from '../../shared/thresholds.ts';
import type { LiveRule, OwnKeys } from '../connection/own-keys.ts';
import { isInvalid, type Typed } from '../controls/typed.ts';
import { type DraftedWatch, draftWatches, rebased } from '../watches/watch-draft.ts';
import { differenceText, ownerText } from './rule-text.ts';
import {
  groupCount,
  idOf,
  inheritedThresholds,
  type Owner,
  ownThresholds,
  type Setting,
  type Settings,
  SHARED,
  thresholdSettings,
  type Value,
  valueIn,
} from './settings.ts';

export interface Edit {
  setting: Setting;
  to: Typed<Value>;
  /** The value that its author saw, in revision `since`. */
  from: Value;
  since: number;
}

export type NewValues = [Setting, Typed<Value>][];

/** By the id of the setting. */
type Edits = ReadonlyMap<string, Edit>;
const NO_EDITS: Edits = new Map();
const NO_CHANGES: Draft = {};

/** A part of the rule as drafted. One with a problem has no value. */
interface Resolved<T> {
  value?: T;
  problem?: string;
}

/** The groups or the keys whose own thresholds the draft changes. */
interface ResolvedOwn {
  changes: KeyChanges;
  names: string[];
  problem?: string;
}

interface ResolvedKeys extends ResolvedOwn {
  keys: OwnKeys;
}

const TOO_MANY_GROUPS = `At most ${formatCountOf(MAX_GROUPS, 'group')} can have their own thresholds.`;

/** Edits to single settings of a revision. Immutable: each method returns a new draft. */
export class RuleDraft {
  /** What the server is sent. Leaves out the parts that have a problem. */
  readonly changes: Draft;
  /** The rule with `changes`. */
  readonly drafted: LiveRule;
  /** Why it cannot be applied. */
  readonly problem: string | undefined;
  readonly watches: DraftedWatch[];
  /** What groups and keys inherit, as drafted. */
  private readonly inherited: Pick<LiveRule, 'threshold' | 'groups'>;
  private readonly resolvedKeys: ResolvedKeys;

  /** There may be 200,000 key edits, so they are kept apart and the result for them is reused from `earlier`. */
  constructor(
    readonly rule: LiveRule,
    private readonly shared = NO_EDITS,
    private readonly own = NO_EDITS,
    earlier?: RuleDraft,
  ) {
    const resolvedThreshold = this.resolveThresholds();
    const threshold = resolvedThreshold.value ?? rule.threshold;
    const watchEdits = [...shared.values()].flatMap(({ setting, to }) =>
      setting.part === 'watch' ? [[setting.id, to as string | undefined] as const] : [],
    );
    const watches = draftWatches(rule, new Map(watchEdits));
    this.watches = watches.all;
    const equal = this.valueAt({ part: 'equal' }) as LiveRule['equal'];
    this.inherited = { threshold };
    const groups = this.resolveOwn('group', shared);
    this.inherited.groups = withKeyChanges(rule.groups ?? {}, groups.changes);

    // Of several thresholds, a key inherits those that it does not set.
    const hasSameDefaults = !this.hasSeveral || JSON.stringify(this.inherited) === JSON.stringify(earlier?.inherited);
    const canReuse = earlier?.own === own && earlier.rule.keys === rule.keys && hasSameDefaults;
    this.resolvedKeys = canReuse ? earlier.resolvedKeys : this.resolveKeys();

    const changes: Draft = {
      ...(!isSameThreshold(threshold, rule.threshold) && { threshold }),
      ...(equal !== rule.equal && { equal }),
      ...(watches.change !== undefined && { watch: watches.change }),
      ...(groups.names.length > 0 && { groupChanges: groups.changes }),
      ...(this.resolvedKeys.names.length > 0 && { keyChanges: this.resolvedKeys.changes }),
    };
    this.changes = Object.keys(changes).length > 0 ? changes : NO_CHANGES;
    this.drafted = { ...rule, groups: undefined, ...settingsAfter(rule, changes), keys: this.resolvedKeys.keys };
    const groupProblem = groupCount(this.drafted) > MAX_GROUPS ? TOO_MANY_GROUPS : groups.problem;
    this.problem = resolvedThreshold.problem ?? groupProblem ?? watches.problem ?? this.resolvedKeys.problem;
  }

  get isEmpty(): boolean {
    return this.shared.size + this.own.size === 0;
  }

  get hasChanges(): boolean {
    return this.changes !== NO_CHANGES;
  }

  editsOnly(setting: Setting): boolean {
    return this.shared.size + this.own.size === (this.editAt(setting) ? 1 : 0);
  }

  describe(form?: 'brief'): string {
    return differenceText(this.rule, this.drafted, this.resolvedKeys.names, form);
  }

  valueAt(setting: Setting): Typed<Value> {
    const edit = this.editAt(setting);
    return edit ? edit.to : valueIn(this.rule, setting);
  }

  /** As `valueAt`, but what is inherited stands in for what an owner lacks. */
  thresholdAt(owner: Owner, index: number): Typed<number> | undefined {
    const own = this.valueAt({ ...owner, index }) as Typed<number> | undefined;
    return own ?? inheritedThresholds(this.inherited, owner)[index];
  }

  /** Why an owner's thresholds cannot be applied. */
  thresholdProblem(owner: Owner): string | undefined {
    return this.resolveThresholds(owner).problem;
  }

  /** The edits whose setting someone else has changed meanwhile, to another value. */
  clashes(): Edit[] {
    return [...this.shared.values(), ...this.own.values()].filter(({ setting, from, to }) => {
      const now = valueIn(this.rule, setting);
      // Whoever gives a key or a group one of several thresholds copies the others from those that it inherited.
      const isCopied = 'index' in setting && this.hasSeveral && from === undefined;
      return (
        now !== from && now !== to && !(isCopied && now === inheritedThresholds(this.rule, setting)[setting.index])
      );
    });
  }

  /** A value that the rule already has is no edit, unless `keepsAll`. */
  with(values: NewValues, keepsAll = false): RuleDraft {
    const edited = (edits: Edits, ofKeys: boolean): Edits => {
      const mine = values.filter(([{ part }]) => (part === 'key') === ofKeys);
      if (mine.length === 0) return edits;
      const next = new Map(edits);
      for (const [setting, to] of mine) {
        const [id, now] = [idOf(setting), valueIn(this.rule, setting)];
        if (to === now && !keepsAll) next.delete(id);
        else next.set(id, { setting, from: now, since: this.rule.revision, ...edits.get(id), to });
      }
      return next;
    };
    return new RuleDraft(this.rule, edited(this.shared, false), edited(this.own, true), this);
  }

  /** The same edits over another revision, without those that it already contains unless `keepsAll`. */
  over(rule: LiveRule, keepsAll = false): RuleDraft {
    return this.mapped(rule, (edit) => {
      if (keepsAll) return edit;
      const now = valueIn(rule, edit.setting);
      const next = edit.setting.part === 'watch' ? { ...edit, ...rebased(edit.from, edit.to, now) } : edit;
      return next.to === now ? undefined : next;
    });
  }

  /** Once its author has agreed to replace what `seen` has. */
  overriding(seen: Settings & { revision: number }): RuleDraft {
    return this.mapped(this.rule, (edit) => ({ ...edit, from: valueIn(seen, edit.setting), since: seen.revision }));
  }

  /** What is left once `applied` has become a revision: the edits that were made while it was on its way. */
  after(applied: RuleDraft): RuleDraft {
    return this.mapped(this.rule, (edit) => {
      const sent = applied.editAt(edit.setting);
      if (!sent) return edit;
      return sent.to === edit.to ? undefined : { ...edit, from: valueIn(applied.drafted, edit.setting) };
    });
  }

  /** With no key that has thresholds of its own. */
  withoutKeys(keepsAll = false): RuleDraft {
    const settings = this.rule.keys.names().flatMap((key) => thresholdSettings(this.rule, { part: 'key', key }));
    const edited = [...this.own.values()].map(({ setting }) => setting);
    return this.with(
      [...settings, ...edited].map((setting) => [setting, undefined]),
      keepsAll,
    );
  }

  private get hasSeveral(): boolean {
    return thresholdsOf(this.rule.threshold).length > 1;
  }

  private editAt(setting: Setting): Edit | undefined {
    return (setting.part === 'key' ? this.own : this.shared).get(idOf(setting));
  }

  private mapped(rule: LiveRule, change: (edit: Edit) => Edit | undefined): RuleDraft {
    const changed = (edits: Edits): Edits => {
      let next: Map<string, Edit> | undefined;
      for (const [id, edit] of edits) {
        const result = change(edit);
        if (result === edit) continue;
        next ??= new Map(edits);
        if (result) next.set(id, result);
        else next.delete(id);
      }
      return next ?? edits;
    };
    return new RuleDraft(rule, changed(this.shared), changed(this.own), this);
  }

  /** Null for a key or a group that has none of its own. */
  private resolveThresholds(owner: Owner = SHARED): Resolved<Threshold | null> {
    const subject = owner.part === 'threshold' ? 'Threshold' : `Own threshold of ${ownerText(owner)}`;
    const typed = thresholdSettings(this.rule, owner).map((setting) => this.valueAt(setting));
    const invalid = typed.find(isInvalid);
    if (invalid) return { problem: `${subject}: ${invalid.problem}` };
    if (typed.every((value) => value === undefined)) return { value: null };
    const values = typed.map((value, index) => (value ?? this.thresholdAt(owner, index)) as number);
    if (!isRising(values)) return { problem: `${subject}: ${values.join(', ')} must rise from left to right.` };
    return { value: Array.isArray(this.rule.threshold) ? values : values[0] };
  }

  private resolveOwn(part: 'group' | 'key', edits: Edits): ResolvedOwn {
    const edited = new Map<string, Owner>();
    for (const { setting } of edits.values())
      if (setting.part === part) edited.set(setting.part === 'key' ? setting.key : setting.group, setting);
    const entries: [string, Threshold | null][] = [];
    let problem: string | undefined;
    for (const [name, owner] of edited) {
      const resolved = this.resolveThresholds(owner);
      problem ??= resolved.problem;
      if (resolved.value !== undefined && !isSameThreshold(resolved.value ?? [], ownThresholds(this.rule, owner) ?? []))
        entries.push([name, resolved.value]);
    }
    return { changes: Object.fromEntries(entries), names: entries.map(([name]) => name), problem };
  }

  private resolveKeys(): ResolvedKeys {
    const resolved = this.resolveOwn('key', this.own);
    return { ...resolved, keys: this.rule.keys.with(resolved.changes) };
  }
}
