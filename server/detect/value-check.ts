// A value that was guessed as the only number is tested against later records, before they are routed.

import type { RejectReason } from '../../shared/read.ts';
import type { ReadSettings } from '../../shared/read-settings.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import { isSameHeader } from '../read/csv/repeated-header.ts';
import { isRegistryFormat } from '../read/reader.ts';
import { type SchemaId, SchemaIds } from '../read/registry/schema-ids.ts';

/** One of the names that `valueRank` knows, in JSON or line protocol. */
const NAME = String.raw`\b(?:value|val|v|reading|measurement|temp\w*|price\w*)\b[^"=:,]{0,12}\\?"?\s*[:=]\s*`;
const NAMED_NUMBER = new RegExp(String.raw`${NAME}\\?"?-?\d`, 'i');
const NAMED_GAP = new RegExp(String.raw`${NAME}(?:null|nan|\\?"(?:n/?a|nan|-)?\\?")`, 'i');
/** A record may have the better field in place of the guessed one. */
const LACKS_GUESS: RejectReason = 'value_missing';

const valueIds = new SchemaIds('value');
const schemaIdOf = (batch: Batch, row: number) => valueIds.of(batch, batch.message[row]!);

/** Loaded only once a record may have a better field, so that the threads of `split` start without detection. */
export const loadBetterValue = () => import('./better-value.ts');

interface GuessedValue {
  given: ReadSettings;
  /** Follows the question's choices. */
  advice?: string;
}

export class ValueCheck {
  /** Records with a better field so far. */
  found = 0;
  /** A field with a value's name was empty. It may get a number without any name being new. */
  private sawGap = false;
  /** The schemas that have no better field. */
  private readonly schemaIds = new Set<SchemaId | undefined>();

  constructor(private readonly guess: GuessedValue) {}

  /**
   * Throws at a header with a better field, or once two records agree on one. A lone record is rejected, as it could be
   * a stray or the first.
   */
  async check(batch: Batch, read: ReadSettings, awaitSecond?: () => Promise<boolean>): Promise<void> {
    const { given, advice } = this.guess;
    if (batch.header && !isSameHeader(batch.header.columns, read.columns ?? []))
      (await loadBetterValue()).refuseBetterColumn(batch, read, advice);
    const rows = this.suspects(batch, read);
    if (rows.length === 0) return;
    const { betterAmong, contradiction, isEnough } = await loadBetterValue();
    const better = await betterAmong(batch, rows, given, read);
    if (!better) {
      for (const row of rows) if (read.registry) this.schemaIds.add(schemaIdOf(batch, row));
      return;
    }
    this.found += better.readings;
    if (isEnough(this.found) || (await awaitSecond?.())) throw contradiction(better, read, advice);
    for (const row of rows)
      batch.reject(row, 'value_in_doubt', `It also has ${better.field}. Give --value (read.value)`);
  }

  /** The rows that may have a better field, by tests that are cheap enough for every batch. */
  private suspects(batch: Batch, read: ReadSettings): number[] {
    const { data, start, end, band } = batch;
    const rowsWhere = (isSuspect: (row: number) => boolean) => {
      const rows: number[] = [];
      for (let row = 0; row < batch.length; row++)
        if ((band[row] !== REJECTED || batch.reasonOf(row) === LACKS_GUESS) && isSuspect(row)) rows.push(row);
      return rows;
    };
    if (isRegistryFormat(read)) return rowsWhere((row) => !this.schemaIds.has(schemaIdOf(batch, row)));
    if (read.format === 'csv' || (batch.hasKnownFields && this.found === 0 && !this.sawGap)) return [];
    const text = data.written().toString('latin1');
    this.sawGap ||= NAMED_GAP.test(text);
    return NAMED_NUMBER.test(text) ? rowsWhere((row) => NAMED_NUMBER.test(text.slice(start[row], end[row]))) : [];
  }
}
