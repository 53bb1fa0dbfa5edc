// A sample as the command line shows it.
import { UNKNOWN } from '../../../shared/format.ts';
import { describeFound } from '../../../shared/sample-words.ts';
import type { SampleSummary } from '../../../shared/setup.ts';
import { formatZonedTime } from '../../../shared/zoned-time.ts';
import type { Detection } from '../../detect/propose.ts';
import { printable, wordQuestion } from '../../detect/question.ts';

const KEY_LENGTH = 40;

const shortKey = (key: string) => printable(key.length > KEY_LENGTH ? `${key.slice(0, KEY_LENGTH)}…` : key);

/** A line on what was found, and under it a table of the first readings. */
export function describeSample(summary: SampleSummary, zone: string | undefined): string[] {
  const readings = summary.records
    .filter(({ reason }) => reason === null)
    .map(({ key, group, time, value }) => [
      shortKey(key) || UNKNOWN,
      ...(group === undefined ? [] : [shortKey(group) || UNKNOWN]),
      time === null ? UNKNOWN : formatZonedTime(time, zone),
      String(value ?? UNKNOWN),
    ]);
  const grouped = summary.records.some(({ group }) => group !== undefined) ? ['group'] : [];
  const rows = readings.length > 0 ? [['key', ...grouped, 'time', 'value'], ...readings] : [];
  const padded = (cell: string, column: number) => cell.padEnd(Math.max(...rows.map((row) => row[column]!.length)));
  return [describeFound(summary, zone), ...rows.map((row) => `  ${row.map(padded).join('  ')}`.trimEnd())];
}

/** The notes, and the questions that did not stop the run. */
export const notesOf = (...detections: Pick<Detection, 'notes' | 'questions'>[]): string[] => [
  ...new Set(
    detections.flatMap(({ notes = [], questions = [] }) => [
      ...notes,
      ...questions.map((question) => wordQuestion(question).message),
    ]),
  ),
];
