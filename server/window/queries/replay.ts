import type { Rule } from '../../../shared/rule.ts';
import type { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import type { Columns, Rows } from '../rows.ts';
import type { Window } from '../window.ts';

const lastCompiled = new WeakMap<KeyTable, CompiledRule>();

/** Builds on the last rule for this table, since the drafts from a dragged slider differ only in a threshold. */
export function compile(rule: Rule, keys: KeyTable): CompiledRule {
  const earlier = lastCompiled.get(keys);
  const compiled = earlier?.rule === rule ? earlier : new CompiledRule(rule, keys, earlier);
  lastCompiled.set(keys, compiled);
  return compiled;
}

/** The columns that a rule routes by, with `band` still to be filled. */
export const routable = (rows: Rows, { hasKeys }: CompiledRule): Promise<Columns> =>
  hasKeys ? rows.load('value', 'band', 'key') : rows.load('value', 'band');

/** A revision routed a partition from `offset` up to the next span. */
interface RevisionSpan {
  offset: number;
  revision: number;
}

function spansOf(history: HistorySnapshot, partition: number): RevisionSpan[] {
  // A pipeline that commits to memory loses its cut-overs at a restart, so its first known revision starts at 0.
  const spans: RevisionSpan[] = history.plan.commitsTo !== 'memory' ? [{ offset: 0, revision: 1 }] : [];
  const begin = (offset: number, revision: number) => {
    while (spans.length > 0 && spans.at(-1)!.offset >= offset) spans.pop();
    if (spans.at(-1)?.revision !== revision) spans.push({ offset: spans.length > 0 ? offset : 0, revision });
  };
  for (const { revision } of history.revisions) {
    const cutover = history.cutovers.get(revision)?.find((cutover) => cutover.partition === partition);
    if (cutover) begin(cutover.offset, revision);
  }
  const committed = history.cursors.find((cursor) => cursor.partition === partition)?.position ?? 0;
  begin(history.plan.splitsAgain ? 0 : committed, currentRule(history).revision);
  return spans;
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
  ) {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    this.spans = new Map([...partitions].map((partition) => [partition, spansOf(history, partition)]));
    this.version = JSON.stringify([...this.spans]);
  }

  revisionAt(partition: number, position: number): number {
    return this.spans.get(partition)!.findLast(({ offset }) => offset <= position)!.revision;
  }

  /** Fills `band` with where each reading was sent. */
  async route(rows: Rows): Promise<Judged[]> {
    const judged = await this.judgedIn(rows);
    for (const { revision, start, end } of judged) {
      const rule = compile(this.history.revisions[revision - 1]!, this.window.keys);
      const columns = await routable(rows, rule);
      const [key, value, band] = [
        columns.key.subarray(start),
        columns.value.subarray(start),
        columns.band.subarray(start),
      ];
      route({ length: end - start, key, value, band }, rule);
    }
    return judged;
  }

  private async judgedIn(rows: Rows): Promise<Judged[]> {
    const { partition, from, to } = rows.piece.chunk;
    const isCut = this.spans.get(partition)!.some(({ offset }) => offset > from && offset < to);
    if (!isCut) return [{ revision: this.revisionAt(partition, from), start: 0, end: rows.piece.summary.length }];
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
