// Checks the fields that expressions name, and the keys and groups of a rule, against a sample of the source.

import { ownKeyCount } from '../../../shared/draft.ts';
import { formatCount } from '../../../shared/format.ts';
import type { Candidate } from '../../../shared/read.ts';
import { MAX_GROUPS } from '../../../shared/read-defaults.ts';
import type { ReadSettings } from '../../../shared/read-settings.ts';
import type { Rule } from '../../../shared/rule.ts';
import type { Problem } from '../../../shared/status.ts';
import { kindOf, watchesOf } from '../../../shared/watch.ts';
import { InvalidSettings, type Mistake, type SettingPath, settingName } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { nearest } from '../../base/nearest.ts';
import { ENOUGH_RECORDS } from '../../detect/format.ts';
import { listOf, printable } from '../../detect/question.ts';
import { atCharacter } from '../../model/expression/parse.ts';
import type { FieldUse, Formulas } from '../../model/formulas.ts';
import type { KeyTable } from '../../model/key-table.ts';
import type { Plan } from '../../model/plan.ts';
import { runsNewestFirst } from '../../model/time-order.ts';
import { watchPathOf } from '../../model/watch/inputs.ts';
import { columnOf, plainName } from '../../read/fields.ts';
import { candidatesOf, sampledFormulas, sampleSource, watchesPartitions } from './source.ts';
import type { Summarizer } from './summary.ts';

const LISTED = 5;

/** A finding that is not certain is only a warning. */
type Finding = Mistake & { isCertain: boolean };
/** `index` is the field's in `Formulas`. */
export type FieldFinding = Finding & { index: number };

export interface Sampled {
  sample: Summarizer;
  read: ReadSettings;
  rule: Pick<Rule, 'keys' | 'groups' | 'watch'>;
  /** Whether a shape or a process function may use computed fields. */
  hasOtherUses?: boolean;
  /** The fields that the records have. */
  candidates(): Promise<Candidate[]>;
}

interface Reporting {
  /** `isMistake` is true for what `isStrict` would have refused. */
  warn(message: string, isMistake: boolean): void;
  /** Without this, mistakes are warnings too, as they must not stop a pipeline that has been running. */
  isStrict: boolean;
  nameOf?(path: SettingPath): string;
}

export const asWritten = (name: string) =>
  /^[\p{L}_$][\p{L}\p{N}_$]*(?:\.[\p{L}_$][\p{L}\p{N}_$]*)*$/u.test(name)
    ? name
    : `field(${/^\d+$/.test(name) ? name : `'${name}'`})`;

function unknownField(
  { field, index, at, isQuoted, path }: FieldUse,
  { sample, read }: Sampled,
  candidates: Candidate[],
  fields: string[],
): FieldFinding {
  const name = String(field);
  const isExpression = at !== undefined;
  const names = [...fields, ...Object.keys(read.compute ?? {}).filter((other) => other !== name)];
  const isInside = (other: string) => plainName(other).endsWith(`.${plainName(name)}`);
  const isItself = isExpression && path.at(-1) === name;
  const isText = isExpression && candidates.some(({ examples }) => examples.includes(name));
  const near =
    names.find((other) => plainName(other) === plainName(name)) ?? names.find(isInside) ?? nearest(name, names);
  const spell = (other: string) => (isExpression ? asWritten(other) : other);
  const advice = [
    isItself && 'A field cannot be computed from itself, or from its own previous value.',
    isText && `For the text, write '${name}' in quotes.`,
    near && !isItself && !isText
      ? `Did you mean ${spell(near)}?`
      : fields.length > 0 && `The fields are ${listOf(fields.map(spell))}.`,
    isExpression && !isQuoted && read.format !== 'csv' && `If only later records have it, write field('${name}').`,
    path[0] === 'rule' &&
      !isExpression &&
      !near &&
      read.format !== 'csv' &&
      `If only some records have it, watch a condition on field('${name}').`,
  ];
  const message = printable([`No record in the sample has the field ${name}.`, ...advice.filter(Boolean)].join(' '));
  const isTypical = near !== undefined || sample.summary.in >= ENOUGH_RECORDS || fields.length > 1;
  return {
    index,
    path,
    message: isExpression ? atCharacter(at, message) : message,
    isCertain: read.format === 'csv' || (isTypical && !isQuoted),
  };
}

/** Such a number would count as missing. Detection has asked only about the value's. */
function unclearNumbers({ sample, read }: Sampled): FieldFinding[] {
  return sample.formulas.uses.flatMap(({ field, index, path }) => {
    const text = sample.unclearNumbers.get(index);
    if (text === undefined || read.decimal || settingName(path) === 'read.group') return [];
    const message = `"${text}" in ${field} could have decimals or grouped digits. Set read.decimal (--decimal) to "." or ","`;
    return { index, path, message: printable(message), isCertain: true };
  });
}

export async function fieldFindings(sampled: Sampled): Promise<FieldFinding[]> {
  return [...(await unknownFields(sampled)), ...unclearNumbers(sampled)];
}

async function unknownFields(sampled: Sampled): Promise<FieldFinding[]> {
  const { sample, read } = sampled;
  const unseen = sample.formulas.uses.filter(({ index }) => !sample.fieldsSeen.has(index));
  if (unseen.length === 0) return [];
  const candidates = await sampled.candidates();
  const fields = read.columns ?? candidates.map(({ field }) => String(field));
  // A field may be there and always null, or a column past the end of the sampled rows.
  const exists = ({ field }: FieldUse) =>
    fields.includes(String(field)) || (read.columns && read.columns[columnOf(field, read.columns)] !== undefined);
  return unseen.filter((use) => !exists(use)).map((use) => unknownField(use, sampled, candidates, [...fields]));
}

function unseenIn(
  kind: 'key' | 'group',
  table: KeyTable,
  own: object = {},
  path: SettingPath = ['rule', `${kind}s`],
): Finding[] {
  const seen = Array.from({ length: table.size }, (_, id) => table.textOf(id));
  const isSeen = new Set(seen);
  const unseen = Object.keys(own).filter((name) => !isSeen.has(name));
  if (unseen.length === 0) return [];
  const near =
    unseen.length === 1 &&
    nearest(
      unseen[0]!,
      seen.filter((name) => !Object.hasOwn(own, name)),
    );
  const patterns = `A ${kind} is matched as it is written, and not as a pattern${kind === 'key' ? '. For kinds of keys, use read.group' : ''}.`;
  const advice = unseen.some((name) => /[*?]/.test(name)) ? ` ${patterns}` : near ? ` Did you mean ${near}?` : '';
  const message = printable(
    `The sample never shows the ${kind}${unseen.length > 1 ? 's' : ''} ${listOf(unseen, LISTED)}.${advice}`,
  );
  return [{ path, message, isCertain: false }];
}

function* otherFindings({ sample, read, rule, hasOtherUses }: Sampled): Generator<Finding> {
  const { summary, formulas, groups, keys } = sample;
  if (summary.rejected === summary.in) {
    const message = `No record in the sample gets a value: ${sample.firstDetail}`;
    // Times that wait for their pass of the repeated hour have a question of their own.
    if (formulas.value !== undefined && sample.firstDetail && sample.unclearTime === undefined)
      yield { path: ['read', 'value'], message, isCertain: summary.in >= ENOUGH_RECORDS };
    return;
  }
  if (groups.size > MAX_GROUPS) {
    const message = `The sample has ${formatCount(groups.size)} groups, and there may be ${formatCount(MAX_GROUPS)}. Choose a field that many keys share`;
    yield { path: ['read', 'group'], message, isCertain: true };
  }
  if (read.late !== undefined && summary.span === null && sample.unclearTime === undefined)
    yield {
      path: ['read', 'late'],
      message: 'The readings have no time, so none can be late. Give read.time (--time)',
      isCertain: true,
    };
  const warning = (path: SettingPath, message: string) => ({ path, message: printable(message), isCertain: false });
  if (sample.spreadKey !== undefined) {
    const which = sample.spreadKey ? `The key ${sample.spreadKey} lies` : 'Readings without a key lie';
    const within = formulas.isStateful ? `${rule.watch ? 'watches, ' : ''}previous and late` : 'watches';
    yield warning(
      ['read', 'key'],
      `${which} in several partitions, and ${within} look only within one. Have the producer use the reading's key as the record's`,
    );
  }
  if (formulas.isStateful && runsNewestFirst(sample.falls))
    yield warning(
      ['read', 'time'],
      "The readings run newest first, and previous and late go by the source's order. Sort them oldest first",
    );
  for (const name of hasOtherUses ? [] : formulas.unused)
    yield warning(
      ['read', 'compute', name],
      `Nothing uses this field. To split on it, give --value ${name} (read.value)`,
    );
  yield* unseenIn('key', keys, rule.keys);
  yield* unseenIn('group', groups, rule.groups);
  for (const [index, watch] of watchesOf(rule).entries()) {
    const [kind, limit] = [kindOf(watch), watch.above ?? watch.below];
    if (typeof limit === 'object') yield* unseenIn('group', groups, limit, [...watchPathOf(rule, index), kind]);
  }
}

export async function judgeSample(
  sampled: Sampled,
  { warn, isStrict, nameOf = settingName }: Reporting,
): Promise<void> {
  if (sampled.sample.summary.in === 0) return;
  const unknown = await fieldFindings(sampled);
  const findings = unknown.some(({ isCertain }) => isCertain) ? unknown : [...unknown, ...otherFindings(sampled)];
  const refused = findings.filter(({ isCertain }) => isCertain && isStrict);
  if (refused.length > 0) throw new InvalidSettings(refused, 'invalid_pipeline', nameOf);
  for (const finding of findings)
    warn(new InvalidSettings([finding], 'invalid_pipeline', nameOf).message, finding.isCertain);
}

function needsSample(formulas: Formulas, rule: Sampled['rule']): boolean {
  return formulas.uses.length > 0 || formulas.isStateful || ownKeyCount(rule) > 0;
}

export function sampledOf(plan: Plan, read: ReadSettings, sample: Summarizer): Sampled {
  const hasOtherUses =
    plan.process !== undefined || Object.values(plan.outputs).some(({ shape }) => shape !== undefined);
  const candidates = () => candidatesOf(plan, read);
  return { sample, read, rule: plan.rule, hasOtherUses, candidates };
}

export async function checkSample(
  plan: Plan,
  read: ReadSettings,
  reporting: Reporting,
  signal?: AbortSignal,
): Promise<void> {
  if (!needsSample(sampledFormulas(plan), plan.rule) && !watchesPartitions(plan)) return;
  const sample = await sampleSource(plan, read, signal);
  signal?.throwIfAborted();
  await judgeSample(sampledOf(plan, read, sample), reporting);
}

/** For a running pipeline: gives the warnings for its status. Errors are ignored, as workers report a missing source. */
export async function warnOfSample(
  plan: Plan,
  read: ReadSettings | undefined,
  log: Log,
  signal: AbortSignal,
): Promise<Problem[]> {
  const mistakes: string[] = [];
  const warn = (message: string, isMistake: boolean) => {
    log.warn(message);
    if (isMistake) mistakes.push(message);
  };
  if (read && !signal.aborted) await checkSample(plan, read, { warn, isStrict: false }, signal).catch(() => {});
  return mistakes.length > 0 ? [{ code: 'settings_mismatch', message: mistakes.join(' ') }] : [];
}
