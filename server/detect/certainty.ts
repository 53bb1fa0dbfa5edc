import type { ReadSettings } from '../../shared/read.ts';
import type { Problem } from '../../shared/status.ts';
import type { Batch } from '../model/batch.ts';
import { isNumber } from '../read/sample.ts';
import { ENOUGH_RECORDS, kindsIn } from './format.ts';
import { isPlainValue } from './roles.ts';
import type { SampledField, Survey } from './survey.ts';

/** One reading may be the odd one out. */
export const READINGS_TO_AGREE = 2;

const AWAITING: Problem = {
  code: 'awaiting_readings',
  message:
    'The value would be a guess, so records stay in the topic until two readings agree on it. To go on at once, give --value (read.value).',
};

/** With neither `settled` nor `doubt`, the sample has no reading, or a lone one that itself shows which its value is. */
export interface Certainty {
  /** Whether the settings are final. */
  settled: boolean;
  /** Why records must wait, unread, for more to come. */
  doubt?: Problem;
  /** How many of the sampled records have a value. */
  readings?: number;
}

interface Choice {
  given: ReadSettings;
  read: ReadSettings;
  needsValue: boolean;
  value: SampledField | undefined;
  /** The fields that could be the value. */
  rivals: SampledField[];
}

/** How far what was chosen from a sample can be relied on. A file is there to be seen; a topic may have just begun. */
export function certaintyOf(sample: Batch, survey: Survey, choice: Choice): Certainty {
  if (sample.byteAddressed) return { settled: true };
  const { given, read, needsValue, value, rivals } = choice;
  const readingsOf = ({ values }: SampledField) => (read.scale === undefined ? values.filter(isNumber) : values).length;
  const readings = value ? readingsOf(value) : 0;
  const isYoung = survey.records < ENOUGH_RECORDS;
  const needed = given.value === undefined ? READINGS_TO_AGREE : 1;
  if (needsValue || given.value !== undefined ? readings >= needed : !isYoung) return { settled: true, readings };

  const isGuess = value && readings > 0 && !(isPlainValue(value, survey.fields) && kindsIn(sample).length === 1);
  const disagree = survey.records > 1 && rivals.length > 1 && rivals.every((field) => readingsOf(field) < needed);
  const mustWait = isGuess || (isYoung && (survey.isContested || disagree));
  return { settled: false, readings, doubt: mustWait ? AWAITING : undefined };
}
