import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option, type OptionValues } from 'commander';
import { registryVariableOf } from '../../shared/address.ts';
import { readSchema } from '../../shared/read.ts';
import { DEFAULT_ZONE } from '../../shared/read-defaults.ts';
import {
  flagOf,
  numberOrText,
  plainText,
  type ReadSettings,
  SETTING_ENTRIES,
  type Setting,
  type SettingKind,
} from '../../shared/read-settings.ts';
import type { Threshold } from '../../shared/thresholds.ts';
import { parseSettings, type SettingPath } from '../base/errors.ts';

const NONE = 'none';
const DELIMITER_NAMES = new Map(Object.entries({ tab: '\t', '\\t': '\t', space: ' ' }));

const listOf = (text: string) => text.split(',').map((item) => item.trim());

function numberOf(text: string): number {
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number such as 30 or -2.5.');
}

const withoutUndefined = <T extends object>(settings: T) =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)) as T;

function registryAt(url: string): ReadSettings['registry'] {
  const textOf = (setting: string) => process.env[registryVariableOf(setting)] || undefined;
  const [username, password, token, passphrase] = ['username', 'password', 'token', 'tls.passphrase'].map(textOf);
  const [logicalCluster, identityPoolId] = ['logicalCluster', 'identityPoolId'].map(textOf);
  const [tokenFile, ca, cert, key] = ['tokenFile', 'tls.ca', 'tls.cert', 'tls.key']
    .map(textOf)
    .map((path) => path && resolve(path));
  const tls = ca || cert || key ? withoutUndefined({ ca, cert, key, passphrase }) : undefined;
  return withoutUndefined({ url, username, password, token, tokenFile, logicalCluster, identityPoolId, tls });
}

/** Adds `NAME=TEXT` to those of the flag's earlier uses. */
function withPair<Value>(
  pair: string,
  earlier: object = {},
  example: string,
  at: number,
  parse: (text: string) => Value,
) {
  const name = pair.slice(0, at).trim();
  if (at < 1) throw new InvalidArgumentError(`Write a name and = first, such as ${example}.`);
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: parse(pair.slice(at + 1).trim()) };
}

/** How a flag's argument is read, where it is not just text. Those that take `earlier` may be repeated. */
const PARSERS: Partial<Record<SettingKind, (text: string, earlier?: unknown[]) => unknown>> = {
  count: numberOf,
  field: numberOrText,
  fields: (text, earlier = []) => [...earlier, numberOrText(text)],
  names: (text, earlier = []) => [...earlier, ...listOf(text)],
  standIns: (text, earlier = []) => [...earlier, text],
  delimiter: (text) => DELIMITER_NAMES.get(text) ?? text,
  width: numberOrText,
  registry: registryAt,
  expressions: (text, earlier) => withPair(text, earlier, "'total=price*qty'", text.indexOf('='), String),
};

function optionsOf(name: string, { kind, choices = {}, about, aboutFlag, argument }: Setting): Option[] {
  const help = plainText(aboutFlag ? `${about}. ${aboutFlag}` : about).replace(/^./, (first) => first.toLowerCase());
  if (kind === 'boolean') return [new Option(flagOf(name), help), new Option(flagOf(`no-${name}`), 'the opposite')];
  const option = new Option(`${flagOf(name)} <${argument}>`, help);
  const parser = PARSERS[kind];
  if (parser) option.argParser<unknown>((text, earlier) => parser(text, earlier as unknown[] | undefined));
  return [kind === 'choice' ? option.choices(Object.keys(choices)) : option];
}

/** The flags that say how to read a source. */
export function addReadOptions(command: Command): Command {
  command.optionsGroup(`Reading (what is left out is detected, and the zone is ${DEFAULT_ZONE}):`);
  for (const option of SETTING_ENTRIES.flatMap((entry) => optionsOf(...entry))) command.addOption(option);
  return command.optionsGroup('Options:');
}

/** A flag that may name several fields, and was given once, names one field or none. */
function settingOf({ kind }: Setting, parsed: unknown): unknown {
  if (kind !== 'fields' || !Array.isArray(parsed) || parsed.length > 1) return parsed;
  return parsed[0] === NONE ? null : parsed[0];
}

/** The flag that gives a setting of `read` or `rule`. */
export const flagAt = ([setting]: SettingPath): string =>
  setting === 'groups' ? '--group-threshold' : flagOf(setting!);

/** The flag that gives a setting of a whole pipeline. */
export function flagOfSetting([section, ...rest]: SettingPath): string {
  return section === 'outputs' ? '--where' : [flagAt(rest), ...rest.slice(1).map(String)].join(' ');
}

/** Holds only what was given, so that it can be laid over a pipeline file. */
export function readSettingsOf(options: OptionValues): ReadSettings {
  const given = SETTING_ENTRIES.map(([name, setting]) => [name, settingOf(setting, options[name])]);
  return parseSettings(readSchema, withoutUndefined(Object.fromEntries(given)), 'invalid_option', flagAt);
}

const aloneOrAll = (numbers: number[]): Threshold => (numbers.length === 1 ? numbers[0]! : numbers);

export const whereOption = (description: string): Option =>
  new Option('--where <expression>', description).argParser((text, earlier) => {
    if (earlier !== undefined) throw new InvalidArgumentError('Give it once, and join conditions with &&.');
    return text;
  });

/** The flags that make a rule. */
export function addRuleOptions(command: Command): Command {
  const thresholds = (text: string, earlier: number[] = []) => [...earlier, ...listOf(text).map(numberOf)];
  const ofGroup = (text: string, earlier?: object) =>
    withPair(text, earlier, 'freezer=-15', text.lastIndexOf('='), (list) => aloneOrAll(thresholds(list)));
  return command
    .optionsGroup('Rule:')
    .option('--threshold <numbers>', 'where to split: a number, or rising numbers such as 0,30,40', thresholds)
    .option('--group-threshold <group=numbers>', 'where to split one group of --group; may be repeated', ofGroup)
    .option('--bands <names>', 'the names of the bands, lowest first, such as frozen,low,high,critical', listOf)
    .addOption(new Option('--equal <side>', 'where an equal value goes (default: low)').choices(['low', 'high']))
    .optionsGroup('Options:');
}

interface RuleInput {
  threshold?: Threshold;
  groups?: Record<string, Threshold>;
  bands?: string[];
  equal?: 'low' | 'high';
}

/** Holds only what was given, and is not checked yet. */
export function ruleInputOf({ threshold, groupThreshold: groups, bands, equal }: OptionValues): RuleInput {
  return withoutUndefined({ threshold: threshold && aloneOrAll(threshold), groups, bands, equal });
}
