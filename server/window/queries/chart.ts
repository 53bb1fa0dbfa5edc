import { thresholdOfGroup } from '../../../shared/draft.ts';
import { MAX_LINES, MAX_SHOWN_BYTES } from '../../../shared/protocol.ts';
import { thresholdsOf } from '../../../shared/thresholds.ts';
import type { Chart, Series } from '../../../shared/window.ts';
import { clamp, sum } from '../../base/arithmetic.ts';
import { ownThresholdsOf } from '../../model/packed-keys.ts';
import { currentRule, type HistorySnapshot } from '../history.ts';
import { type Columns, isWhole, type Piece, type Rows } from '../rows.ts';
import type { Window } from '../window.ts';
import { groupList } from './groups.ts';
import { newestOf } from './newest.ts';
import { type Outline, outlineOf, type PieceStats, type Points, pacesOf } from './outline.ts';
import { countBands, totalsIn } from './preview.ts';
import { Replay } from './replay.ts';
import { ThinnedLine } from './thinned-line.ts';

/** Bounds the reply: lines × bands × columns. */
const MOST_CELLS = 48_000;
/** A block that lies in two columns must be read, so an outline pays only where a column has several. */
const BLOCKS_IN_COLUMN = 4;

/** The ids of the window's keys, or undefined if there are more than `most`. */
async function fewKeys(window: Window, most: number, signal: AbortSignal): Promise<number[] | undefined> {
  if (window.pieces.some((piece) => isWhole(piece) && piece.chunk.keyCount > most)) return undefined;
  const ids = new Set<number>();
  for await (const { keys } of window.keysByPiece(signal))
    for (const id of keys) if (ids.add(id).size > most) return undefined;
  return [...ids];
}

async function soleGroupOf(window: Window, signal: AbortSignal): Promise<string | undefined> {
  const { stores, pieces } = window;
  const hasSeveral = pieces.some((piece) => isWhole(piece) && piece.chunk.groupCount > 1);
  if (!stores.cache.derived.formulas.group || hasSeveral) return undefined;
  const { rows } = await groupList(window, signal);
  return rows.length === 1 ? rows[0]!.group : undefined;
}

/** A reading with an odd time is drawn at the nearer end. */
class Lines {
  private readonly lines: ThinnedLine[];
  private readonly lineOf: Uint8Array;
  private readonly columns: number;
  private readonly columnMs: number;
  private readonly from: number;
  private readonly to: number;

  constructor(
    private readonly window: Window,
    private readonly ids: number[] | undefined,
    private readonly bandCount: number,
    asked: number,
  ) {
    const count = ids?.length ?? 1;
    this.columns = Math.min(asked, Math.floor(MOST_CELLS / (count * bandCount)));
    this.lines = Array.from({ length: count }, () => new ThinnedLine(this.columns, bandCount));
    this.lineOf = new Uint8Array(ids ? window.keys.size : 0);
    for (const [line, id] of ids?.entries() ?? []) this.lineOf[id] = line;
    [this.from, this.to] = [window.covered.from ?? 0, window.covered.to ?? 0];
    this.columnMs = (this.to - this.from) / this.columns || 1;
  }

  columnOf(time: number): number {
    return Math.min(this.columns - 1, ((clamp(time, this.from, this.to) - this.from) / this.columnMs) | 0);
  }

  /** `ids` are those of the chunk's keys, unless all are drawn as one. */
  add({ length, ownKey, band, time, value }: Points, ids: Int32Array | undefined): void {
    const { lines, lineOf, from, to } = this;
    for (let row = 0; row < length; row++) {
      // Rejected readings have no value, nor have those of a pipeline that reads none.
      if (Number.isNaN(value[row])) continue;
      const line = lines[ids ? lineOf[ids[ownKey[row]!]!]! : 0]!;
      line.add(this.columnOf(time[row]!), band[row]!, clamp(time[row]!, from, to), value[row]!);
    }
  }

  addPaces(paces: PieceStats['paces'], ids: Int32Array | undefined): void {
    for (const [key, times] of paces)
      if (times.length > 1) this.lines[ids ? this.lineOf[ids[key]!]! : 0]!.addPace(times);
  }

  series(): Series[] {
    const { ids, window, columnMs } = this;
    const seriesOf = (line: ThinnedLine, index: number) =>
      Array.from({ length: this.bandCount }, (_, band): Series => {
        return {
          key: ids ? window.keys.textOf(ids[index]!) : null,
          band,
          runs: line.runsOf(band, columnMs, ids !== undefined),
        };
      });
    return this.lines.flatMap(seriesOf).filter(({ runs }) => runs.length > 0);
  }
}

/** A revision's step is where it first routed a reading. A chart of one key or group shows its own thresholds. */
function stepsOf(
  window: Window,
  history: HistorySnapshot,
  firstTimes: Map<number, number>,
  soleKey?: string,
  soleGroup?: string,
) {
  const steps: Chart['steps'] = [];
  for (const [revision, at] of [...firstTimes].sort(([one], [other]) => other - one)) {
    if (at > (steps[0]?.at ?? at)) continue;
    const rule = history.revisions[revision - 1]!;
    const own = soleKey === undefined ? undefined : ownThresholdsOf(rule, soleKey);
    steps.unshift({ at, revision, thresholds: Array.from(own ?? thresholdsOf(thresholdOfGroup(rule, soleGroup))) });
  }
  if (steps[0]) steps[0].at = window.covered.from!;
  return steps;
}

/** Takes pieces into a chart's lines: from their outlines where it can, and from their rows where it must. */
class ChartBuilder {
  readonly lines: Lines;
  readonly counts = new Map<Piece, Int32Array>();
  /** By revision, over the first reading that it routed in each partition. */
  readonly firstTimes = new Map<number, number>();
  private last = { partition: -1, revision: 0 };

  constructor(
    private readonly window: Window,
    private readonly replay: Replay,
    private readonly keys: number[] | undefined,
    private readonly bandCount: number,
    columns: number,
  ) {
    this.lines = new Lines(window, keys, bandCount, columns);
  }

  async add(rows: Rows): Promise<void> {
    const { lines, replay } = this;
    const { piece } = rows;
    const { chunk, summary } = piece;
    const ids = this.keys && (await rows.keyIds());
    const { blockRows } = this.window.stores.cache.sizes;
    const isNarrow =
      (lines.columnOf(summary.latest) - lines.columnOf(summary.earliest)) * BLOCKS_IN_COLUMN <=
      chunk.length / blockRows;
    const version = isNarrow && replay.versionOf(piece);
    const outline = version ? await this.outlineOf(rows, ids, `${version} ${ids !== undefined}`) : undefined;
    const { counts, paces, judged } = outline ?? (await this.statsOf(rows, ids));
    this.counts.set(piece, counts);
    lines.addPaces(paces, ids);
    for (const { revision, time } of judged) this.noteRevision(chunk.partition, revision, time);
    lines.add(outline?.points ?? (await rows.load()), ids);

    for (let block = 0; outline && block < outline.spans.length / 2; block++) {
      const [earliest, latest] = [outline.spans[block * 2]!, outline.spans[block * 2 + 1]!];
      if (earliest > latest || lines.columnOf(earliest) === lines.columnOf(latest)) continue;
      const [near, far] = [block * blockRows, Math.min(chunk.length, (block + 1) * blockRows)];
      const [start, end] = this.window.filter.isReversed ? [chunk.length - far, chunk.length - near] : [near, far];
      await rows.use({ ...piece, start, end });
      await replay.route(rows);
      lines.add(await this.load(rows), ids);
    }
  }

  private load(rows: Rows): Promise<Columns> {
    return this.keys ? rows.load('time', 'ownKey') : rows.load('time');
  }

  private async statsOf(rows: Rows, ids: Int32Array | undefined): Promise<PieceStats> {
    const judged = await this.replay.route(rows);
    const columns = await this.load(rows);
    return {
      counts: countBands(columns.band, columns.length),
      paces: pacesOf(columns, ids?.length ?? 1, ids !== undefined),
      judged: judged.map(({ revision, start }) => ({ revision, time: columns.time[start]! })),
    };
  }

  private async outlineOf(rows: Rows, ids: Int32Array | undefined, version: string): Promise<Outline> {
    const { answers, cache } = this.window.stores;
    const known = answers.get<Outline>(rows.piece.chunk, 'outline', version);
    if (known) return known;
    const stats = await this.statsOf(rows, ids);
    const blocks = outlineOf(
      await rows.load(),
      cache.sizes.blockRows,
      ids?.length ?? 1,
      this.bandCount,
      ids !== undefined,
    );
    const bytes = blocks.points.length * 24 + sum(stats.paces.map(([, times]) => times.byteLength));
    return answers.set(rows.piece.chunk, 'outline', version, { ...stats, ...blocks }, bytes);
  }

  private noteRevision(partition: number, revision: number, time: number): void {
    if (partition === this.last.partition && revision === this.last.revision) return;
    this.last = { partition, revision };
    const { from, to } = this.window.covered;
    this.firstTimes.set(revision, clamp(time, from!, this.firstTimes.get(revision) ?? to!));
  }
}

export async function chart(
  window: Window,
  history: HistorySnapshot,
  { columns, only, group }: { columns: number; only?: string[]; group?: string },
  signal: AbortSignal,
): Promise<Chart> {
  const replay = new Replay(window, history);
  const rule = currentRule(history);
  const ids = await fewKeys(window, Math.max(MAX_LINES, only?.length ?? 0), signal);
  const builder = new ChartBuilder(window, replay, ids, rule.bands.length, columns);
  for await (const rows of window.scan(signal)) await builder.add(rows);
  const { lines, counts, firstTimes } = builder;
  const findNewest = () => newestOf(window, replay, counts, rule.bands.length, signal);
  const soleGroup = group ?? (await soleGroupOf(window, signal));
  return {
    series: lines.series(),
    steps: stepsOf(window, history, firstTimes, ids?.length === 1 ? window.keys.textOf(ids[0]!) : undefined, soleGroup),
    totals: totalsIn([...counts.values()], rule),
    newest: await window.remember(
      'newest',
      replay.version,
      findNewest,
      (bands) => bands.flat().length * MAX_SHOWN_BYTES,
    ),
    covered: window.covered,
  };
}
