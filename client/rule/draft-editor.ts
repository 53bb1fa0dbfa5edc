import type { RuleChange } from '../../shared/api.ts';
import type { Draft, Revision } from '../../shared/rule.ts';
import { isRising, thresholdsOf } from '../../shared/rule-parts.ts';
import { Refusal } from '../connection/http.ts';
import { ruleWith, withThreshold } from './rule-edits.ts';

const NO_CHANGES: Draft = {};

export interface DraftState {
  /** The newest revision known, from a frame or from a reply. */
  rule: Revision;
  changes: Draft;
  /** The revision that the draft was begun on; null without a draft. */
  base: Revision | null;
  note: string;
  dragging: boolean;
  applying: boolean;
  trouble: { kind: 'conflict'; before: Revision; theirs: Revision } | { kind: 'failure'; message: string } | null;
}

/** The draft of a rule, from the first drag until the server has taken it. Nothing that arrives meanwhile moves it. */
export class DraftEditor {
  state: DraftState;
  author = '';
  appliesOnRelease = false;
  private appliesAgain = false;

  constructor(
    rule: Revision,
    private readonly send: (change: RuleChange) => Promise<Revision>,
    private readonly onChange: (state: DraftState) => void,
  ) {
    this.state = { rule, changes: NO_CHANGES, base: null, note: '', dragging: false, applying: false, trouble: null };
  }

  /** Takes up a revision, unless a newer one came first. After a reset, numbers start again but times do not. */
  follow(rule: Revision): void {
    const known = this.state.rule;
    if (rule.revision > known.revision || rule.time > known.time) this.set({ rule });
  }

  edit(change: Draft): void {
    const { rule, base, applying } = this.state;
    const differs = ([field, value]: [string, unknown]) =>
      JSON.stringify(value) !== JSON.stringify(rule[field as keyof Draft & keyof Revision] ?? null);
    // While a change is on its way, going back to the old value is a change too.
    const fields = Object.entries({ ...this.state.changes, ...change }).filter((field) => applying || differs(field));
    if (fields.length === 0) this.set({ changes: NO_CHANGES, base: null, trouble: null });
    else this.set({ changes: Object.fromEntries(fields), base: base ?? rule });
  }

  /** Thresholds must keep rising. */
  allows(index: number, value: number): boolean {
    return isRising(thresholdsOf(this.thresholdWith(index, value)));
  }

  move(index: number, value: number): void {
    if (this.allows(index, value)) this.edit({ threshold: this.thresholdWith(index, value) });
  }

  drag(index: number, value: number): void {
    this.set({ dragging: true });
    this.move(index, value);
  }

  release(): void {
    if (!this.state.dragging) return;
    this.set({ dragging: false });
    if (this.appliesOnRelease) void this.apply();
  }

  setNote(note: string): void {
    this.set({ note });
  }

  discard(): void {
    this.set({ changes: NO_CHANGES, base: null, note: '', dragging: false, trouble: null });
  }

  async apply(): Promise<void> {
    const { changes, base, note, applying } = this.state;
    this.appliesAgain = applying;
    if (!base || applying) return;
    this.set({ applying: true, trouble: null });
    try {
      const rule = await this.send({ ...changes, basedOn: base.revision, note, author: this.author || undefined });
      this.follow(rule);
      const isEditedSince = this.state.base && this.state.changes !== changes;
      this.set({ applying: false, note: '', base: rule, ...(!isEditedSince && { changes: NO_CHANGES }) });
      this.edit({});
      if (this.appliesAgain) await this.apply();
    } catch (error) {
      const theirs = error instanceof Refusal && error.status === 409 && error.reply.rule;
      if (theirs) this.follow(theirs);
      if (theirs) this.set({ applying: false, base: theirs, trouble: { kind: 'conflict', before: base, theirs } });
      else this.set({ applying: false, trouble: { kind: 'failure', message: (error as Error).message } });
    }
  }

  private thresholdWith(index: number, value: number) {
    return withThreshold(ruleWith(this.state.rule, this.state.changes).threshold, index, value);
  }

  private set(change: Partial<DraftState>): void {
    this.state = { ...this.state, ...change };
    this.onChange(this.state);
  }
}
