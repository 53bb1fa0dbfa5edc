import { z } from 'zod';
import { pipelineSchema } from '../../../shared/pipeline.ts';
import type { SettingPath } from '../../base/mistakes.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** A file may leave out the name, which then is the file's own. */
const fileSchema = pipelineSchema.partial({ name: true }).meta({ title: 'Sidestream pipeline' });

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

/** The schema for editors, in which a reference to a variable may stand for any value that is not a map. */
export function editorSchema(): object {
  const reference = { type: 'string', pattern: '\\$\\{.+\\}' };
  const schema = z.toJSONSchema(fileSchema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      const { description, default: fallback, ...form } = jsonSchema;
      const isFreeText = form.type === 'string' && Object.keys(form).length === 1;
      if (!form.type || form.type === 'object' || form.type === 'null' || isFreeText) return;
      for (const keyword of Object.keys(form)) delete jsonSchema[keyword];
      jsonSchema.anyOf = [form, { $ref: '#/definitions/variable' }];
    },
  });
  return { ...schema, definitions: { ...(schema.definitions as object), variable: reference } };
}
