import type { Rule } from '../../../shared/rule.ts';
import { firstIndex } from '../../base/arithmetic.ts';
import type { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import type { Chunk } from '../cache/chunks.ts';
import type { Window } from '../cache/window.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';

const lastCompiled = new WeakMap<KeyTable, CompiledRule>();

/** Builds on the last rule for this table, since the drafts from a dragged slider differ only in a threshold. */
export function compile(rule: Rule, keys: KeyTable): CompiledRule {
  const compiled = new CompiledRule(rule, keys, lastCompiled.get(keys));
  lastCompiled.set(keys, compiled);
  return compiled;
}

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

/** What was done with the readings of a window, replayed from the cut-overs. */
export class Replay {
  /** The band that each reading was sent to. */
  readonly band: Uint8Array;

  private constructor(
    private readonly window: Window,
    private readonly spans: Map<number, RevisionSpan[]>,
    revisions: HistorySnapshot['revisions'],
  ) {
    const bands = new Map<Chunk, Uint8Array>();
    const ranges: { revision: number; chunk: Chunk; start: number; end: number }[] = [];
    for (const chunk of new Set(window.pieces.map(({ chunk }) => chunk))) {
      bands.set(chunk, chunk.band.slice());
      this.eachSpan(chunk, (revision, start, end) => ranges.push({ revision, chunk, start, end }));
    }
    // In the order of revisions, so that only one is compiled at a time.
    let rule: CompiledRule | undefined;
    for (const { revision, chunk, start, end } of ranges.sort((a, b) => a.revision - b.revision)) {
      if (rule?.rule !== revisions[revision - 1]) rule = compile(revisions[revision - 1]!, window.keys);
      const [key, value] = [chunk.key.subarray(start, end), chunk.value.subarray(start, end)];
      route({ length: end - start, key, value, band: bands.get(chunk)!.subarray(start, end) }, rule!);
    }
    this.band = window.column(Uint8Array, (chunk) => bands.get(chunk)!);
  }

  static of(window: Window, history: HistorySnapshot): Replay {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    const spans = new Map([...partitions].map((partition) => [partition, spansOf(history, partition)]));
    return window.remember('replay', JSON.stringify([...spans]), () => new Replay(window, spans, history.revisions));
  }

  /** The number of the revision that routed each reading. */
  revisionNumbers(): Int32Array {
    return this.window.column(Int32Array, (chunk) => {
      const numbers = new Int32Array(chunk.length);
      this.eachSpan(chunk, (revision, start, end) => numbers.fill(revision, start, end));
      return numbers;
    });
  }

  revisionOf(windowRow: number): number {
    const { chunk, row } = this.window.sourceOf(windowRow);
    return this.spans.get(chunk.partition)!.findLast(({ offset }) => offset <= chunk.position[row]!)!.revision;
  }

  private eachSpan(chunk: Chunk, visit: (revision: number, start: number, end: number) => void): void {
    let end = chunk.length;
    for (const { offset, revision } of this.spans.get(chunk.partition)!.toReversed()) {
      if (end === 0) return;
      const start = firstIndex(end, (row) => chunk.position[row]! >= offset);
      if (start < end) visit(revision, start, end);
      end = start;
    }
  }
}
