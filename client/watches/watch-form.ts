// A watch as its sentence holds it: a setting for each field, which may hold text that is not valid.
import { DURATION, durationMs } from '../../shared/duration.ts';
import type { Field } from '../../shared/read-settings.ts';
import { kindOf, severityOf } from '../../shared/watch.ts';
import { hasSetting, type Severity, SHORT_NAME, SHORT_NAME_ADVICE, type WatchKind } from '../../shared/watch-kinds.ts';
import type { Watch } from '../../shared/watch-schema.ts';
import { periodText } from '../../shared/watch-text.ts';
import { isInvalid, type Typed } from '../controls/typed.ts';

export type GroupLimit = [group: string, limit: Typed<number>];

/** Has only the settings of its kind. */
export interface WatchForm {
  /** Empty if it has none. */
  name: string;
  kind: WatchKind;
  /** Undefined for the pipeline's value. */
  field?: Field;
  bands?: string[];
  limit?: Typed<number> | GroupLimit[];
  when?: string;
  /** The hold, or how long a key is silent or stuck. As `periodText` writes it. */
  period: Typed<string>;
  deadband?: Typed<number>;
  unless?: string;
  severity: Severity;
}

const SETTINGS = [
  'name',
  'kind',
  'field',
  'bands',
  'limit',
  'when',
  'period',
  'deadband',
  'unless',
  'severity',
] satisfies (keyof WatchForm)[];

/** The same text for equal forms, so that a draft compares watches as it does numbers. */
export const encode = (form: WatchForm): string =>
  JSON.stringify(Object.fromEntries(SETTINGS.map((setting) => [setting, form[setting]])));

export const decode = (text: string): WatchForm => JSON.parse(text);

const durationOf = (period: string) => period.replace(/min/g, 'm').replace(/ /g, '');

export function parsePeriod(text: string): Typed<string> {
  const duration = text.trim() === '0' ? '0s' : text.trim().replace(/min/g, 'm');
  return DURATION.test(duration)
    ? periodText(duration)
    : { text, problem: 'Write a number and a unit, such as 90 s, 1 h 30 min or 1.5 d.' };
}

export function formOf(watch: Watch): WatchForm {
  const { name = '', band, above, below, when, silent, stuck, value, hold, deadband, unless } = watch;
  const [kind, limit] = [kindOf(watch), above ?? below];
  return {
    ...{ name, kind, when, unless },
    field: value,
    bands: band === undefined ? undefined : [band].flat(),
    limit: typeof limit === 'object' ? Object.entries(limit) : limit,
    period: periodText(silent ?? stuck ?? hold),
    deadband: hasSetting(kind, 'deadband') ? deadband : undefined,
    severity: severityOf(watch),
  };
}

/** What is wrong with each setting, as far as the page can tell. The server judges expressions and fields. */
export type Problems = Partial<Record<keyof WatchForm, string>>;

export function problemsOf({ name, kind, limit, when, period, deadband }: WatchForm): Problems {
  const limits = Array.isArray(limit) ? limit.map(([, value]) => value) : [limit];
  const isTooShort = !isInvalid(period) && !hasSetting(kind, 'hold') && durationMs(durationOf(period)) === 0;
  const problems = {
    when: when?.trim() === '' && 'Write a condition, such as doorOpen or humidity > 85.',
    limit: limits.find(isInvalid)?.problem,
    period: isInvalid(period) ? period.problem : isTooShort && 'Give a time longer than 0 s.',
    deadband: isInvalid(deadband) && deadband.problem,
    name: name !== '' && !SHORT_NAME.test(name) && `${SHORT_NAME_ADVICE} in a name.`,
  };
  return Object.fromEntries(Object.entries(problems).filter(([, problem]) => problem));
}

/** The form must have no problems. */
export function watchFrom(form: WatchForm): Watch {
  const { name, kind, field, bands = [], limit, when, deadband = 0, unless, severity } = form;
  const duration = durationOf(form.period as string);
  const limits = Array.isArray(limit) ? Object.fromEntries(limit) : limit;
  const band = bands.length === 1 ? bands[0] : bands;
  return {
    ...(name && { name }),
    [kind]: { band, above: limits, below: limits, when, silent: duration, stuck: duration }[kind],
    ...(field !== undefined && { value: field }),
    ...(unless?.trim() && { unless }),
    deadband: deadband as number,
    hold: hasSetting(kind, 'hold') ? duration : '0s',
    ...(severity !== 'warning' && { severity }),
  };
}

const USUAL_PERIODS: Partial<Record<WatchKind, string>> = { silent: '5 min', stuck: '1 h' };

/** Keeps what both kinds have, and takes what is lacking from `usual`. */
export function withKind(form: WatchForm, kind: WatchKind, usual: Partial<WatchForm>): WatchForm {
  const hasLimit = kind === 'above' || kind === 'below';
  const keepsPeriod = hasSetting(kind, 'hold') && hasSetting(form.kind, 'hold');
  return {
    ...form,
    kind,
    field: hasSetting(kind, 'value') ? (hasSetting(form.kind, 'value') ? form : usual).field : undefined,
    bands: kind === 'band' ? usual.bands : undefined,
    limit: hasLimit ? (form.limit ?? usual.limit) : undefined,
    when: kind === 'when' ? (usual.when ?? '') : undefined,
    period: keepsPeriod ? form.period : ((usual.kind === kind ? usual.period : USUAL_PERIODS[kind]) ?? '0 s'),
    deadband: hasSetting(kind, 'deadband') ? (form.deadband ?? usual.deadband ?? 0) : undefined,
  };
}
