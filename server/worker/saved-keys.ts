import { grown } from '../base/typed-arrays.ts';
import type { PartitionState, StateParts } from '../model/checkpoint.ts';
import type { KeyState } from '../model/key-state.ts';

export const PART_BYTES = 256 << 10;
const NO_PART = 0;

interface Part {
  number: number;
  bytes: number;
  ids: number[];
  /** How many of them have their newest entry here. */
  current: number;
}

/**
 * A commit saves the keys that have changed as a new part. With them go the current keys of parts that are half
 * outdated, or small and no larger than the change, which are then removed. So parts stay few, and no commit saves all.
 */
export class Parts {
  private readonly parts = new Map<number, Part>();
  /** By key id: 1 more than the number of the part with its newest entry. */
  private partOf = new Int32Array(0);

  constructor(
    readonly state: KeyState,
    saved: StateParts,
  ) {
    for (const [number, bytes] of saved) {
      const part = this.add(number, bytes, []);
      state.decode(bytes, (id, isNewer) => {
        part.ids.push(id);
        if (isNewer) this.move(id, part);
      });
    }
  }

  takeChanges(): StateParts {
    const { state, parts } = this;
    const { isRenewed } = state;
    const ids = state.takeChanged();
    if (ids.length === 0 && !isRenewed) return [];
    if (isRenewed) this.partOf.fill(NO_PART);
    for (const id of ids) this.move(id, undefined);

    const changes = new Map<number, Uint8Array>();
    for (const part of [...parts.values()].sort((one, other) => one.current - other.current)) {
      const isSmall = part.bytes < PART_BYTES / 2 && part.current <= ids.length;
      if (!isRenewed && !isSmall && part.current * 2 > part.ids.length) continue;
      for (const id of isRenewed ? [] : part.ids) {
        if (this.partOf[id] !== part.number + 1) continue;
        this.partOf[id] = NO_PART;
        ids.push(id);
      }
      parts.delete(part.number);
      changes.set(part.number, new Uint8Array());
    }

    for (let from = 0, number = 0; from < ids.length; number++) {
      if (parts.has(number)) continue;
      const { bytes, count } = state.encode(ids, from, PART_BYTES);
      const part = this.add(number, bytes, ids.slice(from, from + count));
      for (const id of part.ids) this.move(id, part);
      changes.set(number, bytes);
      from += count;
    }
    return [...changes];
  }

  private add(number: number, { length }: Uint8Array, ids: number[]): Part {
    return this.parts.set(number, { number, bytes: length, ids, current: 0 }).get(number)!;
  }

  private move(id: number, to: Part | undefined): void {
    if (id >= this.partOf.length) this.partOf = grown(this.partOf, this.state.keys.size * 2);
    if (this.partOf[id] !== NO_PART) this.parts.get(this.partOf[id]! - 1)!.current--;
    this.partOf[id] = to ? to.number + 1 : NO_PART;
    if (to) to.current++;
  }
}

/** What a worker's partitions remember of their keys. */
export class SavedKeys implements PartitionState {
  private readonly partitions = new Map<number, Parts>();

  constructor(private readonly newState: () => KeyState) {}

  of(partition: number): KeyState {
    if (!this.partitions.has(partition)) this.restore(partition, []);
    return this.partitions.get(partition)!.state;
  }

  restore(partition: number, parts: StateParts): void {
    this.partitions.set(partition, new Parts(this.newState(), parts));
  }

  changes(partition: number): StateParts {
    return this.partitions.get(partition)?.takeChanges() ?? [];
  }
}
