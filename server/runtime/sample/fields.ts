// The fields that a running pipeline's watches can name.

import type { FieldChoice } from '../../../shared/api.ts';
import type { Candidate } from '../../../shared/read.ts';
import { DEFAULT_WINDOW_READINGS } from '../../../shared/read-defaults.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Draft } from '../../../shared/rule.ts';
import type { SuggestRequest } from '../../../shared/tuning.ts';
import { InvalidSettings, type Mistake, settingName } from '../../base/errors.ts';
import { labelOf } from '../../detect/propose.ts';
import { ARITHMETIC, type Expression } from '../../model/expression/parse.ts';
import { Formulas, isComputed, type Leaf } from '../../model/formulas.ts';
import type { Plan } from '../../model/plan.ts';
import type { Cursor } from '../../model/source.ts';
import { inputsOf } from '../../model/watch/inputs.ts';
import type { History } from '../../window/history.ts';
import { asWritten, fieldFindings } from './check.ts';
import { candidatesOf, sampleSource } from './source.ts';

const MOST_REMEMBERED = 10_000;

type FieldType = FieldChoice['type'];

function typeOfCandidate({ examples, isNumber, isTime }: Candidate): FieldType {
  if (examples.length > 0 && examples.every((text) => text === 'true' || text === 'false')) return 'boolean';
  return isTime ? 'time' : isNumber ? 'number' : 'text';
}

/** The record's fields, and then the computed ones. */
export async function fieldsOf({ plan, read, cursors }: History): Promise<FieldChoice[]> {
  const candidates = read ? await candidatesOf(plan, read, cursors[0]) : [];
  const { computed, fields, remembered } = new Formulas(plan);
  const typeOfLeaf = (leaf: Leaf): FieldType => {
    if (leaf.kind === 'computed') return typeOf(computed[leaf.index]!.expression);
    if (leaf.kind === 'previous') return typeOfLeaf(remembered[leaf.index]!.of);
    if (leaf.kind !== 'field') return leaf.kind === 'key' ? 'text' : 'number';
    const candidate = candidates.find(({ field }) => String(field) === String(fields[leaf.index]));
    return candidate ? typeOfCandidate(candidate) : 'number';
  };
  const typeOf = (expression: Expression<Leaf>): FieldType => {
    if ('leaf' in expression) return typeOfLeaf(expression.leaf);
    if ('constant' in expression)
      return typeof expression.constant === 'string' ? 'text' : (typeof expression.constant as FieldType);
    if (expression.operator === '?') return typeOf(expression.operands[1]!);
    return (ARITHMETIC as readonly string[]).includes(expression.operator) ? 'number' : 'boolean';
  };
  const choiceOf = (field: Candidate['field'], type: FieldType): FieldChoice => ({
    field,
    label: labelOf(field, read ?? {})!,
    expression: asWritten(String(field)),
    type,
    isComputed: isComputed(plan.read, field),
  });
  return [
    ...candidates
      .filter(({ field }) => !isComputed(plan.read, field))
      .map((candidate) => choiceOf(candidate.field, typeOfCandidate(candidate))),
    ...computed.map(({ name, expression }) => choiceOf(name, typeOf(expression))),
  ];
}

const refusal = (mistakes: Mistake[]) =>
  new InvalidSettings(
    mistakes.map(({ path, message }) => ({ path: path.slice(1), message })),
    'invalid_rule',
  );

/** Refuses a draft whose watches name a field that the source does not show, as they could never raise an alarm. */
export class WatchedFields {
  /** The names of the inputs that have passed, so that a drag does not sample the source again and again. */
  private readonly passed = new Set<string>();
  /** One sample at a time, as each is read in the main thread. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly history: () => History) {}

  async check({ watch }: Pick<Draft, 'watch'>): Promise<void> {
    if (!watch || this.untried(watch).length === 0) return;
    const checked = this.queue.then(() => this.sample(watch));
    this.queue = checked.catch(() => {});
    await checked;
  }

  /** For a watch whose limit is yet to be found. */
  checkSearch({ value, unless }: SuggestRequest): Promise<void> {
    return this.check({ watch: { value, unless, above: 0, deadband: 0, hold: '0s' } });
  }

  /** What a revision has watched is left alone, so that a field which has gone blocks no other change, and no undo. */
  private untried(watch: NonNullable<Draft['watch']>) {
    const { plan, revisions } = this.history();
    const inputs = inputsOf({ watch, bands: plan.rule.bands }).filter(
      ({ kind, name }) => kind !== 'early' && !this.passed.has(name),
    );
    if (inputs.length === 0) return inputs;
    const watched = new Set(revisions.changes.flatMap((revision) => inputsOf(revision).map(({ name }) => name)));
    return inputs.filter(({ name }) => !watched.has(name));
  }

  private async sample(watch: NonNullable<Draft['watch']>): Promise<void> {
    const { plan, read, cursors } = this.history();
    const inputs = this.untried(watch);
    const { mistakes, uses } = new Formulas({ ...plan, inputs });
    if (mistakes.length > 0) throw refusal(mistakes);
    if (!read) return;
    const paths = new Set(inputs.map(({ path }) => settingName(path)));
    if (uses.some(({ path }) => paths.has(settingName(path)))) {
      const unknown = await this.unknownFields({ ...plan, rule: { ...plan.rule, watch } }, read, cursors[0]);
      // Nothing is known of a source that is still empty.
      if (!unknown) return;
      const refused = unknown.filter(({ path, isCertain }) => isCertain && paths.has(settingName(path)));
      if (refused.length > 0) throw refusal(refused);
    }
    if (this.passed.size > MOST_REMEMBERED) this.passed.clear();
    for (const { name } of inputs) this.passed.add(name);
  }

  private async unknownFields(plan: Plan, read: ReadSettings, cursor: Cursor | undefined) {
    const sample = await sampleSource({ ...plan, backlog: DEFAULT_WINDOW_READINGS }, read);
    if (sample.summary.in === 0) return undefined;
    return fieldFindings({ sample, read, rule: plan.rule, candidates: () => candidatesOf(plan, read, cursor) });
  }
}
