import { z } from 'zod';
import { pipelineSchema } from '../../../shared/pipeline.ts';
import type { SettingPath } from '../../base/errors.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** A file may leave out the name, which then is the file's own. */
export const fileSchema = pipelineSchema.partial({ name: true }).meta({ title: 'Sidestream pipeline' });

let plainSchema: Schema | undefined;

const formsOf = (schema: unknown): Schema[] =>
  typeof schema === 'object' ? ((schema as Schema).anyOf?.flatMap(formsOf) ?? [schema as Schema]) : [];

/** Every form that the setting at `path` may take. */
export function formsAt(path: SettingPath): Schema[] {
  plainSchema ??= z.toJSONSchema(fileSchema, { io: 'input' });
  let forms = [plainSchema];
  for (const step of path) {
    forms = forms.flatMap(({ items, properties, additionalProperties }) =>
      formsOf(typeof step === 'number' ? items : (properties?.[String(step)] ?? additionalProperties)),
    );
  }
  return forms;
}
