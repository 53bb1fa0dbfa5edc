import { isSplitAgain, sinksOf } from '../../shared/pipeline-parts.ts';
import type { Revision } from '../../shared/rule.ts';
import type { Packed } from '../core/packed-keys.ts';
import { type CompiledRule, route } from '../core/route.ts';
import type { History } from '../pipeline/handle.ts';
import type { Chunk } from './chunk.ts';
import { compile } from './compile.ts';
import { firstIndex } from './search.ts';
import type { Window } from './window.ts';

/** A revision judged a partition from `offset` up to the next reign. */
interface Reign {
  offset: number;
  revision: number;
}

/** A pipeline's history, with revisions that stay the same objects from one query to the next. */
export interface Past extends Omit<History, 'revisions'> {
  /** Oldest first; never empty. */
  revisions: Packed<Revision>[];
}

export const currentRule = ({ revisions }: Past): Revision => revisions.at(-1)!;

function reignsOf(past: Past, partition: number): Reign[] {
  // A watcher keeps no cut-overs over a restart, so the revision that it started with stands for all that came before.
  const reigns: Reign[] = sinksOf(past.config).length > 0 ? [{ offset: 0, revision: 1 }] : [];
  const begin = (offset: number, revision: number) => {
    while (reigns.length > 0 && reigns.at(-1)!.offset >= offset) reigns.pop();
    if (reigns.at(-1)?.revision !== revision) reigns.push({ offset: reigns.length > 0 ? offset : 0, revision });
  };
  for (const { revision } of past.revisions) {
    const cutover = past.cutovers.get(revision)?.find((cutover) => cutover.partition === partition);
    if (cutover) begin(cutover.offset, revision);
  }
  const committed = past.cursors.find((cursor) => cursor.partition === partition)?.position ?? 0;
  begin(isSplitAgain(past.config) ? 0 : committed, currentRule(past).revision);
  return reigns;
}

/** What was done with the readings of a window, replayed from the cut-overs. */
export class Replay {
  /** The band that each reading was sent to. */
  readonly band: Uint8Array;

  private constructor(
    private readonly window: Window,
    private readonly reigns: Map<number, Reign[]>,
    revisions: Past['revisions'],
  ) {
    const bands = new Map<Chunk, Uint8Array>();
    const stretches: { revision: number; chunk: Chunk; start: number; end: number }[] = [];
    for (const chunk of new Set(window.pieces.map(({ chunk }) => chunk))) {
      bands.set(chunk, chunk.band.slice());
      this.eachReign(chunk, (revision, start, end) => stretches.push({ revision, chunk, start, end }));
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

  static of(window: Window, past: Past): Replay {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    const reigns = new Map([...partitions].map((partition) => [partition, reignsOf(past, partition)]));
    return window.remember('replay', JSON.stringify([...reigns]), () => new Replay(window, reigns, past.revisions));
  }

  /** The number of the revision that judged each reading. */
  revisionNumbers(): Int32Array {
    return this.window.column(Int32Array, (chunk) => {
      const numbers = new Int32Array(chunk.length);
      this.eachReign(chunk, (revision, start, end) => numbers.fill(revision, start, end));
      return numbers;
    });
  }

  revisionOf(windowRow: number): number {
    const { chunk, row } = this.window.sourceOf(windowRow);
    return this.reigns.get(chunk.partition)!.findLast(({ offset }) => offset <= chunk.position[row]!)!.revision;
  }

  private eachReign(chunk: Chunk, visit: (revision: number, start: number, end: number) => void): void {
    let end = chunk.length;
    for (const { offset, revision } of this.reigns.get(chunk.partition)!.toReversed()) {
      if (end === 0) return;
      const start = firstIndex(end, (row) => chunk.position[row]! >= offset);
      if (start < end) visit(revision, start, end);
      end = start;
    }
  }
}
