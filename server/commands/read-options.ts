import { type Command, InvalidArgumentError, Option, type OptionValues } from 'commander';
import { type Field, FORMATS, type ReadSettings, readSchema, TIME_UNITS } from '../../shared/read.ts';
import { DEFAULT_ZONE, KAFKA_KEY } from '../../shared/read-defaults.ts';
import type { Threshold } from '../../shared/thresholds.ts';
import { parseSettings, type SettingPath } from '../base/errors.ts';
import { flagOf } from '../detect/question.ts';

const NONE = 'none';
const DELIMITER_NAMES: Record<string, string> = { tab: '\t', '\\t': '\t', space: ' ' };

const fieldOf = (text: string): Field => (/^\d+$/.test(text) ? Number(text) : text);
const listOf = (text: string) => text.split(',').map((item) => item.trim());
const collect = (text: string, earlier: string[] = []) => [...earlier, text];

function numberOf(text: string): number {
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number such as 30 or -2.5.');
}

/** The flags that say how to read a source. */
export function addReadOptions(command: Command): Command {
  return command
    .optionsGroup('Reading (what is left out is detected):')
    .addOption(new Option('--format <format>', 'the format of the records').choices(FORMATS))
    .option('--value <field>', 'the number to judge: a column name, a column number from 1, or a dotted path')
    .option('--key <field>', `what a reading is about; ${KAFKA_KEY} for the Kafka key, or ${NONE}`)
    .option('--time <field>', `when it was taken, or ${NONE}; give it twice for a date and a time`, collect)
    .option('--unit <text>', 'shown beside values')
    .option('--encoding <name>', "the file's encoding, such as windows-1252")
    .option('--delimiter <character>', 'what separates CSV cells: a character, or tab')
    .option('--header', 'the CSV file has a row of column names')
    .option('--no-header', 'it has none')
    .option('--skip <rows>', 'rows of titles at the top of a CSV file', numberOf)
    .option('--columns <names>', 'names for CSV without a header, separated by commas', listOf)
    .option('--width <cells>', 'the cells in a row of CSV without a header: 3, 3+ if text may follow, or any', fieldOf)
    .option('--rows <path>', 'an array of readings inside each record')
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .option('--missing <value>', 'a value that stands for no reading, such as -200; may be repeated', collect)
    .option('--scale <places>', 'the value is a Kafka Connect decimal with this many places', numberOf)
    .option('--zone <zone>', `the zone of times without an offset, such as Europe/Berlin (default: ${DEFAULT_ZONE})`)
    .addOption(new Option('--date-order <order>', 'how to read 03/04/2024').choices(['dmy', 'mdy']))
    .addOption(new Option('--time-unit <unit>', 'the unit of times that are numbers').choices(TIME_UNITS))
    .option('--registry <url>', 'the schema registry; its login is REGISTRY_USERNAME and REGISTRY_PASSWORD')
    .optionsGroup('Options:');
}

function timeOf(texts: string[]): unknown {
  if (texts.length > 1) return texts.map(fieldOf);
  return texts[0] === NONE ? null : fieldOf(texts[0]!);
}

const withoutUndefined = <T extends object>(settings: T) =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined)) as T;

/** The flag that gives a setting of `read` or `rule`. */
export const flagAt = ([setting]: SettingPath): string => flagOf(setting!);

/** Holds only what was given, so that it can be laid over a pipeline file. */
export function readSettingsOf(options: OptionValues): ReadSettings {
  const { value, key, time, delimiter, registry } = options;
  const { REGISTRY_USERNAME: username, REGISTRY_PASSWORD: password } = process.env;
  const given = withoutUndefined({
    ...Object.fromEntries(Object.keys(readSchema.shape).map((name) => [name, options[name]])),
    value: value && fieldOf(value),
    key: key === NONE ? null : key && fieldOf(key),
    time: time && timeOf(time),
    delimiter: Object.hasOwn(DELIMITER_NAMES, delimiter) ? DELIMITER_NAMES[delimiter] : delimiter,
    registry: registry && withoutUndefined({ url: registry, username, password }),
  });
  return parseSettings(readSchema, given, 'invalid_option', flagAt);
}

/** The flags that make a rule. */
export function addRuleOptions(command: Command): Command {
  const thresholds = (text: string, earlier: number[] = []) => [...earlier, ...listOf(text).map(numberOf)];
  return command
    .optionsGroup('Rule:')
    .option('--threshold <numbers>', 'where to split: a number, or rising numbers such as 0,30,40', thresholds)
    .option('--bands <names>', 'the names of the bands, lowest first, such as frozen,low,high,critical', listOf)
    .addOption(new Option('--equal <side>', 'where an equal value goes (default: low)').choices(['low', 'high']))
    .optionsGroup('Options:');
}

export interface RuleInput {
  threshold?: Threshold;
  bands?: string[];
  equal?: 'low' | 'high';
}

/** Holds only what was given, and is not checked yet. */
export function ruleInputOf({ threshold, bands, equal }: OptionValues): RuleInput {
  return withoutUndefined({ threshold: threshold?.length === 1 ? threshold[0] : threshold, bands, equal });
}
