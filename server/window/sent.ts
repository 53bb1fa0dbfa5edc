// Which revision routed which positions, from the cut-overs.
import { SidestreamError } from '../base/errors.ts';
import type { SentSpan } from '../model/correction.ts';
import { currentRule, type HistorySnapshot } from './history.ts';

/** A revision routed a partition from `offset` up to the next span. */
export interface RevisionSpan {
  offset: number;
  revision: number;
}

/** Of all positions, also those that the pipeline passed over or has not reached. */
export function spansOf(history: HistorySnapshot, partition: number): RevisionSpan[] {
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
  begin(history.plan.splitsAgain ? 0 : committedIn(history, partition), currentRule(history).revision);
  return spans;
}

export const committedIn = ({ cursors }: HistorySnapshot, partition: number): number =>
  cursors.find((cursor) => cursor.partition === partition)?.position ?? 0;

/** Where the pipeline began to route a partition, or `end` if that comes first. */
export const beginningOf = ({ cutovers }: HistorySnapshot, partition: number, end: number): number =>
  [...cutovers.values()]
    .flat()
    .reduce((least, each) => (each.partition === partition ? Math.min(least, each.offset) : least), end);

/** The parts of some spans that lie between two positions. */
export const spansBetween = (spans: SentSpan[], from: number, to: number): SentSpan[] =>
  spans
    .map((span) => ({ ...span, from: Math.max(span.from, from), to: Math.min(span.to, to) }))
    .filter((span) => span.from < span.to);

/** Only what the pipeline has routed and committed, in the order of positions. */
export function sentSpansOf(history: HistorySnapshot, partition: number): SentSpan[] {
  const committed = committedIn(history, partition);
  const spans = spansOf(history, partition).map(({ revision, offset }, at, all) => ({
    revision,
    from: offset,
    to: all[at + 1]?.offset ?? committed,
  }));
  return spansBetween(spans, beginningOf(history, partition, committed), committed);
}

export function requireRevision({ revisions }: HistorySnapshot, revision: number): void {
  if (revision <= revisions.length) return;
  const message = `There is no revision ${revision}. The newest is ${revisions.length}.`;
  throw new SidestreamError('usage', 'revision_missing', message);
}

/** Whether some partition has been replaced by another since a later revision came into force. */
export const wasReplacedAfter = ({ cursors }: HistorySnapshot, revision: number): boolean =>
  cursors.some(({ firstRevision = 0 }) => firstRevision > revision);

export function lostMeanwhile(): SidestreamError {
  const message =
    'The source has lost readings that were still to be corrected. To go on with the rest, ask again with "acceptLoss": true.';
  return new SidestreamError('conflict', 'range_lost', message);
}
