// A value that was guessed as the only number is held against later records, before they are routed.

import type { ReadSettings } from '../../shared/read-settings.ts';
import { Backoff } from '../base/backoff.ts';
import { SidestreamError } from '../base/errors.ts';
import { Batch, REJECTED } from '../model/batch.ts';
import type { Plan } from '../model/plan.ts';
import { proposeSource } from './detect.ts';
import type { Guard } from './guard.ts';
import type { ReadPermit } from './pending-reader.ts';
import { isNamedValue, type Proposal, propose, READINGS_TO_AGREE } from './propose.ts';
import { wordQuestion } from './question.ts';

/** A number under one of the names that `valueRank` knows, in JSON or line protocol. */
const NAMED_NUMBER = /\b(?:value|val|v|reading|measurement|temp\w*|price\w*)\b[^"=:,]{0,12}\\?"?\s*[:=]\s*\\?"?-?\d/i;
const SAMPLED_ROWS = 100;
/** How long a topic's lone record with a better field waits for a second. */
const PATIENCE_MS = 5000;

const schemaIdOf = ({ data, start }: Batch, row: number) => data.view.getInt32(start[row]! + 1);

class ValueGuard {
  /** Records with a better field so far. */
  private found = 0;
  /** The schemas that have no better field. */
  private readonly schemaIds = new Set<number>();

  constructor(private readonly plan: Plan) {}

  /** Throws once two records agree on a better field. A lone one is rejected, as it could be a stray or the first. */
  async check(batch: Batch, read: ReadSettings, signal: AbortSignal): Promise<void> {
    const rows = this.suspects(batch, read);
    if (rows.length === 0) return;
    const given = { ...this.plan.read, format: read.format, rows: undefined };
    const better = betterIn(await propose(sampleOfRows(batch, rows), given, true), read);
    if (!better) {
      for (const row of rows) if (read.registry) this.schemaIds.add(schemaIdOf(batch, row));
      return;
    }

    this.found += better.readings;
    for (const backoff = new Backoff(), end = performance.now() + PATIENCE_MS; this.found < READINGS_TO_AGREE; ) {
      if (!this.plan.traits.detectsLate || performance.now() > end) {
        for (const row of rows)
          batch.reject(row, 'value_in_doubt', `It also has ${better.field}. Give --value (read.value)`);
        return;
      }
      await backoff.wait(signal);
      signal.throwIfAborted();
      if ((betterIn(await proposeSource(this.plan), read)?.readings ?? 0) >= READINGS_TO_AGREE) break;
    }
    const { code, message } = wordQuestion({
      code: 'value_contradicted',
      about: 'value',
      cause: `${read.value} was taken for the value as the only number, but newer records also have ${better.field}.`,
      choices: [{ read: { value: better.field }, example: better.example }, { read: { value: read.value } }],
    });
    const resume = this.plan.commitsTo === 'memory' ? '' : ' Then start once with --resume.';
    throw new SidestreamError('usage', code, message + resume);
  }

  /** The rows that may have a better field, by tests that are cheap enough for every batch. */
  private suspects(batch: Batch, { format }: ReadSettings): number[] {
    const { data, start, end, band } = batch;
    const accepted = () =>
      Array.from({ length: batch.length }, (_, row) => row).filter((row) => band[row] !== REJECTED);
    if (format === 'avro' || format === 'protobuf') {
      const rows: number[] = [];
      for (let row = 0; row < batch.length; row++)
        if (band[row] !== REJECTED && !this.schemaIds.has(schemaIdOf(batch, row))) rows.push(row);
      return rows;
    }
    if (format === 'csv' || (batch.hasKnownFields && this.found === 0)) return [];
    const text = data.written().toString('latin1');
    return NAMED_NUMBER.test(text)
      ? accepted().filter((row) => NAMED_NUMBER.test(text.slice(start[row], end[row])))
      : [];
  }
}

function sampleOfRows({ data, start, end }: Batch, rows: number[]): Batch {
  const sample = new Batch();
  for (const row of rows.slice(-SAMPLED_ROWS)) {
    const at = sample.data.size;
    sample.data.writeRange(data, start[row]!, end[row]!);
    sample.messages.add(at, sample.data.size, row, Number.NaN);
  }
  return sample;
}

function betterIn({ read, readings = 0, candidates }: Proposal, guessed: ReadSettings) {
  const field = read.value;
  if (field === undefined || field === guessed.value || readings === 0 || !isNamedValue(field)) return undefined;
  return { field, readings, example: candidates.find((each) => each.field === field)?.examples[0] };
}

export function valueGuard(plan: Plan, permit: () => ReadPermit): Guard {
  const guard = new ValueGuard(plan);
  return async function* (batches, signal) {
    for await (const batch of batches) {
      const { read, isValueGuessed } = permit();
      if (read && isValueGuessed) await guard.check(batch, read, signal);
      yield batch;
    }
  };
}
