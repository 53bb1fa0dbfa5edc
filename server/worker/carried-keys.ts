import type { PartitionState, StateParts } from '../model/checkpoint.ts';
import type { KeyState } from '../model/key-state.ts';
import { PART_BYTES } from './saved-keys.ts';

/**
 * What the keys brought with them into the present file, for windows, which cannot read the files before it. Only a
 * source with one partition is rotated. Each change has all the parts.
 */
export class CarriedKeys implements PartitionState {
  private saved: number[] = [];
  private unsaved: StateParts | undefined;

  /** Without a state, nothing is carried. */
  keep(state?: KeyState): void {
    this.unsaved = [];
    const ids = state?.ids() ?? [];
    for (let from = 0; from < ids.length; ) {
      const { bytes, count } = state!.encode(ids, from, PART_BYTES);
      this.unsaved.push([this.unsaved.length, bytes]);
      from += count;
    }
  }

  restore(_partition: number, parts: StateParts): void {
    this.saved = parts.map(([number]) => number);
  }

  changes(): StateParts {
    const { saved, unsaved } = this;
    if (!unsaved) return [];
    [this.saved, this.unsaved] = [unsaved.map(([number]) => number), undefined];
    const removed = saved.filter((number) => number >= unsaved.length);
    return [...unsaved, ...removed.map((number): StateParts[number] => [number, new Uint8Array()])];
  }
}
