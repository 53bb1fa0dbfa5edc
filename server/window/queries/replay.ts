import type { Rule } from '../../../shared/rule.ts';
import { clamp } from '../../base/arithmetic.ts';
import type { KeyTable } from '../../model/key-table.ts';
import { CompiledRule } from '../../model/route.ts';
import type { Chunk } from '../cache/chunk.ts';
import type { HistorySnapshot } from '../history.ts';
import { isWhole, type Piece, type Rows } from '../rows.ts';
import { type RevisionSpan, spansOf } from '../sent.ts';
import type { Window } from '../window.ts';

const lastCompiled = new WeakMap<KeyTable, CompiledRule>();

/** Builds on the last rule for this table, since the drafts from a dragged slider differ only in a threshold. */
export function compile(rule: Rule, keys: KeyTable): CompiledRule {
  const earlier = lastCompiled.get(keys);
  const compiled = earlier?.rule === rule ? earlier : new CompiledRule(rule, keys, earlier);
  lastCompiled.set(keys, compiled);
  return compiled;
}

/** Rows of a piece that one revision routed. */
export interface Judged {
  revision: number;
  start: number;
  end: number;
}

/** What was done with the readings of a window, replayed from the cut-overs. */
export class Replay {
  /** Changes when another revision turns out to have routed some of them. */
  readonly version: string;
  private readonly spans: Map<number, RevisionSpan[]>;

  constructor(
    private readonly window: Window,
    private readonly history: HistorySnapshot,
    spansIn = (partition: number) => spansOf(history, partition),
  ) {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    this.spans = new Map([...partitions].map((partition) => [partition, spansIn(partition)]));
    this.version = JSON.stringify([...this.spans]);
  }

  revisionAt(partition: number, position: number): number {
    return this.spans.get(partition)!.findLast(({ offset }) => offset <= position)!.revision;
  }

  /**
   * The version under which a result for a whole chunk may be cached. Undefined for a part of a chunk, for one that two
   * revisions share, and for one with times outside the window's span.
   */
  versionOf(piece: Piece): string | undefined {
    const { chunk, timeBefore, rowsBefore } = piece;
    const { from, to, timed } = this.window.covered;
    const hasOddEnd =
      timed &&
      (chunk.earliest < from! ||
        chunk.latest > to! ||
        (chunk.leading > 0 && clamp(timeBefore, from!, to!) !== timeBefore));
    if (!isWhole(piece) || this.isCut(chunk) || hasOddEnd) return undefined;
    const before = timed ? chunk.leading > 0 && timeBefore : rowsBefore;
    return `${this.revisionAt(chunk.partition, chunk.from)} ${before} ${this.window.filter.isReversed}`;
  }

  /** Fills `band` with where each reading was sent. */
  async route(rows: Rows): Promise<Judged[]> {
    const judged = await this.judgedIn(rows);
    for (const { revision, start, end } of judged)
      await rows.route(compile(this.history.revisions[revision - 1]!, this.window.keys), start, end);
    return judged;
  }

  private isCut({ partition, from, to }: Chunk): boolean {
    return this.spans.get(partition)!.some(({ offset }) => offset > from && offset < to);
  }

  private async judgedIn(rows: Rows): Promise<Judged[]> {
    const { partition, from } = rows.piece.chunk;
    if (!this.isCut(rows.piece.chunk))
      return [{ revision: this.revisionAt(partition, from), start: 0, end: (await rows.load()).length }];
    const { length, position } = await rows.load('position');
    const judged: Judged[] = [];
    for (let row = 0; row < length; row++) {
      const revision = this.revisionAt(partition, position[row]!);
      if (judged.at(-1)?.revision !== revision) judged.push({ revision, start: row, end: row });
      judged.at(-1)!.end++;
    }
    return judged;
  }
}
