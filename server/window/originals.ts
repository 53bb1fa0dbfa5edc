import type { RejectReason } from '../../shared/read.ts';
import { type Batch, REJECTED } from '../model/batch.ts';
import type { Line } from '../model/source.ts';
import { sourceChanged } from './cache/fill.ts';
import type { Window } from './window.ts';

/** Each holds a connection and a fetch's worth of records. */
const MAX_OPEN_READS = 16;

export interface Origin {
  partition: number;
  position: number;
  part: number;
  reason?: RejectReason;
}

interface Original {
  text: string;
  /** The length of the record in bytes, of which `text` may be only the start. */
  size: number;
  /** More about why it was rejected. */
  detail: string | undefined;
}

type Found = [batch: Batch, row: number];

interface OpenRead {
  batches: AsyncGenerator<Batch>;
  batch?: Batch;
  /** Where the batch begins. */
  from: number;
}

/** Fetches the records of a window's readings from the source, since the cache has only their columns. */
export class Originals {
  /** By partition. The one that was used last comes last. */
  private readonly reads = new Map<number, OpenRead>();
  /** Reading on to a position is quicker than beginning anew, up to about a chunk's length. */
  private readonly reach: number;
  private line: Line | undefined;

  constructor(
    private readonly window: Window,
    private readonly signal: AbortSignal,
    private readonly maxBytes = Number.POSITIVE_INFINITY,
  ) {
    this.reach = window.pieces.reduce((most, { chunk }) => Math.max(most, chunk.to - chunk.from), 0);
  }

  /** In the order that they are asked for. */
  async fetch(origins: Origin[]): Promise<Original[]> {
    const originals: Original[] = new Array(origins.length);
    for (const at of inSourceOrder(origins)) {
      const found = this.find(origins[at]!);
      const [batch, row] = found instanceof Promise ? await found : found;
      const [start, end] = batch.start[row]! < 0 ? [0, 0] : [batch.start[row]!, batch.end[row]!];
      const text = batch.data.bytes.toString('utf8', start, Math.min(end, start + this.maxBytes));
      originals[at] = { text, size: end - start, detail: this.detailOf(batch, row, origins[at]!.reason) };
    }
    return originals;
  }

  /** A reading's batch and row, which are valid until the next is asked for. Waits only if it must read on. */
  find({ partition, position, part }: Origin): Found | Promise<Found> {
    const rowIn = (batch: Batch): Found => {
      const row = batch.rowAt(position) + part;
      if (row >= batch.length || batch.positionOf(row) !== position) throw this.missing(partition);
      return [batch, row];
    };
    const read = this.reads.get(partition);
    const isAtHand = read?.batch && position >= read.from && position < read.batch.next;
    return isAtHand ? rowIn(read.batch!) : this.batchWith(partition, position).then(rowIn);
  }

  /** Null unless the source has lines. */
  async linesOf(origins: Origin[]): Promise<(number | null)[]> {
    const order = inSourceOrder(origins);
    const positions = order.map((at) => origins[at]!.position);
    const known = this.line && this.line.position <= positions[0]! ? this.line : undefined;
    const found = origins.length > 0 ? await this.window.stores.cache.source.linesAt?.(positions, known) : undefined;
    const lines: (number | null)[] = origins.map(() => null);
    for (const [index, line] of found?.entries() ?? []) lines[order[index]!] = line;
    if (found) this.line = { position: positions.at(-1)!, number: found.at(-1)! };
    return lines;
  }

  async close(): Promise<void> {
    for (const partition of this.reads.keys()) await this.end(partition);
  }

  private async batchWith(partition: number, position: number): Promise<Batch> {
    let read = this.reads.get(partition);
    if (!read?.batch || position < read.from || position > read.batch.next + this.reach) {
      await this.end(partition);
      if (this.reads.size >= MAX_OPEN_READS) await this.end(this.reads.keys().next().value!);
      const own = this.window.pieces.filter(({ chunk }) => chunk.partition === partition);
      const to = own.reduce((last, { chunk }) => Math.max(last, chunk.to), 0);
      read = {
        batches: this.window.stores.cache.read([{ partition, from: position, to }], this.signal),
        from: position,
      };
    }
    this.reads.delete(partition);
    this.reads.set(partition, read);
    while (!read.batch || read.batch.next <= position) {
      read.from = read.batch?.next ?? read.from;
      read.batch = (await read.batches.next()).value;
      if (!read.batch) throw this.missing(partition);
    }
    return read.batch;
  }

  /** The reader has no detail for a computed value, so that comes from the computer. */
  private detailOf(batch: Batch, row: number, reason: Origin['reason']): string | undefined {
    const { computer, formulas } = this.window.stores.cache.derived;
    const isOfComputed = formulas.value !== undefined && reason?.startsWith('value_') && batch.band[row] !== REJECTED;
    return isOfComputed ? computer.whyNoValue(batch, row) : batch.details.get(row);
  }

  private missing(partition: number): Error {
    this.window.stores.cache.forget(partition);
    return sourceChanged();
  }

  private async end(partition: number): Promise<void> {
    await this.reads.get(partition)?.batches.return(undefined);
    this.reads.delete(partition);
  }
}

const inSourceOrder = (origins: Origin[]): number[] =>
  [...origins.keys()].sort((one, other) => {
    const [first, second] = [origins[one]!, origins[other]!];
    return first.partition - second.partition || first.position - second.position;
  });

export async function fetchOriginals(window: Window, origins: Origin[], signal: AbortSignal, maxBytes: number) {
  const originals = new Originals(window, signal, maxBytes);
  return originals.fetch(origins).finally(() => originals.close());
}
