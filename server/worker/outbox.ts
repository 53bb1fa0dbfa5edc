import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { MAX_SHOWN_BYTES } from '../../shared/protocol.ts';
import type { Batch } from '../model/batch.ts';
import { addCount, type PartitionState, type StateParts } from '../model/checkpoint.ts';
import { noOutbox, type Outbox, type OutboxEntry, packJson, unpackJson } from '../model/outbox.ts';
import { isReceiver, type Plan } from '../model/plan.ts';
import type { Records } from '../model/sink.ts';

/** Of older events the notifier learns only how many there were, and which alarms they have left open. */
const MAX_SAVED = 200;
const MAX_IN_SUMMARY = 1000;

function eventAt({ data, start, end }: Batch, row: number): EpisodeEvent {
  const event: EpisodeEvent = JSON.parse(data.bytes.toString('utf8', start[row], end[row]));
  const { key, group } = event;
  if (key.length <= MAX_SHOWN_BYTES && (group ?? '').length <= MAX_SHOWN_BYTES) return event;
  return { ...event, key: key.slice(0, MAX_SHOWN_BYTES), group: group?.slice(0, MAX_SHOWN_BYTES) ?? null, url: null };
}

/** Keeps each partition's newest events with its checkpoint, if any output has a receiver. */
export class Outboxes implements PartitionState {
  /** By the index of each output: its name, if it has a receiver. */
  private readonly names: (string | undefined)[];
  private readonly partitions = new Map<number, Outbox & { unsaved: boolean; reported: number }>();
  readonly isNeeded: boolean;

  constructor({ outputs }: Pick<Plan, 'outputs'>) {
    this.names = Object.entries(outputs).map(([name, { to }]) => (to.some(isReceiver) ? name : undefined));
    this.isNeeded = this.names.some(Boolean);
  }

  restore(partition: number, [part]: StateParts): void {
    const outbox = part ? unpackJson<Outbox>(part[1]) : noOutbox();
    // The last owner may have crashed between a commit and its summary, so the first summary lists them all.
    this.partitions.set(partition, { ...outbox, unsaved: false, reported: outbox.total - outbox.entries.length });
  }

  /** Takes a batch of events, with what the outputs made of it. */
  add(events: Batch, records: Records): void {
    if (!this.isNeeded) return;
    const outbox = this.partitions.get(events.partition)!;
    const first = Math.max(0, events.length - MAX_IN_SUMMARY);
    const added: OutboxEntry[] = [];
    for (let row = first; row < events.length; row++) added.push({ event: eventAt(events, row), outputs: [] });
    for (let record = 0; record < records.length; record++) {
      const name = this.names[records.output[record]!];
      if (name === undefined) continue;
      addCount(outbox.taken, name, 1);
      added[records.row[record]! - first]?.outputs.push(name);
    }
    outbox.entries = [...outbox.entries, ...added].slice(-MAX_IN_SUMMARY);
    outbox.total += events.length;
    outbox.unsaved = true;
  }

  changes(partition: number): StateParts {
    const outbox = this.partitions.get(partition)!;
    if (!outbox.unsaved) return [];
    outbox.unsaved = false;
    const { total, taken, entries } = outbox;
    return [[0, packJson({ total, taken, entries: entries.slice(-MAX_SAVED) })]];
  }

  /** For a summary: each outbox with the entries that are new since the last call. */
  news(partitions: number[]): Record<number, Outbox> | undefined {
    if (!this.isNeeded) return undefined;
    const newsOf = (partition: number): Outbox => {
      const outbox = this.partitions.get(partition)!;
      const { total, taken, entries, reported } = outbox;
      outbox.reported = total;
      return { total, taken: { ...taken }, entries: total === reported ? [] : entries.slice(reported - total) };
    };
    return Object.fromEntries(partitions.map((partition) => [partition, newsOf(partition)]));
  }
}
