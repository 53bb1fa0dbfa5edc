import { ByteWriter } from '../../base/bytes.ts';
import type { Batch } from '../../model/batch.ts';
import type { FieldReader, Reader } from '../../model/source.ts';
import { fieldText, type Place, piecesOf, type Template } from '../../model/template.ts';
import { writeJavaDouble } from './java-double.ts';
import { isJsonNumber, writeEscaped, writeJsonString } from './text.ts';

/** Fixed text, and then what a placeholder gives. */
interface Step {
  textStart: number;
  textEnd: number;
  kind: 'key' | 'time' | 'value' | 'field' | 'nothing';
  place: Place;
  read: FieldReader | undefined;
}

function writeSourceText(data: ByteWriter, start: number, end: number, place: Place): void {
  if (place === 'text') data.writeRange(data, start, end);
  else if (place === 'string') writeEscaped(data, start, end);
  else writeJsonString(data, start, end);
}

/** A checked shape, compiled for the readings of one band. */
export class Shape {
  private readonly texts = new ByteWriter(256);
  private readonly steps: Step[] = [];

  constructor(shape: Template, band: string, reader: Reader) {
    for (const piece of piecesOf(shape)) {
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
