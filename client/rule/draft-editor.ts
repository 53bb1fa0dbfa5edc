import type { LiveRule } from '../connection/own-keys.ts';
import type { Typed } from '../controls/typed.ts';
import { encode, type WatchForm } from '../watches/watch-form.ts';
import type { RuleApi } from './rule-api.ts';
import { type NewValues, RuleDraft } from './rule-draft.ts';
import { type Outcome, RuleWriter } from './rule-writer.ts';
import { ownerOf, ownThresholds, type Setting, thresholdSettings, thresholdsIn, type Value } from './settings.ts';

export interface DraftState {
  /** Over the newest revision. */
  draft: RuleDraft;
  note: string;
  dragging: boolean;
  /** A change is on its way, or its outcome is unknown. */
  isBusy: boolean;
  outcome: Outcome | null;
  /** Set while the draft's author is asked about a clash: the revision that the draft would override. */
  contested: LiveRule | null;
}

/** The draft of a rule, from the first drag until the server has taken it. Nothing that arrives meanwhile moves it. */
export class DraftEditor {
  state: DraftState;
  readonly writer: RuleWriter;
  author = '';
  /** Whether this page may change the rule, and can reach it. */
  canApply = false;
  appliesOnRelease = false;
  private appliesAgain = false;
  /** The draft that is on its way. While there is one, going back to the old value is an edit too. */
  private sent: RuleDraft | null = null;
  private discards = 0;
  /** The value of the field that is being typed in. Kept apart, since the draft drops it while it equals the rule's. */
  private typed: NewValues = [];
  private dragged: { setting: Setting; before: RuleDraft; isCancelled: boolean } | null = null;

  constructor(
    rule: LiveRule,
    api: RuleApi,
    private readonly onChange: (state: DraftState) => void,
  ) {
    this.writer = new RuleWriter(rule, api, () => this.set({}));
    this.state = {
      draft: new RuleDraft(rule),
      note: '',
      dragging: false,
      isBusy: false,
      outcome: null,
      contested: null,
    };
  }

  follow(rule: LiveRule): void {
    if (rule === this.writer.rule) return;
    this.writer.follow(rule);
    this.set({ draft: this.state.draft.with(this.typed, true).over(rule, !!this.sent) });
  }

  edit(setting: Setting, value: Typed<Value>): void {
    this.editAll([[setting, value]]);
  }

  /** The handlers for a field. */
  typing(setting: Setting) {
    return {
      onChange: (value: Typed<Value>) => {
        this.edit(setting, value);
        this.typed = [[setting, value]];
      },
      onBlur: () => {
        this.typed = [];
      },
    };
  }

  editAll(values: NewValues): void {
    this.typed = [];
    this.set({ draft: this.state.draft.with(values, !!this.sent) });
  }

  /** Without a form, removes the watch. */
  editWatch(id: string, form: WatchForm | undefined): void {
    this.edit({ part: 'watch', id }, form && encode(form));
  }

  clearKeys(): void {
    this.set({ draft: this.state.draft.withoutKeys(!!this.sent) });
  }

  /** Lets a group follow the shared thresholds. */
  clearGroup(group: string): void {
    this.editAll(thresholdSettings(this.writer.rule, ownerOf(group)).map((setting) => [setting, undefined]));
  }

  /** Whether a threshold would lie between its neighbours. */
  allows(index: number, value: number, group: string | null = null): boolean {
    const [below, above] = [index - 1, index + 1].map((at) => this.state.draft.thresholdAt(ownerOf(group), at));
    return (typeof below !== 'number' || value > below) && (typeof above !== 'number' || value < above);
  }

  /** A group that is set to what it inherits gains no threshold of its own by that. */
  unlessInherited(index: number, value: Typed<Value>, group: string | null): Typed<Value> {
    const { rule, drafted } = this.state.draft;
    return !ownThresholds(rule, ownerOf(group)) && value === thresholdsIn(drafted, null)[index] ? undefined : value;
  }

  drag(index: number, value: number, group: string | null = null): void {
    const setting: Setting = { ...ownerOf(group), index };
    this.dragged ??= { setting, before: this.state.draft, isCancelled: false };
    if (this.dragged.isCancelled) return;
    this.set({ dragging: true });
    if (this.allows(index, value, group)) this.edit(setting, this.unlessInherited(index, value, group));
  }

  /** Puts the threshold back, and ignores the pointer until it lets go. */
  cancelDrag(): void {
    if (!this.dragged) return;
    this.dragged.isCancelled = true;
    this.set({ draft: this.dragged.before.over(this.writer.rule, !!this.sent), dragging: false });
  }

  release(): void {
    const { dragged, sent } = this;
    const { draft, dragging } = this.state;
    this.dragged = null;
    if (!dragged || !dragging) return;
    this.set({ dragging: false });
    // Letting go must not apply what was typed and left as a draft.
    if (this.appliesOnRelease && (sent ? draft.after(sent) : draft).editsOnly(dragged.setting)) void this.apply();
  }

  setNote(note: string): void {
    this.set({ note });
  }

  discard(): void {
    this.discards++;
    this.typed = [];
    this.appliesAgain = false;
    this.writer.forget();
    this.set({ draft: new RuleDraft(this.writer.rule), dragging: false });
  }

  /** Applies the draft over the changes that its author has been asked about. */
  applyAnyway(): Promise<void> {
    const { draft, contested } = this.state;
    if (contested) this.set({ draft: draft.overriding(contested) });
    return this.apply();
  }

  async apply(): Promise<void> {
    const { draft, note, isBusy } = this.state;
    this.typed = [];
    if (!this.canApply || draft.problem) return;
    // An Apply during a write is queued, unless that write's outcome is unknown: it could then be sent at any time.
    this.appliesAgain = !!this.sent && !this.writer.outcome;
    if (isBusy || !draft.hasChanges) return;

    const { discards } = this;
    this.sent = draft;
    this.set({ contested: null });
    const isMade = await this.writer.write(draft, this.signed(note), () => discards === this.discards);
    this.sent = null;
    const { outcome, rule } = this.writer;
    this.set({
      draft: (isMade ? this.state.draft.after(draft) : this.state.draft).over(rule),
      note: isMade && this.state.note === note ? '' : this.state.note,
      contested: outcome?.kind === 'clash' ? outcome.rule : null,
    });
    if (this.appliesAgain && isMade && !outcome) await this.apply();
  }

  /** Applies a draft from the history, and leaves the one that is being edited alone. */
  async applyOther(draft: RuleDraft, note: string): Promise<void> {
    if (!this.canApply || this.state.isBusy) return;
    this.set({ contested: null });
    await this.writer.write(draft, this.signed(note));
  }

  private signed(note: string) {
    return { note, author: this.author || undefined };
  }

  private set(change: Partial<DraftState>): void {
    const next = { ...this.state, ...change };
    // An empty draft drops its note and its clash, unless a drag is only passing the rule's value.
    if (next.draft.isEmpty && !next.dragging) {
      if (next.contested) this.writer.forget();
      Object.assign(next, { note: '', contested: null });
    }
    this.state = { ...next, isBusy: this.writer.isBusy, outcome: this.writer.outcome };
    this.onChange(this.state);
  }
}
