// The notifier's state as parts of a checkpoint. Rows are spread over several, so that a commit holds only a few.

import { randomUUID } from 'node:crypto';
import type { EpisodeEvent } from '../../shared/episode-event.ts';
import type { StateParts } from '../model/checkpoint.ts';
import { type EventCounts, packJson, unpackJson } from '../model/outbox.ts';
import { type IsMuted, Pending, type Row } from './pending.ts';
import { DEFAULT_FACTS, type Receiver } from './receiver.ts';

const HEAD = 0;
const ROW_PARTS = Array.from({ length: 16 }, (_, index) => index + 1);
/** So many consecutive rows share a part, since alarms that open together tend to change together. */
const RUN_LENGTH = 256;

interface Head {
  /** The `SavedState` that wrote it. */
  author?: string;
  cursors?: Record<number, EventCounts>;
  /** By receiver. */
  unlisted?: Record<string, number>;
  /** By receiver: what waited in a state of format 1. */
  format1?: Record<string, { events: EpisodeEvent[]; unlisted: number }>;
}

const partOf = ({ order }: Row) => ROW_PARTS[Math.floor(order / RUN_LENGTH) % ROW_PARTS.length]!;

export class SavedState {
  /** By partition: the events that the receivers' rows account for. */
  readonly cursors: Record<number, EventCounts> = {};
  /** By receiver. */
  readonly pending = new Map<string, Pending>();
  private readonly author = randomUUID();
  private readonly unsaved = new Set<number>();

  /** The keys of `receivers` hold no secret, and stay the same from one start to the next. */
  constructor(receivers: Map<string, { receiver: Receiver }>, isMuted: IsMuted, parts: StateParts) {
    const head = headOf(parts);
    Object.assign(this.cursors, head.cursors);
    const rows = parts.filter(([part]) => part !== HEAD).map(([, bytes]) => unpackJson<Record<string, Row[]>>(bytes));
    for (const [key, { receiver }] of receivers) {
      const pending = new Pending(!receiver.digest, isMuted, (row) => this.unsaved.add(row ? partOf(row) : HEAD));
      const old = head.format1?.[key];
      pending.restore(
        rows.flatMap((part) => part[key] ?? []),
        head.unlisted?.[key] ?? old?.unlisted ?? 0,
      );
      for (const event of old?.events ?? []) {
        const whole = {
          ...DEFAULT_FACTS,
          value: event.event === 'opened' ? event.extreme : null,
          ...(event as object),
        };
        pending[event.event === 'opened' ? 'open' : 'close'](whole as EpisodeEvent, { isTaken: true });
      }
      this.pending.set(key, pending);
    }
  }

  get hasChanges(): boolean {
    return this.unsaved.size > 0;
  }

  /** Whether this state saved these parts. It is then at least as new as they are, and using it repeats no message. */
  wrote(parts: StateParts): boolean {
    return headOf(parts).author === this.author;
  }

  moveCursor(partition: number, { total, taken }: EventCounts): void {
    this.cursors[partition] = { total, taken };
    this.unsaved.add(HEAD);
  }

  /** For a new assignment, whose predecessor may have failed to commit. */
  markAllUnsaved(): void {
    for (const part of ROW_PARTS) this.unsaved.add(part);
  }

  takeChanges(): StateParts {
    const { author, cursors, pending, unsaved } = this;
    const rows = new Map(
      ROW_PARTS.filter((part) => unsaved.has(part)).map((part) => [part, {} as Record<string, Row[]>]),
    );
    unsaved.clear();
    for (const [key, each] of pending) {
      for (const row of each.rows.values()) {
        const part = rows.get(partOf(row));
        if (!part) continue;
        part[key] ??= [];
        part[key].push(row);
      }
    }
    const unlisted = Object.fromEntries(Array.from(pending, ([key, each]) => [key, each.unlisted]));
    const packed = (part: object) => (Object.keys(part).length > 0 ? packJson(part) : new Uint8Array());
    return [[HEAD, { author, cursors, unlisted } satisfies Head] as const, ...rows].map(([number, part]) => [
      number,
      packed(part),
    ]);
  }
}

function headOf(parts: StateParts): Head {
  const bytes = parts.find(([part]) => part === HEAD)?.[1];
  return bytes ? unpackJson(bytes) : {};
}
