import type { ZodType } from 'zod';
import { SidestreamError } from './errors.ts';

export type SettingPath = PropertyKey[];

/** One thing that is wrong with some settings. The message never quotes a value, since any value may be a secret. */
export interface Mistake {
  path: SettingPath;
  message: string;
}

const MOST_SHOWN = 10;

/** Such as `outputs.high.to[0]`. */
export const settingName = (path: SettingPath): string =>
  path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');

/** Lists each mistake on a line of its own, after what `nameOf` calls its setting. */
export class InvalidSettings extends SidestreamError {
  constructor(
    readonly mistakes: Mistake[],
    code = 'invalid_pipeline',
    nameOf = settingName,
  ) {
    const lines = mistakes
      .slice(0, MOST_SHOWN)
      .map(({ path, message }) => [nameOf(path), message].filter(Boolean).join(': '))
      .map((line) => (/[.?]$/.test(line) ? line : `${line}.`));
    if (mistakes.length > MOST_SHOWN) lines.push(`And ${mistakes.length - MOST_SHOWN} more.`);
    super('usage', code, lines.join('\n'));
  }
}

export function refuseAny(mistakes: Mistake[]): void {
  if (mistakes.length > 0) throw new InvalidSettings(mistakes);
}

export function parseSettings<T>(schema: ZodType<T>, input: unknown, code: string, nameOf = settingName): T {
  const { data, error } = schema.safeParse(input);
  if (error) throw new InvalidSettings(error.issues, code, nameOf);
  return data;
}
