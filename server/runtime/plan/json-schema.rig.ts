import { z } from 'zod';
import { fileSchema } from './json-schema.ts';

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
