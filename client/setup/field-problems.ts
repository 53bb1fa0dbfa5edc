import type { Problem } from '../../shared/status.ts';

export type FieldProblems = Partial<Record<'name' | 'high' | 'low', string>>;

/** The server begins each mistake in a request with the path of its field. */
const MISTAKE = /(?:^|\s)(?:topics\.(?=high|low))?(name|high|low): /;

/** A refusal by the fields that it is about, unless it is about something else. */
export function fieldProblemsOf({ code, message }: Problem): FieldProblems | undefined {
  if (code === 'name_taken') return { name: message };
  const [other, ...parts] = message.split(MISTAKE);
  if (other || parts.length === 0) return undefined;
  const problems: FieldProblems = {};
  for (let at = 0; at < parts.length; at += 2)
    problems[parts[at] as keyof FieldProblems] ??= parts[at + 1]!.replace(/\.?$/, '.');
  return problems;
}
