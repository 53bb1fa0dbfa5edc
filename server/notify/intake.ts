import { searchFor } from '../../shared/alarm-link.ts';
import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { Episode } from '../../shared/status.ts';
import type { Checkpoint } from '../model/checkpoint.ts';
import { Conditions } from '../model/conditions.ts';
import { Formulas } from '../model/formulas.ts';
import { noOutbox, type Outbox } from '../model/outbox.ts';
import type { Plan } from '../model/plan.ts';
import { type Backlog, isOld } from './backlog.ts';
import type { Pending } from './pending.ts';
import type { OutputReceiver } from './receivers.ts';
import type { SavedState } from './saved-state.ts';

/** One commit of one partition. `alarms` has all that were open then, where it was read from the commit point. */
export interface Commit {
  checkpoint: Checkpoint;
  outbox: Outbox;
  alarms?: Episode[];
}

const firstListed = ({ outbox }: Commit) => outbox.total - outbox.entries.length;

const countOf = ({ taken }: Pick<Outbox, 'taken'>, output: string) =>
  Object.hasOwn(taken, output) ? taken[output]! : 0;

/** An open alarm as the event that would open it now. */
export function openingOf(
  alarm: Episode,
  { name, pageUrl }: Plan,
  at: Pick<EpisodeEvent, 'offset' | 'revision'>,
): EpisodeEvent {
  const { id, open: _open, ...facts } = alarm;
  const event = { id, event: 'opened' as const, pipeline: name, ...facts, start: alarm.start || null, ...at };
  return { ...event, url: pageUrl ? `${pageUrl}?${searchFor(name, event)}` : null };
}

/** Hands committed events to the receivers' rows, and makes up for those that were missed from the open alarms. */
export class Intake {
  private readonly conditions: Conditions;
  /** Partitions of which events were missed, until their alarms make up for that. */
  private readonly incomplete = new Set<number>();

  constructor(
    private readonly plan: Plan,
    private readonly receivers: Map<string, OutputReceiver>,
    private readonly state: SavedState,
    private readonly backlog: Backlog,
  ) {
    this.conditions = new Conditions(new Formulas(plan), plan.rule.bands);
  }

  /** Whether the commits, in this order, leave out events. */
  hasGap(commits: Commit[]): boolean {
    const totals = new Map<number, number>();
    const follows = (commit: Commit) => {
      const { partition } = commit.checkpoint;
      const total = totals.get(partition) ?? this.state.cursors[partition]?.total ?? 0;
      totals.set(partition, Math.max(total, commit.outbox.total));
      return firstListed(commit) <= total;
    };
    return !commits.every(follows);
  }

  /**
   * Takes what the commit point holds, with the summaries up to there, which list more events. Returns the later summaries
   * untaken, since one may have a gap, and no cursor may be saved beyond a gap before it is made up for.
   */
  takeSaved(saved: Commit[], summaries: Commit[]): Commit[] {
    const sequences = new Map(saved.map(({ checkpoint }) => [checkpoint.partition, checkpoint.sequence]));
    const isLater = ({ checkpoint }: Commit) => checkpoint.sequence > (sequences.get(checkpoint.partition) ?? 0);
    const commits = [...summaries.filter((commit) => !isLater(commit)), ...saved];
    // A saved outbox may fill a gap between two summaries.
    if (this.hasGap(commits)) commits.sort((one, other) => firstListed(one) - firstListed(other));
    for (const commit of commits) this.take(commit);
    return summaries.filter(isLater);
  }

  /** A commit may come twice. */
  take({ checkpoint, outbox, alarms }: Commit): void {
    const { partition } = checkpoint;
    const cursor = this.state.cursors[partition] ?? noOutbox();
    if (outbox.total > cursor.total) {
      const entries = outbox.entries.slice(cursor.total - outbox.total);
      if (entries.length < outbox.total - cursor.total) this.incomplete.add(partition);
      for (const [{ output, receiver }, pending] of this.each()) {
        const listed = entries.filter(({ outputs }) => outputs.includes(output)).length;
        pending.countUnlisted(Math.max(0, countOf(outbox, output) - countOf(cursor, output) - listed));
        for (const { event, outputs } of entries) {
          const isClose = event.event === 'closed';
          const isTaken =
            outputs.includes(output) || (isClose && !!receiver.takesAllCloses && pending.rows.has(event.id));
          const arrival = { isTaken, isHeld: isTaken && this.backlog.holds(event), isOld: isOld(event) };
          pending[isClose ? 'close' : 'open'](event, arrival);
        }
      }
      this.state.moveCursor(partition, outbox);
    }
    if (alarms && outbox.total >= cursor.total) this.reconcile(checkpoint, alarms);
    this.backlog.see(checkpoint);
  }

  private *each(): Generator<[OutputReceiver, Pending]> {
    for (const [key, receiver] of this.receivers) yield [receiver, this.state.pending.get(key)!];
  }

  private reconcile({ partition, position: offset, revision }: Checkpoint, alarms: Episode[]): void {
    const hasMissed = this.incomplete.delete(partition);
    const open = new Map(alarms.map((alarm) => [alarm.id, alarm]));
    const openingBy = ({ id }: { id: string }) => openingOf(open.get(id)!, this.plan, { offset, revision });
    for (const [{ output, receiver }, pending] of this.each()) {
      const rows = [...pending.rows.values()].filter(({ event, isOver }) => event.partition === partition && !isOver);
      // Why they closed is not known.
      const closes = rows.flatMap(({ event }): EpisodeEvent | [] =>
        open.has(event.id) ? [] : { ...event, event: 'closed', value: null, durationMs: 0, offset, revision },
      );
      const takenCloses = new Set(this.takenBy(output, closes));
      for (const event of closes) {
        const isTaken = takenCloses.has(event) || !!receiver.takesAllCloses;
        pending.close(event, { isTaken, isHeld: this.backlog.isWaiting, isOld: this.backlog.isWaiting });
      }

      const missing = this.takenBy(output, alarms.filter(({ id }) => !pending.rows.has(id)).map(openingBy));
      // If no event was missed, these opened before the receiver was added. Only one that gets repeats needs them.
      const opening = hasMissed || receiver.repeat ? 'waiting' : 'told';
      for (const event of missing)
        pending.open(event, { isTaken: true, isHeld: opening === 'waiting' && this.backlog.holds(event) }, opening);
      if (hasMissed) pending.countUnlisted(-takenCloses.size - missing.length);

      for (const row of rows.filter((each) => open.has(each.event.id) && pending.isUnmuted(each))) {
        pending.remove(row);
        pending.open(openingBy(row.event), { isTaken: true, isHeld: this.backlog.isWaiting });
      }
      for (const row of rows)
        if (row.isHeld && row.opening === 'waiting' && !row.isOver)
          pending.update(row, { event: openingBy(row.event) });
    }
  }

  private takenBy(output: string, events: EpisodeEvent[]): EpisodeEvent[] {
    const index = Object.keys(this.plan.outputs).indexOf(output);
    const passes = this.conditions.has(index) ? this.conditions.testEvents(index, events) : undefined;
    return events.filter((_, row) => passes?.[row] !== 0);
  }
}
