// Asks for the encoding of a file whose bytes are not UTF-8 where that matters. It is never guessed.
import { isUtf8 } from 'node:buffer';
import type { Question } from '../../shared/read.ts';
import { READ_SETTINGS } from '../../shared/read-settings.ts';
import { isWhole } from '../read/sample.ts';
import type { Findings } from './findings.ts';
import { takeEvenly } from './survey.ts';

const SHOWN_BYTES = 200;
const COMPARED_LINES = 200;
/** `encoding` also takes any other. */
const COMMON_ENCODINGS = Object.keys(READ_SETTINGS.encoding.choices!).filter((name) => !name.startsWith('utf-'));

const isGarbled = (text: unknown) => String(text).includes('\ufffd');

/** Whether such bytes are in a field that is used, or in the name of one that might be. */
function garblesUsedField({ read, survey, value, problem, questions }: Findings): boolean {
  const used = [read.value, read.key, read.time].flat().flatMap((field) => (field ? (survey.find(field) ?? []) : []));
  const named = problem || questions.length > 0 ? survey.fields : used;
  const keys = [read.key].flat().map((field) => (field ? survey.find(field) : undefined));
  return named.some(({ name }) => isGarbled(name)) || [...keys, value].some((field) => field?.values.some(isGarbled));
}

export async function encodingQuestion(findings: Findings): Promise<Question | undefined> {
  const { sample, given } = findings;
  if (!sample.byteAddressed || given.encoding) return undefined;
  const bytes = sample.data.written();
  // Plain letters in UTF-16 are each paired with a zero.
  const isWide = bytes.length > 3 && ((bytes[0] === 0 && bytes[2] === 0) || (bytes[1] === 0 && bytes[3] === 0));
  if (!isWide && !garblesUsedField(findings)) return undefined;
  // The last line may end inside a character.
  const lines = bytes
    .toString('latin1')
    .split(/[\r\n]/)
    .slice(0, isWhole(sample) ? undefined : -1);
  const garbled = isWide
    ? [bytes.subarray(0, SHOWN_BYTES)]
    : lines.map((each) => Buffer.from(each, 'latin1')).filter((each) => !isUtf8(each));
  if (garbled.length === 0) return undefined;

  const { default: iconv } = await import('iconv-lite');
  const encodings = isWide ? [bytes[0] === 0 ? 'utf-16be' : 'utf-16le'] : [...COMMON_ENCODINGS, 'utf-8'];
  const shownBy = (line: Buffer) =>
    encodings.map((encoding) => /.{0,20}(?:[^\p{ASCII}].{0,30}|$)/mu.exec(iconv.decode(line, encoding))?.[0]);
  // The line that tells the most encodings apart.
  const [examples = []] = takeEvenly(garbled, COMPARED_LINES)
    .map(shownBy)
    .sort((a, b) => new Set(b).size - new Set(a).size);
  const choices = encodings.map((encoding, at) => ({ read: { encoding }, example: examples[at] }));
  const firstLike = (at: number) => encodings[examples.indexOf(examples[at])];
  const alike = encodings
    .map((first) => encodings.filter((_, at) => firstLike(at) === first))
    .filter(({ length }) => length > 1)
    .map((names) => ` This text looks the same in ${new Intl.ListFormat('en-GB').format(names)}.`);
  return {
    code: 'encoding',
    about: 'layout',
    cause: `The file is not UTF-8 in a key, a value or the name of a column.${alike.join('')} Which encoding shows it right?`,
    choices: choices.filter(({ read }, at) => firstLike(at) === read.encoding),
  };
}
