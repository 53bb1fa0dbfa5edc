import { randomUUID } from 'node:crypto';
import type { PartitionState, StateParts } from '../model/checkpoint.ts';
import { NOTIFIER_PARTITION, packJson } from '../model/outbox.ts';
import type { SinkState } from '../model/sink.ts';

/** Carries the notifier's state between the commit point and the main thread, for one assignment. */
export class NotifierState implements PartitionState {
  /** Names the assignment, so that nothing is saved that was meant for an earlier one. */
  readonly term = randomUUID();
  /** Undefined unless the assignment has the notifier's partition. */
  saved: StateParts | undefined;
  private readonly unsaved = new Map<number, Uint8Array>();
  private waiting: (() => void)[] = [];
  private committing: (() => void)[] = [];

  constructor(
    private readonly isNeeded: boolean,
    private readonly sinks: SinkState = {},
  ) {}

  restore(partition: number, parts: StateParts): void {
    if (!this.isNeeded || partition !== NOTIFIER_PARTITION) return;
    this.saved = parts;
    if (parts.length > 0) return;
    // Format 1 kept unsent events in the sinks' state, which the first commit replaces.
    const format1 = Object.fromEntries(Object.entries(this.sinks).filter(([key]) => key.startsWith('webhook:')));
    this.saved = [[0, packJson({ format1 })]];
    void this.add(this.saved);
  }

  /** Resolves when the parts are committed, or at `close`. */
  add(parts: StateParts): Promise<void> {
    for (const [number, bytes] of parts) this.unsaved.set(number, bytes);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  changes(partition: number): StateParts {
    if (partition !== NOTIFIER_PARTITION) return [];
    const parts = [...this.unsaved];
    this.unsaved.clear();
    [this.committing, this.waiting] = [this.waiting, []];
    return parts;
  }

  committed(): void {
    for (const resolve of this.committing.splice(0)) resolve();
  }

  close(): void {
    for (const resolve of [...this.committing, ...this.waiting]) resolve();
  }
}
