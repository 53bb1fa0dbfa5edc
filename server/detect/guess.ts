// A key or a time that was guessed from few records is tested against the source as it grows.

import type { Question } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { failureOf } from '../base/errors.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { Formulas } from '../model/formulas.ts';
import type { Plan } from '../model/plan.ts';
import { createReader, createTextReader } from '../read/reader.ts';
import { isWhole } from '../read/sample.ts';
import { distinctCount } from './columns.ts';
import { sampleOfSource } from './detect.ts';
import { type Detection, labelsOf, propose } from './propose.ts';

/** In place of the number of readings that a guess was made from: a question was left unanswered. */
export const LEFT_OPEN = 0;

const TIME_SETTINGS = ['time', 'dateOrder', 'timeFormat', 'timeUnit'] as const;

const pick = (read: ReadSettings, names: readonly (keyof ReadSettings)[]): ReadSettings =>
  Object.fromEntries(names.flatMap((name) => (read[name] === undefined ? [] : [[name, read[name]]])));

/** How many readings the key and the time were guessed from. Undefined if they need no more proof. */
export function guessedFrom({ read: given }: Plan, { read, questions = [], fewReadings }: Detection) {
  if (questions.length > 0) return LEFT_OPEN;
  const isGuess = given.key === undefined || given.time === undefined || given.dateOrder !== read.dateOrder;
  return isGuess ? fewReadings : undefined;
}

async function readingsBy(sample: Batch, settings: ReadSettings) {
  const read = new Formulas({ read: settings }).forReader(settings);
  Object.assign(sample, { length: 0, filling: sample.filling + 1 });
  if (sample.byteAddressed) createTextReader(read).readChunk(sample, isWhole(sample));
  else await (await createReader(read)).read(sample);
  const rows = Array.from({ length: sample.length }, (_, row) => row).filter((row) => sample.band[row] !== REJECTED);
  return { keys: rows.map((row) => sample.keyOf(row)), times: rows.map((row) => sample.time[row]!) };
}

/** Other fields contradict a guess only if they give other series, or other times. */
async function contradictions(sample: Batch, guess: ReadSettings, found: ReadSettings): Promise<Question[]> {
  const [before, now] = [await readingsBy(sample, guess), await readingsBy(sample, found)];
  const ask = (about: 'key' | 'time', better: ReadSettings, example: string | undefined): Question => {
    const [was, is] = [guess, found].map((read) => labelsOf(read)[about] ?? 'none');
    const cause = `The ${about} was guessed from the first records as ${was}, but more of them show ${was === is ? 'that it is written otherwise' : is}.`;
    const choices = [{ read: better, example }, ...(was === is ? [] : [{ read: pick(guess, [about]) }])];
    return { code: `${about}_contradicted`, about, cause, choices };
  };
  const pairs = distinctCount(now.keys.map((key, row) => `${key}\n${before.keys[row]}`));
  const isSameKey = pairs === distinctCount(now.keys) && pairs === distinctCount(before.keys);
  const otherTime = now.times.find((time, row) => !Number.isNaN(time) && time !== before.times[row]);
  return [
    ...(isSameKey ? [] : [ask('key', pick(found, ['key']), now.keys[0])]),
    ...(otherTime === undefined ? [] : [ask('time', pick(found, TIME_SETTINGS), new Date(otherTime).toJSON())]),
  ];
}

/** Detects the key and the time anew, and gives what speaks against the guess that was made from so many readings. */
export async function testGuess(plan: Plan, guess: ReadSettings, readings: number) {
  const { key: _key, time: _time, dateOrder: _order, timeFormat: _format, timeUnit: _unit, ...rest } = guess;
  const given = { ...rest, ...pick(plan.read, ['key', ...TIME_SETTINGS]) };
  const sample = await sampleOfSource(plan);
  const found = await propose(sample, given, false).catch((error) => {
    if (failureOf(error).kind !== 'usage') throw error;
  });
  // After a rotation or a deletion, the source may show less than the guess was made from.
  if (!found || found.problem || found.records === 0 || (found.fewReadings ?? readings) < readings)
    return { questions: [], isProved: false };
  const isOpen = ({ about }: Question) => found.questions.some((question) => question.about === about);
  const contradicted = (await contradictions(sample, guess, found.read)).filter((question) => !isOpen(question));
  const questions = [...found.questions, ...contradicted];
  return { questions, isProved: questions.length === 0 && found.fewReadings === undefined };
}
