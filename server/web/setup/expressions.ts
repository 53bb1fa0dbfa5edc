// A sample is read in spite of mistakes in expressions, so that the form can show each at its field while it is typed.
import type { PipelineConfig, PipelineInput } from '../../../shared/pipeline.ts';
import type { SampleRequest } from '../../../shared/setup.ts';
import { InvalidSettings, type Mistake, type SettingPath } from '../../base/errors.ts';

/** Stands in for a computed field that has a mistake, so that those which use it are not blamed. */
const MISSING = '0 / 0';

export type Check = (settings: Pick<PipelineInput, 'read' | 'rule' | 'outputs'>) => PipelineConfig;

/** Where the request has the expression that a pipeline has at this path, if it is one. */
export function expressionAt([setting, name, part]: SettingPath): SettingPath | undefined {
  if (part === undefined) return undefined;
  if (setting === 'read' && name === 'compute') return [setting, name, part];
  return setting === 'outputs' && part === 'where' ? ['where', name!] : undefined;
}

/** The pipeline with those expressions that can be used, and the mistakes of the others. */
export function checkExpressions({ read, where = {} }: SampleRequest, check: Check) {
  const compute = new Map(Object.entries(read.compute ?? {}));
  const conditions = new Map(Object.entries(where));
  const mistakes: Mistake[] = [];

  /** False if the mistake is in something else. */
  function setAside({ path }: Mistake): boolean {
    const [setting, band, field] = expressionAt(path)?.map(String) ?? [];
    if (setting === 'where') return conditions.delete(band!);
    if (field === undefined || !compute.has(field)) return false;
    // The stand-in's expression is valid, so a second mistake is in the field's name.
    if (compute.get(field) === MISSING) compute.delete(field);
    else compute.set(field, MISSING);
    return true;
  }

  for (;;) {
    const outputs = [...conditions].map(([band, where]) => [band, { takes: band, where, to: ['console'] }]);
    try {
      const config = check({
        read: { ...read, compute: read.compute && Object.fromEntries(compute) },
        rule: { threshold: 0 },
        outputs: Object.fromEntries(outputs),
      });
      return { config, mistakes };
    } catch (error) {
      if (!(error instanceof InvalidSettings) || !error.mistakes.map(setAside).includes(true)) throw error;
      mistakes.push(...error.mistakes);
    }
  }
}
