// Settles which readings a request for corrections is about.
import type { CorrectionRequest } from '../../../shared/corrections.ts';
import { formatCountOf } from '../../../shared/format.ts';
import { SidestreamError } from '../../base/errors.ts';
import type { Selection } from '../../model/correction.ts';
import { withDraft } from '../../model/draft.ts';
import type { HistorySnapshot } from '../history.ts';
import type { Piece } from '../rows.ts';
import { decodePin } from '../select.ts';
import { requireRevision, sentSpansOf, spansBetween } from '../sent.ts';
import type { Window } from '../window.ts';
import type { QueryContext, Windows } from '../windows.ts';

export interface SelectionQuery extends CorrectionRequest {
  basedOn: number;
  /** How many records the window's revision has routed, if that is known. */
  routed?: number;
}

function lossOf({ covered: { readings, from, to, timed } }: Window): SidestreamError {
  const times = readings > 0 && timed ? `, from ${new Date(from!).toJSON()} to ${new Date(to!).toJSON()}` : '';
  const message =
    readings === 0
      ? 'The source has lost all readings of this range, so none can be corrected.'
      : `The source has lost readings of this range. It still has ${formatCountOf(readings, 'reading')}${times}. To correct only those, add "acceptLoss": true.`;
  return new SidestreamError('conflict', 'range_lost', message);
}

/** Windows read by the present settings, which would not tell where earlier readings were sent. */
export function refuseFormerSettings(
  { readSince = {} }: HistorySnapshot,
  { partitions }: Pick<Selection, 'partitions'>,
) {
  if (partitions.every(({ partition, spans }) => spans[0]!.from >= (readSince[partition] ?? 0))) return;
  const message =
    'Some of these readings were routed under other read settings, so where they were sent cannot be told. Choose a later range.';
  throw new SidestreamError('conflict', 'read_settings_changed', message);
}

/** The position of a piece's first reading, and the one that follows its last. Reading can begin at either. */
async function edgesOf(window: Window, piece: Piece, signal: AbortSignal): Promise<number[]> {
  const { chunk } = piece;
  const stored = await window.stores.cache.section(chunk, 'position', (length) => new Float64Array(length), signal);
  const all = stored.map((position, row) => position + row);
  const edges: number[] = [];
  for await (const rows of window.scan(signal, [piece])) {
    const { length, position } = await rows.load('position');
    const ends = [position[0]!, position[length - 1]!];
    const last = Math.max(...ends);
    edges.push(Math.min(...ends), all.find((each) => each > last) ?? chunk.to);
  }
  return edges;
}

/** Whether readings are gone that were asked for. A request for all, or for no range, asks for what there is. */
async function hasLost(window: Window, query: SelectionQuery): Promise<boolean> {
  const { last, spanMs, from, to, positions, revision, routed = 0 } = { ...decodePin(query.pin)?.range, ...query };
  if (window.covered.cutShort) return (last ?? spanMs ?? from ?? to ?? positions ?? revision) !== undefined;
  return lostToCompaction(window, window.covered.readings, routed);
}

/** Compaction does not move a partition's start, so it shows only as fewer readings than expected. */
export const lostToCompaction = async ({ stores }: Window, found: number, expected: number): Promise<boolean> =>
  found < expected && (await stores.cache.source.recheck?.(undefined))?.isIntact === false;

export async function selectForCorrection(
  query: SelectionQuery,
  windows: Windows,
  history: HistorySnapshot,
  context: QueryContext,
): Promise<Selection> {
  const { signal } = context;
  const { only, group, ...ofAllKeys } = query;
  requireRevision(history, query.basedOn);
  // A draft that does not fit the rule is refused before anything is read.
  withDraft(history.revisions[query.basedOn - 1]!, query, history.plan.read);
  const whole = await windows.get(ofAllKeys, history, context);
  const window = await whole.withOnly({ only, group }, signal);
  const isAccepted = query.acceptLoss && window.covered.readings > 0;
  if (!isAccepted && (await hasLost(whole, query))) throw lossOf(window);

  const partitions: Selection['partitions'] = [];
  for (const partition of new Set(window.pieces.map(({ chunk }) => chunk.partition))) {
    const own = window.pieces.filter(({ chunk }) => chunk.partition === partition);
    const edges = [...(await edgesOf(window, own[0]!, signal)), ...(await edgesOf(window, own.at(-1)!, signal))];
    const spans = spansBetween(sentSpansOf(history, partition), Math.min(...edges), Math.max(...edges));
    const { end, mark } = window.stores.cache.extentOf(partition);
    if (spans.length > 0) partitions.push({ partition, spans, end, mark });
  }
  refuseFormerSettings(history, { partitions });
  // Row numbers need no filter, since the positions say the same.
  const { from, to, isTimed } = window.filter;
  const limit = (time: number) => (isTimed && Number.isFinite(time) ? time : undefined);
  const selection = {
    partitions,
    acceptLoss: query.acceptLoss,
    filter: { from: limit(from), to: limit(to), only, group, isTimed },
  };
  const { covered } = await windows.select(selection, {}, history, context);
  return { ...selection, readings: covered.readings };
}
