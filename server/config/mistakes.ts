import { SidestreamError } from '../core/errors.ts';

export type SettingPath = PropertyKey[];

/** One thing that is wrong with a pipeline. The message never quotes a value, since any value may be a secret. */
export interface Mistake {
  path: SettingPath;
  message: string;
}

const MOST_SHOWN = 10;

function nameOf(path: SettingPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').slice(1);
}

/** Lists each mistake on a line of its own. */
export class InvalidPipeline extends SidestreamError {
  constructor(
    readonly mistakes: Mistake[],
    placeOf?: (path: SettingPath) => string,
  ) {
    const lines = mistakes
      .slice(0, MOST_SHOWN)
      .map(({ path, message }) => [placeOf?.(path), nameOf(path), message].filter(Boolean).join(': '))
      .map((line) => (/[.?]$/.test(line) ? line : `${line}.`));
    if (mistakes.length > MOST_SHOWN) lines.push(`And ${mistakes.length - MOST_SHOWN} more.`);
    super('usage', 'invalid_pipeline', lines.join('\n'));
  }
}

export function refuseAny(mistakes: Mistake[]): void {
  if (mistakes.length > 0) throw new InvalidPipeline(mistakes);
}
