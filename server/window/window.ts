import { setImmediate as nextTurn } from 'node:timers/promises';
import { formatCount } from '../../shared/format.ts';
import type { Coverage, WindowProgress, WindowSpec } from '../../shared/window.ts';
import { sum } from '../base/arithmetic.ts';
import { SidestreamError } from '../base/errors.ts';
import type { KeyTable } from '../model/key-table.ts';
import type { PartitionClocks } from '../model/partition-clocks.ts';
import type { Input } from '../model/watch/inputs.ts';
import type { Answers } from './answers.ts';
import type { ChunkCache } from './cache/cache.ts';
import { joinSummaries, NO_ROWS, type RowSummary, risesThrough, summarize } from './cache/chunk.ts';
import type { Stretch } from './cache/fill.ts';
import type { ChunkKeys } from './cache/keys.ts';
import { MAX_SORTED_READINGS } from './limits.ts';
import { mergeByTime } from './merge.ts';
import { type ColumnName, type Columns, type Filter, isWhole, type Piece, Rows } from './rows.ts';
import { joinParts, orderOf, partsInOrder } from './sort.ts';
import { soundSpanOf } from './sound-span.ts';
import { withSteps } from './steps.ts';

/** The longest that other queries wait for their turn. */
const TURN_MS = 10;

/** What the windows of one source share. */
export interface Stores {
  cache: ChunkCache;
  keys: ChunkKeys;
  answers: Answers;
  /** Each query's progress listener, by its signal. */
  listeners: WeakMap<AbortSignal, (progress: WindowProgress) => void>;
}

type Facts = Pick<Coverage, 'pin' | 'cutShort' | 'partial'> & {
  /** Whether the source has readings that are later than the range. */
  goesOn: boolean;
  /** The one that judged them all, if they were asked for by it. */
  revision?: number;
};

/** Some readings, as pieces of chunks. It never changes, so answers about it can be kept. */
export class Window {
  readonly summary: RowSummary;
  readonly covered: Coverage;
  /** Partition by partition, each in its order. */
  readonly pieces: Piece[];
  /** Known once its episodes have been tracked, if `risesThroughout` cannot tell. */
  hasOddTimes: boolean | undefined;
  /** Of a window that `only` or `group` has narrowed: the one before that, which still has all keys and its rejected rows. */
  ofAllKeys: Window | undefined;
  private turnEnds = 0;

  private constructor(
    readonly stores: Stores,
    private readonly partitions: Piece[][],
    readonly filter: Filter,
    readonly facts: Facts,
  ) {
    this.pieces = partitions.flat();
    this.summary = this.pieces.map(({ summary }) => summary).reduce(joinSummaries, NO_ROWS);
    const { pin, cutShort, partial } = facts;
    this.covered = {
      pin,
      readings: this.summary.length,
      from: null,
      to: null,
      cutShort,
      partial,
      timed: filter.isTimed,
    };
  }

  /** The readings among some pieces that pass a filter. A piece's summary must be that of its chunk, or of its rows. */
  static async of(stores: Stores, partitions: Piece[][], filter: Filter, facts: Facts, signal: AbortSignal) {
    const unfiltered = new Window(stores, partitions, filter, facts);
    const rows = unfiltered.rows(signal);
    const kept: Piece[][] = [];
    for (const pieces of partitions) {
      const own: Piece[] = [];
      for (const piece of pieces) {
        const summary = await unfiltered.summaryOf(piece, rows);
        if (summary.length > 0) own.push({ ...piece, summary });
      }
      if (own.length > 0) kept.push(own);
    }
    const window = new Window(stores, kept, filter, facts);
    if (kept.length > 0) Object.assign(window.covered, await window.span(signal));
    if (stores.cache.derived.formulas.remembered.length > 0) window.covered.firsts = await window.countFirsts(signal);
    return window;
  }

  get keys(): KeyTable {
    return this.stores.keys.table;
  }

  narrowed(filter: Partial<Filter>, facts: Partial<Facts>, signal: AbortSignal): Promise<Window> {
    return Window.of(this.stores, this.partitions, { ...this.filter, ...filter }, { ...this.facts, ...facts }, signal);
  }

  /** Only the rejected rows. Use it only to read them: of its summaries, nothing but the lengths is right. */
  onlyRejected(): Window {
    const rejectedOf = (piece: Piece) => ({ ...piece, summary: { ...piece.summary, length: piece.summary.rejected } });
    const partitions = this.partitions.map((pieces) =>
      pieces.filter(({ summary }) => summary.rejected > 0).map(rejectedOf),
    );
    return new Window(this.stores, partitions, { ...this.filter, onlyRejected: true }, this.facts);
  }

  async withOnly({ only, group }: Pick<WindowSpec, 'only' | 'group'>, signal: AbortSignal): Promise<Window> {
    const narrowed = (window: Window, name: string, version: string, filter: () => Partial<Filter>) =>
      window.remember(
        name,
        version,
        async () => {
          const part = await window.narrowed(filter(), {}, signal);
          part.ofAllKeys = this;
          return part;
        },
        ({ pieces }) => pieces.length * 256,
      );
    const grouped =
      group === undefined ? this : await narrowed(this, 'group', group, () => ({ group: this.keys.idOfText(group) }));
    if (!only?.length) return grouped;
    return narrowed(grouped, 'only', JSON.stringify(only), () => ({
      only: new Set(only.map((key) => this.keys.idOfText(key))),
    }));
  }

  /** Gives the same `Rows` for one piece after another. */
  async *scan(signal: AbortSignal, pieces: Iterable<Piece> = this.pieces): AsyncGenerator<Rows, void> {
    const rows = this.rows(signal);
    for (const piece of pieces) {
      await this.giveTurn(signal);
      await rows.use(piece);
      yield rows;
    }
  }

  /** The named columns and the inputs of all readings, one partition after another or merged by time. */
  async *inOrder(
    isMerged: boolean,
    names: ColumnName[],
    signal: AbortSignal,
    prepare?: (rows: Rows) => Promise<unknown>,
    inputs: Input[] = [],
  ): AsyncGenerator<Columns, void> {
    const { cache, listeners } = this.stores;
    if (inputs.length > 0)
      await cache.addInputs(
        this.pieces.map(({ chunk }) => chunk),
        inputs,
        signal,
        listeners.get(signal),
      );
    const scan = (pieces: Piece[]) => this.scan(signal, pieces);
    async function* partsOf(pieces: Piece[]) {
      for await (const rows of scan(pieces)) {
        await prepare?.(rows);
        await rows.loadInputs(inputs);
        yield await rows.load('time', ...names);
      }
    }
    yield* isMerged
      ? mergeByTime(this.partitions.map(partsOf), ['time', ...names], inputs.length)
      : partsOf(this.pieces);
  }

  /** As `inOrder`, for what follows a key through time: an unsorted file is sorted. `prepare` must then keep every row. */
  async *inTimeOrder(...asked: Parameters<Window['inOrder']>): AsyncGenerator<Columns, void> {
    if (!this.filter.isUnsorted) return yield* this.inOrder(...asked);
    const [, others, signal, , inputs = []] = asked;
    if (!this.isSortable) {
      const message = `The file's rows are not in time order, and over ${formatCount(MAX_SORTED_READINGS)} are too many to sort. Sort the file by time, or choose a shorter range.`;
      throw new SidestreamError('usage', 'not_in_time_order', message);
    }
    const { length } = this.summary;
    const sort = async () => orderOf(await joinParts(this.inOrder(false, ['anyTime'], signal), length, ['anyTime']));
    const order = await this.remember('order', null, sort, ({ byteLength }) => byteLength);
    const names: ColumnName[] = ['time', ...others];
    for (const part of partsInOrder(
      await joinParts(this.inOrder(...asked), length, names, inputs.length),
      order,
      names,
    )) {
      await this.giveTurn(signal);
      yield part;
    }
  }

  get isSortable(): boolean {
    return this.summary.length <= MAX_SORTED_READINGS;
  }

  /** Whether the times of each partition never fall and are never in doubt, so that none is odd. */
  get risesThroughout(): boolean {
    const rises = (pieces: Piece[]) => risesThrough(pieces.map(({ chunk }) => chunk));
    return !this.filter.isReversed && this.partitions.every(rises);
  }

  /** Whether some readings lie at other times than their own, since their keys' clocks are bad. */
  get hasStandIns(): boolean {
    return this.pieces.some(({ chunk }) => chunk.hasStandIns);
  }

  /** Whether some key has readings in several partitions. */
  areKeysSpread(signal: AbortSignal): Promise<boolean> {
    return this.remember('spread', null, async () => {
      if (this.partitions.length < 2) return false;
      const partitionOf: number[] = [];
      for await (const { partition, keys } of this.keysByPiece(signal)) {
        for (const key of keys) {
          partitionOf[key] ??= partition;
          if (partitionOf[key] !== partition) return true;
        }
      }
      return false;
    });
  }

  /** The keys of the readings that are not rejected. One may come several times. */
  async *keysByPiece(signal: AbortSignal): AsyncGenerator<{ partition: number; keys: Int32Array }> {
    for await (const rows of this.scan(signal)) {
      const { partition } = rows.piece.chunk;
      if (isWhole(rows.piece)) {
        yield { partition, keys: await this.stores.keys.idsIn(rows.piece.chunk, signal) };
      } else {
        const { length, key, reason } = await rows.load('key', 'reason');
        yield { partition, keys: key.subarray(0, length).filter((_, row) => reason[row] === 0) };
      }
    }
  }

  /** How many of its readings lie in some stretches, of which each partition has one at most. */
  countIn(stretches: Stretch[], signal: AbortSignal): Promise<number> {
    return this.remember('stretches', JSON.stringify(stretches), async () => {
      let count = 0;
      for (const { partition, from, to } of stretches) {
        const met = this.pieces.filter(
          ({ chunk }) => chunk.partition === partition && chunk.from < to && chunk.to > from,
        );
        const isCut = ({ chunk }: Piece) => chunk.from < from || chunk.to > to;
        count += sum(met.map((piece) => (isCut(piece) ? 0 : piece.summary.length)));
        for await (const rows of this.scan(signal, met.filter(isCut))) {
          const { length, position } = await rows.load('position');
          count += position.subarray(0, length).filter((at) => at >= from && at < to).length;
        }
      }
      return count;
    });
  }

  /** Keeps one answer under each name, until its `version` changes or its room is needed. */
  async remember<T>(name: string, version: unknown, compute: () => Promise<T>, bytesOf = (_: T) => 0): Promise<T> {
    const { answers } = this.stores;
    const known = answers.get<T>(this, name, version);
    if (known !== undefined) return known;
    const answer = await compute();
    return answers.setForWindow(this, name, version, answer, bytesOf(answer));
  }

  private rows(signal: AbortSignal): Rows {
    return new Rows(this.stores.cache, this.stores.keys, this.filter, signal);
  }

  private async giveTurn(signal: AbortSignal): Promise<void> {
    if (performance.now() > this.turnEnds) {
      await nextTurn();
      this.turnEnds = performance.now() + TURN_MS;
    }
    signal.throwIfAborted();
  }

  private async summaryOf(piece: Piece, rows: Rows): Promise<RowSummary> {
    const { chunk, start, end, timeBefore, rowsBefore } = piece;
    const { from, to, only, group, isTimed } = this.filter;
    const edges = isTimed ? [chunk.earliest, chunk.latest] : [rowsBefore + 1, rowsBefore + chunk.length];
    const before = isTimed && chunk.leading > 0 ? [timeBefore] : [];
    // There, rejected rows go by their own times, which the chunk's edges leave out.
    if (this.filter.isUnsorted && chunk.rejected > 0) before.push(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
    const [earliest, latest] = [Math.min(edges[0]!, ...before), Math.max(edges[1]!, ...before)];
    if (start === end || latest < from || earliest > to) return NO_ROWS;
    if (!only && group === undefined && end - start === chunk.length && earliest >= from && latest <= to)
      return isTimed ? chunk : { ...chunk, earliest, latest };

    await this.giveTurn(rows.signal);
    await rows.use(piece, true);
    if ((await rows.load()).length === 0) return NO_ROWS;
    const columns = await rows.load('time', 'doubt', 'reason');
    if (!isTimed) columns.doubt.fill(0);
    return summarize(columns);
  }

  private async countFirsts(signal: AbortSignal): Promise<number> {
    let count = sum(this.pieces.filter(isWhole).map(({ chunk }) => chunk.firsts));
    for await (const rows of this.scan(
      signal,
      this.pieces.filter((piece) => !isWhole(piece) && piece.chunk.firsts > 0),
    )) {
      const { length, isFirst } = await rows.load('isFirst');
      count += isFirst.subarray(0, length).reduce((marks, mark) => marks + mark, 0);
    }
    return count;
  }

  private async span(signal: AbortSignal): Promise<Pick<Coverage, 'from' | 'to'>> {
    const { summary } = this;
    if (!this.filter.isTimed) return { from: summary.earliest, to: summary.latest };
    const { timeBefore } = this.pieces[0]!;
    if (summary.earliest > summary.latest) return { from: timeBefore, to: timeBefore };
    const parts = async (clocks: PartitionClocks) => {
      const isMerged = await this.areKeysSpread(signal);
      const names: ColumnName[] = ['key', 'band', 'doubt', 'stamp', 'partition'];
      const ordered = this[this.isSortable ? 'inTimeOrder' : 'inOrder'](isMerged, names, signal);
      return withSteps(ordered, { clocks, isMerged, names, keys: this.keys });
    };
    const scanFrom = (time: number) =>
      this.scan(
        signal,
        this.pieces.filter((piece) => piece.summary.latest >= time),
      );
    async function* partsFrom(time: number) {
      for await (const rows of scanFrom(time)) yield await rows.load('key', 'time', 'doubt');
    }
    const newest = (name: 'stamp' | 'onTimeStamp') =>
      this.pieces.reduce((most, { chunk }) => Math.max(most, chunk[name]), 0);
    const sinceOnTimeMs = newest('stamp') - newest('onTimeStamp');
    return soundSpanOf({ summary, sinceOnTimeMs, keys: this.keys, parts, partsFrom });
  }
}
