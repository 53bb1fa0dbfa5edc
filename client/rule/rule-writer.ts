import type { RuleChange } from '../../shared/api.ts';
import { newRequestId } from '../connection/http.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import type { PutResult, RuleApi, SentChange } from './rule-api.ts';
import type { Edit, RuleDraft } from './rule-draft.ts';

/** After this long without an answer, the author is told that the outcome is unknown. */
const UNKNOWN_AFTER_MS = 5000;
const SETTLE_PAUSE_MS = 1000;

/** What the author of a change has to be told. A change that is simply made has none. */
export type Outcome =
  | { kind: 'clash'; clashes: Edit[]; rule: LiveRule }
  | { kind: 'refused'; message: string }
  | { kind: 'unknown' | 'not-made'; change: SentChange }
  | { kind: 'made'; change: SentChange; revision: number };

/** Makes drafts into revisions, one at a time, and finds out what became of each. */
export class RuleWriter {
  isBusy = false;
  outcome: Outcome | null = null;
  /** The ids of the changes that this page has sent. */
  readonly sentIds = new Set<string>();
  private isOpen = true;
  private onRule = () => {};

  constructor(
    /** The newest revision. Only frames bring it, so it never goes back. */
    public rule: LiveRule,
    private readonly api: RuleApi,
    private readonly onChange: () => void,
  ) {}

  follow(rule: LiveRule): void {
    this.rule = rule;
    this.onRule();
  }

  /** Resumes asking about a change whose outcome was unknown before a reload. */
  async open(): Promise<void> {
    this.isOpen = true;
    const change = this.api.unsettled;
    if (change && !this.isBusy) await this.whileBusy(() => this.settle(change));
  }

  close(): void {
    this.isOpen = false;
  }

  /** Forgets the outcome, unless it is still awaited. */
  forget(): void {
    if (this.outcome?.kind !== 'unknown') this.outcome = null;
  }

  /**
   * Rebases the draft on the newest revision and sends it. Retries if another revision wins, while it `isWanted`.
   * Resolves to whether the rule now has the draft's values.
   */
  write(draft: RuleDraft, noteAndAuthor: Pick<RuleChange, 'note' | 'author'>, isWanted = () => true): Promise<boolean> {
    this.outcome = null;
    return this.whileBusy(async () => {
      while (isWanted()) {
        const { rule } = this;
        const rebased = draft.over(rule);
        const clashes = rebased.clashes();
        if (clashes.length > 0) return this.refuse({ kind: 'clash', clashes, rule });
        if (rebased.problem) return this.refuse({ kind: 'refused', message: rebased.problem });
        if (!rebased.hasChanges) return true;

        const result = await this.send(
          { ...rebased.changes, ...noteAndAuthor, basedOn: rule.revision },
          rebased.describe(),
        );
        if (typeof result === 'object') return this.refuse({ kind: 'refused', message: result.refusal });
        if (result === 'not-made') return false;
        await this.ruleAfter(rule);
        if (result === 'made') return true;
      }
      return false;
    });
  }

  private async send(body: RuleChange, text: string): Promise<Exclude<PutResult, 'unknown'> | 'not-made'> {
    const change = { id: newRequestId(), text };
    this.sentIds.add(change.id);
    const timer = setTimeout(() => this.markUnknown(change), UNKNOWN_AFTER_MS);
    const result = await this.api.put({ ...body, id: change.id });
    clearTimeout(timer);
    if (result === 'unknown') return (await this.settle(change)) ? 'made' : 'not-made';
    if (this.outcome) this.conclude(change, result === 'made' ? body.basedOn + 1 : null);
    // Its author has been told that it was not made, so it is not sent again unasked.
    return this.outcome && result === 'stale' ? 'not-made' : result;
  }

  private async settle(change: SentChange): Promise<boolean> {
    this.markUnknown(change);
    while (this.isOpen) {
      const settled = await this.api.settle(change.id).catch(() => undefined);
      if (settled && this.isOpen) {
        this.conclude(change, settled.revision);
        return settled.revision !== null;
      }
      await new Promise((resolve) => setTimeout(resolve, SETTLE_PAUSE_MS));
    }
    return false;
  }

  private markUnknown(change: SentChange): void {
    this.api.unsettled = change;
    this.setOutcome({ kind: 'unknown', change });
  }

  private conclude(change: SentChange, revision: number | null): void {
    if (this.api.unsettled?.id === change.id) this.api.unsettled = null;
    this.setOutcome(revision === null ? { kind: 'not-made', change } : { kind: 'made', change, revision });
  }

  private refuse(outcome: Outcome): false {
    this.setOutcome(outcome);
    return false;
  }

  private setOutcome(outcome: Outcome): void {
    this.outcome = outcome;
    this.onChange();
  }

  private async ruleAfter({ id }: LiveRule): Promise<void> {
    while (this.rule.id === id)
      await new Promise<void>((resolve) => {
        this.onRule = resolve;
      });
  }

  private async whileBusy(work: () => Promise<boolean>): Promise<boolean> {
    this.isBusy = true;
    this.onChange();
    try {
      return await work();
    } finally {
      this.isBusy = false;
      this.onChange();
    }
  }
}
