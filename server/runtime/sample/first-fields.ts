// Checks the records of a topic that was empty at the start against the fields that expressions name.

import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Problem } from '../../../shared/status.ts';
import { InvalidSettings } from '../../base/errors.ts';
import { Formulas } from '../../model/formulas.ts';
import type { Plan } from '../../model/plan.ts';
import type { Cursor } from '../../model/source.ts';
import { type FieldFinding, fieldFindings, sampledOf } from './check.ts';
import { sampleSource } from './source.ts';

const WAITING =
  'Records wait in the topic until one has it. If it is a mistake, correct it and start once with --resume.';

export class FirstFields {
  /** Undefined until there is a record. */
  private unknown: FieldFinding[] | undefined;
  /** How far `unknown` holds, and under which settings. */
  private searched: { read: string; until: Map<number, Cursor> } | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly signal: AbortSignal,
  ) {
    if (new Formulas(plan).uses.length === 0) this.unknown = [];
  }

  /** Why records must wait: they lack a field for which a first start would be refused. Each is searched only once. */
  async doubt(read: ReadSettings): Promise<Problem | undefined> {
    const { plan, signal } = this;
    const settings = JSON.stringify(read);
    for (let isAtEnd = false; !isAtEnd && this.unknown?.length !== 0; ) {
      const from = this.searched?.read === settings ? this.searched.until : undefined;
      const sample = await sampleSource(plan, read, signal, from);
      signal.throwIfAborted();
      if (!from && sample.summary.in === 0) return undefined;
      const unknown = from ? this.unknown! : await fieldFindings(sampledOf(plan, read, sample));
      // A watch never holds up routing.
      this.unknown = unknown.filter(
        ({ path, index, isCertain }) => isCertain && path[0] !== 'rule' && !sample.fieldsSeen.has(index),
      );
      this.searched = { read: settings, until: new Map([...(from ?? []), ...sample.cursors]) };
      isAtEnd = sample.summary.isWhole || sample.summary.in === 0;
    }
    if (!this.unknown?.length) return undefined;
    return {
      code: 'awaiting_field',
      message: `${new InvalidSettings(this.unknown, 'invalid_pipeline').message} ${WAITING}`,
    };
  }
}
