import { setTimeout as sleep } from 'node:timers/promises';
import type { Producer } from '../kafka/producer.ts';
import type { Sink } from '../model/sink.ts';

/** How long a worker may take to write anything. */
const WRITE_TIMEOUT_MS = 10_000;

/** Ends a worker's thread, on request, when the broker has a transaction's records and not yet its commit. */
export class CrashPoint {
  private isArmed = false;

  /** Resolves only if the thread lives on, because it had nothing to write. */
  async arm(): Promise<false> {
    this.isArmed = true;
    await sleep(WRITE_TIMEOUT_MS);
    this.isArmed = false;
    return false;
  }

  /** Must be the last sink, so that its step follows the others' writes in the producer's queue. */
  sinkFor(producer: Producer): Sink {
    let hasRecords = false;
    return {
      write(_batch, records) {
        hasRecords ||= records.length > 0;
      },
      flush: async () => {
        // In a thread, this ends only the thread.
        if (this.isArmed && hasRecords) await producer.next(async () => process.exit(1));
        hasRecords = false;
        return {};
      },
      async ready() {},
      async close() {},
    };
  }
}
