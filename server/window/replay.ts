import type { ReadSettings } from '../../shared/read.ts';
import type { Cutover, Revision, Rule } from '../../shared/rule.ts';
import { firstIndex } from '../base/arithmetic.ts';
import type { KeyTable } from '../model/key-table.ts';
import type { Packed } from '../model/packed-keys.ts';
import type { Plan } from '../model/plan.ts';
import type { Revisions } from '../model/revisions.ts';
import { CompiledRule, route } from '../model/route.ts';
import type { Chunk } from './chunk.ts';
import type { Window } from './window.ts';

const lastCompiled = new WeakMap<KeyTable, CompiledRule>();

/** Builds on the last rule for this table, since the drafts of one drag differ only in a threshold. */
export function compile(rule: Rule, keys: KeyTable): CompiledRule {
  const compiled = new CompiledRule(rule, keys, lastCompiled.get(keys));
  lastCompiled.set(keys, compiled);
  return compiled;
}

/** All that is needed to read a pipeline's past again, in any thread. */
export interface History {
  plan: Plan;
  /** The settings that were given, with those that were detected; undefined while there is nothing to detect from. */
  read: ReadSettings | undefined;
  revisions: Revisions;
  /** By revision. */
  cutovers: Map<number, Cutover[]>;
  /** How far each partition is committed. A window over an endless generator or a replayed file ends there. */
  cursors: { partition: number; position: number; mark: string }[];
}

/** A revision judged a partition from `offset` up to the next span. */
interface RevisionSpan {
  offset: number;
  revision: number;
}

/** A pipeline's history, with revisions that stay the same objects from one query to the next. */
export interface HistorySnapshot extends Omit<History, 'revisions'> {
  /** Oldest first; never empty. */
  revisions: Packed<Revision>[];
}

export const currentRule = ({ revisions }: HistorySnapshot): Revision => revisions.at(-1)!;

function spansOf(past: HistorySnapshot, partition: number): RevisionSpan[] {
  // A watcher keeps no cut-overs over a restart, so the revision that it started with stands for all that came before.
  const spans: RevisionSpan[] = past.plan.commitsTo !== 'memory' ? [{ offset: 0, revision: 1 }] : [];
  const begin = (offset: number, revision: number) => {
    while (spans.length > 0 && spans.at(-1)!.offset >= offset) spans.pop();
    if (spans.at(-1)?.revision !== revision) spans.push({ offset: spans.length > 0 ? offset : 0, revision });
  };
  for (const { revision } of past.revisions) {
    const cutover = past.cutovers.get(revision)?.find((cutover) => cutover.partition === partition);
    if (cutover) begin(cutover.offset, revision);
  }
  const committed = past.cursors.find((cursor) => cursor.partition === partition)?.position ?? 0;
  begin(past.plan.splitsAgain ? 0 : committed, currentRule(past).revision);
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
    const stretches: { revision: number; chunk: Chunk; start: number; end: number }[] = [];
    for (const chunk of new Set(window.pieces.map(({ chunk }) => chunk))) {
      bands.set(chunk, chunk.band.slice());
      this.eachSpan(chunk, (revision, start, end) => stretches.push({ revision, chunk, start, end }));
    }
    // In the order of revisions, so that only one is compiled at a time.
    let rule: CompiledRule | undefined;
    for (const { revision, chunk, start, end } of stretches.sort((a, b) => a.revision - b.revision)) {
      if (rule?.rule !== revisions[revision - 1]) rule = compile(revisions[revision - 1]!, window.keys);
      const [key, value] = [chunk.key.subarray(start, end), chunk.value.subarray(start, end)];
      route({ length: end - start, key, value, band: bands.get(chunk)!.subarray(start, end) }, rule!);
    }
    this.band = window.column(Uint8Array, (chunk) => bands.get(chunk)!);
  }

  static of(window: Window, past: HistorySnapshot): Replay {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    const spans = new Map([...partitions].map((partition) => [partition, spansOf(past, partition)]));
    return window.remember('replay', JSON.stringify([...spans]), () => new Replay(window, spans, past.revisions));
  }

  /** The number of the revision that judged each reading. */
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
