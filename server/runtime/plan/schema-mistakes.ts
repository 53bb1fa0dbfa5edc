import type { z } from 'zod';
import type { Mistake, SettingPath } from '../../base/errors.ts';
import { nearest, suggest } from '../../base/nearest.ts';
import { formsAt } from './json-schema.ts';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Record<string, string> = {
  string: 'text, in quotes if it looks like something else',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, in [ ]',
  object: 'a map of settings',
  record: 'a map',
};

/** Words the issues for which the schema has no message of its own. */
export const wordIssue: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return `${issue.input === undefined ? 'This is missing. ' : ''}Give ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `Choose from ${issue.values.join(', ')}`;
    case 'too_small':
      if (issue.origin === 'string' || issue.origin === 'array') return 'This is empty. Fill it in or leave it out';
      return `Give a number ${issue.inclusive ? 'of at least' : 'above'} ${issue.minimum}`;
    case 'too_big':
      return `Give at most ${issue.maximum}${{ string: ' characters', array: ' items' }[issue.origin as string] ?? ''}`;
    case 'invalid_union':
      return `Give one of ${formsAt(issue.path ?? [])
        .map(({ required }) => `{ ${required?.join(', ')} }`)
        .join(' or ')}`;
    default:
      return undefined;
  }
};

const keysAt = (path: SettingPath) => [...new Set(formsAt(path).flatMap((form) => Object.keys(form.properties ?? {})))];

const unknownKeysIn = (issues: Issue[]) =>
  issues.flatMap((issue) => (issue.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys : []));

function unknownKey(path: SettingPath, key: string): Mistake {
  const known = keysAt(path);
  const remedy = known.includes(key) ? 'It does not go with the settings beside it' : suggest(key, known);
  return { path: [...path, key], message: `Unknown setting. ${remedy}` };
}

/** Reports on the form that was plainly meant: the one of the right type that knows most of the given keys. */
function unionMistakes(issue: z.core.$ZodIssueInvalidUnion, path: SettingPath): Mistake[] {
  const isOtherType = ({ code, path }: Issue) => path.length === 0 && ['invalid_type', 'invalid_value'].includes(code);
  const [best, second] = issue.errors
    .filter((issues) => !issues.some(isOtherType))
    .map((issues) => ({ issues, unknown: unknownKeysIn(issues) }))
    .sort((a, b) => a.unknown.length - b.unknown.length);
  if (best && best.unknown.length !== second?.unknown.length) return schemaMistakes(best.issues, path);

  const known = keysAt(path);
  const misspelt = best?.unknown.find((key) => !known.includes(key) && nearest(key, known));
  return [misspelt ? unknownKey(path, misspelt) : { path, message: issue.message }];
}

/** Turns zod's issues into mistakes. Unknown keys come first, since a misspelt key explains a missing one. */
export function schemaMistakes(issues: Issue[], parent: SettingPath = []): Mistake[] {
  const rank = ({ code }: Issue) => (code === 'unrecognized_keys' ? 0 : 1);
  return issues
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((issue) => {
      const path = [...parent, ...issue.path];
      if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(path, key));
      if (issue.code === 'invalid_union') return unionMistakes(issue, path);
      if (issue.code === 'invalid_key') return schemaMistakes(issue.issues, path);
      return [{ path, message: issue.message }];
    });
}
