// The syntax of an output's `shape`, for readings and for events.

import type { OutputConfig } from '../../shared/pipeline.ts';
import type { Mistake, SettingPath } from '../base/errors.ts';

export type Template = NonNullable<OutputConfig['shape']>;

/** Plain text, or the name between the braces of a placeholder. */
type TemplatePart = { text: string } | { field: string };

const TOKEN = /\{\{|\}\}|\{([^{}"]+)\}|[^{}]+/gy;

/** Undefined if a brace is neither doubled nor part of a placeholder. */
function parseTemplate(template: string): TemplatePart[] | undefined {
  const tokens = [...template.matchAll(TOKEN)];
  if (tokens.reduce((length, [token]) => length + token.length, 0) < template.length) return undefined;
  return tokens.map(([token, field]) => {
    if (field !== undefined) return { field: field.trim() };
    return { text: token === '{{' || token === '}}' ? token[0]! : token };
  });
}

/** What is wrong with a shape, or with the part of one that lies at `path`. */
export function* shapeMistakes(shape: unknown, path: SettingPath): Generator<Mistake> {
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

/** A placeholder stands in plain text, inside a JSON string, or as a whole JSON value. */
export type Place = 'text' | 'string' | 'json';

/** `under` names the JSON field whose whole value the placeholder is. */
export type Piece = string | { field: string; place: Place; under?: string };

/** JSON for any value. A bigint keeps all its digits: as a number on its own, and as a string inside something else. */
export function jsonOf(value: unknown): string | undefined {
  if (typeof value === 'bigint') return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    // A replacer slows every value down, so it is used only when needed.
    return JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));
  }
}

/** A field as it stands in a template. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return value === null ? '' : (jsonOf(value) ?? '');
}

/** Text as it stands between the quotes of a JSON string. */
export const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

const withCommas = (items: Piece[][]) => items.flatMap((item, index) => (index > 0 ? [',', ...item] : item));

function jsonPieces(shape: unknown, under?: string): Piece[] {
  if (typeof shape === 'string') {
    const pieces = piecesOf(shape, 'string').map((piece) => (typeof piece === 'string' ? escaped(piece) : piece));
    const [only] = pieces;
    return pieces.length === 1 && typeof only === 'object'
      ? [{ ...only, place: 'json', under }]
      : ['"', ...pieces, '"'];
  }
  if (Array.isArray(shape)) return ['[', ...withCommas(shape.map((item) => jsonPieces(item))), ']'];
  if (typeof shape !== 'object' || shape === null) return [JSON.stringify(shape)];
  const fields = Object.entries(shape).map(([name, value]) => [`${JSON.stringify(name)}:`, ...jsonPieces(value, name)]);
  return ['{', ...withCommas(fields), '}'];
}

/** Of a checked shape. `place` is where the placeholders of a text template stand. */
export const piecesOf = (shape: Template, place: Place = 'text'): Piece[] =>
  typeof shape === 'string'
    ? parseTemplate(shape)!.map((part) => ('field' in part ? { ...part, place } : part.text))
    : jsonPieces(shape);

export const fieldsIn = (shape: Template): string[] =>
  piecesOf(shape).flatMap((piece) => (typeof piece === 'string' ? [] : piece.field));

export function fieldText(value: unknown, place: Place): string {
  if (place === 'json') return jsonOf(value) ?? 'null';
  return place === 'string' ? escaped(textOf(value)) : textOf(value);
}

export const fill = (pieces: Piece[], valueFor: (piece: Exclude<Piece, string>) => unknown): string =>
  pieces.map((piece) => (typeof piece === 'string' ? piece : fieldText(valueFor(piece), piece.place))).join('');
