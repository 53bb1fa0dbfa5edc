/** Plain text, or the name between the braces of a placeholder. */
export type TemplatePart = { text: string } | { field: string };

const TOKEN = /\{\{|\}\}|\{([^{}"]+)\}|[^{}]+/gy;

/** Undefined if a brace is neither doubled nor part of a placeholder. */
export function parseTemplate(template: string): TemplatePart[] | undefined {
  const tokens = [...template.matchAll(TOKEN)];
  if (tokens.reduce((length, [token]) => length + token.length, 0) < template.length) return undefined;
  return tokens.map(([token, field]) => {
    if (field !== undefined) return { field: field.trim() };
    return { text: token === '{{' || token === '}}' ? token[0]! : token };
  });
}

/** What is wrong with a shape, or with the part of one that lies at `path`. */
export function* shapeMistakes(
  shape: unknown,
  path: PropertyKey[],
): Generator<{ path: PropertyKey[]; message: string }> {
  if (typeof shape === 'string') {
    const parts = parseTemplate(shape);
    if (!parts) {
      yield {
        path,
        message: 'A brace stands alone. Write {name} for a field and {{ or }} for a brace, or use a map to make JSON',
      };
    } else if (parts.some((part) => 'field' in part && /^\.?0*$/.test(part.field))) {
      yield { path, message: 'A placeholder names no field. Give it a name, a dotted path or a column number from 1' };
    }
  } else if (Array.isArray(shape)) {
    for (const [index, item] of shape.entries()) yield* shapeMistakes(item, [...path, index]);
  } else if (typeof shape === 'object' && shape !== null) {
    const entries = Object.entries(shape);
    if (entries.length === 1 && entries[0]![1] === null) {
      yield { path, message: 'YAML reads a bare placeholder as a map. Put it in quotes, as in "{value}"' };
    }
    for (const [key, item] of entries) yield* shapeMistakes(item, [...path, key]);
  }
}
