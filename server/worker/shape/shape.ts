import type { OutputConfig } from '../../../shared/pipeline.ts';
import { ByteWriter } from '../../base/bytes.ts';
import type { Mistake, SettingPath } from '../../base/errors.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader, Reader } from '../../model/source.ts';
import { writeJavaDouble } from './java-double.ts';
import { escaped, isJsonNumber, jsonOf, textOf, writeEscaped, writeJsonString } from './text.ts';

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
type Place = 'text' | 'string' | 'json';

type Piece = string | { field: string; place: Place };

/** Fixed text, and then what a placeholder gives. */
interface Step {
  textStart: number;
  textEnd: number;
  kind: 'key' | 'time' | 'value' | 'field' | 'nothing';
  place: Place;
  read: FieldReader | undefined;
}

function templatePieces(template: string, place: Place): Piece[] {
  return parseTemplate(template)!.map((part) => {
    if ('field' in part) return { field: part.field, place };
    return place === 'text' ? part.text : escaped(part.text);
  });
}

const withCommas = (items: Piece[][]) => items.flatMap((item, index) => (index > 0 ? [',', ...item] : item));

function jsonPieces(shape: unknown): Piece[] {
  if (typeof shape === 'string') {
    const pieces = templatePieces(shape, 'string');
    return pieces.length === 1 && typeof pieces[0] === 'object' ? templatePieces(shape, 'json') : ['"', ...pieces, '"'];
  }
  if (Array.isArray(shape)) return ['[', ...withCommas(shape.map(jsonPieces)), ']'];
  if (typeof shape !== 'object' || shape === null) return [JSON.stringify(shape)];
  const fields = Object.entries(shape).map(([name, value]) => [`${JSON.stringify(name)}:`, ...jsonPieces(value)]);
  return ['{', ...withCommas(fields), '}'];
}

function writeSourceText(data: ByteWriter, start: number, end: number, place: Place): void {
  if (place === 'text') data.writeRange(data, start, end);
  else if (place === 'string') writeEscaped(data, start, end);
  else writeJsonString(data, start, end);
}

function fieldText(value: unknown, place: Place): string {
  if (place === 'json') return jsonOf(value) ?? 'null';
  return place === 'string' ? escaped(textOf(value)) : textOf(value);
}

/** A checked shape, compiled for the readings of one band. */
export class Shape {
  private readonly texts = new ByteWriter(256);
  private readonly steps: Step[] = [];

  constructor(shape: NonNullable<OutputConfig['shape']>, band: string, reader: Reader) {
    for (const piece of typeof shape === 'string' ? templatePieces(shape, 'text') : jsonPieces(shape)) {
      if (typeof piece === 'string') {
        this.texts.writeText(piece);
        continue;
      }
      const { field, place } = piece;
      if (field === 'band') this.texts.writeText(fieldText(band, place));
      else if (field === 'key' || field === 'time' || field === 'value') this.addStep(field, place);
      // A leading dot reaches a field of the record that is itself called key, time, value or band.
      else this.addStep('field', place, reader.field(/^\d+$/.test(field) ? Number(field) : field.replace(/^\./, '')));
    }
    this.addStep('nothing', 'text');
  }

  /** Appends the row's record to the batch's `data`. */
  write(batch: Batch, row: number): void {
    const { data } = batch;
    const { steps, texts } = this;
    for (let index = 0; index < steps.length; index++) {
      const { textStart, textEnd, kind, place, read } = steps[index]!;
      data.writeRange(texts, textStart, textEnd);
      if (kind === 'key') {
        writeSourceText(data, batch.keyStart[row]!, batch.keyEnd[row]!, place);
      } else if (kind === 'time') {
        const start = batch.timeStart[row]!;
        const end = batch.timeEnd[row]!;
        writeSourceText(data, start, end, place === 'json' && isJsonNumber(data, start, end) ? 'text' : place);
      } else if (kind === 'value') {
        const value = batch.value[row]!;
        if (Number.isNaN(value)) data.writeText(fieldText(undefined, place));
        else writeJavaDouble(data, value);
      } else if (read) {
        data.writeText(fieldText(read(batch, row), place));
      }
    }
  }

  private addStep(kind: Step['kind'], place: Place, read?: FieldReader): void {
    this.steps.push({ textStart: this.steps.at(-1)?.textEnd ?? 0, textEnd: this.texts.size, kind, place, read });
  }
}
