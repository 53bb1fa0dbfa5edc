import { isSplitAgain } from '../../shared/pipeline-parts.ts';
import type { Cutover, Revision } from '../../shared/rule.ts';
import { type CompiledRule, route } from '../core/route.ts';
import type { History } from '../pipeline/handle.ts';
import type { Chunk } from './chunk.ts';
import { compile } from './compile.ts';
import { firstIndex } from './search.ts';
import type { Window } from './window.ts';

/** A revision judged a partition from `offset` up to the next reign. */
interface Reign {
  offset: number;
  revision: Revision;
}

/** A pipeline's history, with revisions that stay the same objects from one query to the next. */
export interface Past extends Pick<History, 'config' | 'read' | 'cursors'> {
  /** Oldest first; never empty. */
  revisions: { revision: Revision; cutovers: Cutover[] }[];
}

export const currentRule = ({ revisions }: Past): Revision => revisions.at(-1)!.revision;

function reignsOf(past: Past, partition: number): Reign[] {
  const reigns: Reign[] = [{ offset: 0, revision: past.revisions[0]!.revision }];
  const begin = (offset: number, revision: Revision) => {
    while (reigns.length > 0 && reigns.at(-1)!.offset >= offset) reigns.pop();
    if (reigns.at(-1)?.revision !== revision) reigns.push({ offset, revision });
  };
  for (const { revision, cutovers } of past.revisions) {
    for (const cutover of cutovers) if (cutover.partition === partition) begin(cutover.offset, revision);
  }
  const committed = past.cursors.find((cursor) => cursor.partition === partition)?.position ?? 0;
  begin(isSplitAgain(past.config) ? 0 : committed, currentRule(past));
  return reigns;
}

/** What was done with the readings of a window, replayed from the cut-overs. */
export class Replay {
  /** The band that each reading was sent to. */
  readonly band: Uint8Array;

  private constructor(
    private readonly window: Window,
    private readonly reigns: Map<number, Reign[]>,
  ) {
    const compiled = new Map<Revision, CompiledRule>();
    this.band = window.column(Uint8Array, (chunk) => {
      const band = chunk.band.slice();
      this.eachReign(chunk, (revision, start, end) => {
        if (!compiled.has(revision)) compiled.set(revision, compile(revision, window.keys));
        const [key, value] = [chunk.key.subarray(start, end), chunk.value.subarray(start, end)];
        route({ length: end - start, key, value, band: band.subarray(start, end) }, compiled.get(revision)!);
      });
      return band;
    });
  }

  static of(window: Window, past: Past): Replay {
    const partitions = new Set(window.pieces.map(({ chunk }) => chunk.partition));
    const reigns = new Map([...partitions].map((partition) => [partition, reignsOf(past, partition)]));
    const version = [...reigns.values()].map((list) => list.map(({ offset, revision }) => [offset, revision.revision]));
    return window.remember('replay', JSON.stringify(version), () => new Replay(window, reigns));
  }

  /** The number of the revision that judged each reading. */
  revisionNumbers(): Int32Array {
    return this.window.column(Int32Array, (chunk) => {
      const numbers = new Int32Array(chunk.length);
      this.eachReign(chunk, ({ revision }, start, end) => numbers.fill(revision, start, end));
      return numbers;
    });
  }

  revisionOf(windowRow: number): Revision {
    const { chunk, row } = this.window.sourceOf(windowRow);
    return this.reigns.get(chunk.partition)!.findLast(({ offset }) => offset <= chunk.position[row]!)!.revision;
  }

  private eachReign(chunk: Chunk, visit: (revision: Revision, start: number, end: number) => void): void {
    let end = chunk.length;
    for (const { offset, revision } of this.reigns.get(chunk.partition)!.toReversed()) {
      if (end === 0) return;
      const start = firstIndex(end, (row) => chunk.position[row]! >= offset);
      if (start < end) visit(revision, start, end);
      end = start;
    }
  }
}
