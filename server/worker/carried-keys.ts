import { carriedPart, MAX_CARRIED_PARTS } from '../model/carried.ts';
import type { PartitionState, StateParts } from '../model/checkpoint.ts';
import type { KeyState } from '../model/key-state.ts';
import { PART_BYTES } from './saved-keys.ts';

/**
 * What the keys brought with them into the present file, for windows, which cannot read the files before it. Only a
 * source with one partition is rotated.
 */
export class CarriedKeys implements PartitionState {
  count = 0;
  private readonly unsaved = new Map<number, Uint8Array>();

  clear(): void {
    while (this.count > 0) this.unsaved.set(--this.count, new Uint8Array());
  }

  /** These keys are as `state` has them, for the rows from `position` on. */
  add(position: number, state: KeyState, ids: number[]): void {
    for (let from = 0; from < ids.length && this.count < MAX_CARRIED_PARTS; ) {
      const { bytes, count } = state.encode(ids, from, PART_BYTES);
      this.unsaved.set(this.count++, carriedPart({ position, keys: bytes }));
      from += count;
    }
  }

  restore(_partition: number, parts: StateParts): void {
    this.count = parts.length;
  }

  changes(): StateParts {
    const changes = [...this.unsaved];
    this.unsaved.clear();
    return changes;
  }
}
