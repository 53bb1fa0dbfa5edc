import type { ReadSettings } from '../../../shared/read.ts';
import type { Rule } from '../../../shared/rule.ts';
import { CHUNK_BYTES, FileRows } from '../../connectors/file/rows.ts';
import type { Text } from '../../connectors/file/text.ts';
import { Batch } from '../../model/batch.ts';
import { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import { Tally } from './tally.ts';

/** Reads, routes and counts a text, a chunk at a time. */
export class Splitter {
  /** Where it goes on. May be set to any position between two records. */
  next = 0;
  sawEnd = false;
  readonly tally: Tally;
  private readonly batch = new Batch();
  private readonly rule: CompiledRule;

  private constructor(
    readonly text: Text,
    readonly rows: FileRows,
    rule: Rule,
  ) {
    this.rule = new CompiledRule(rule, new KeyTable());
    this.tally = new Tally(rule.bands);
  }

  static async open(text: Text, read: ReadSettings, rule: Rule): Promise<Splitter> {
    const rows = new FileRows(read, false);
    await rows.readTop(text);
    return new Splitter(text, rows, rule);
  }

  /** Goes past `until` only to finish a record. The batch is reused. */
  async step(until = Number.POSITIVE_INFINITY): Promise<Batch> {
    const { batch, next } = this;
    this.sawEnd = await this.rows.fill(batch, this.text, next, Math.min(CHUNK_BYTES, until - next));
    this.next = batch.next;
    route(batch, this.rule);
    this.tally.add(batch);
    return batch;
  }
}
