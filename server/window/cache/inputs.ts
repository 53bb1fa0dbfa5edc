// What watches test, as further sections of a chunk.
import { LRUCache } from 'lru-cache';
import type { Source } from '../../model/source.ts';
import type { Input } from '../../model/watch-inputs.ts';
import type { Layout, Unpacked } from './chunk.ts';
import type { Derived } from './derived.ts';
import { ValueCounts } from './value-counts.ts';

/** Beside those of the rule in force, and those that a query asks for. */
const RECENT_INPUTS = 8;
/** Stands for NaN in a dictionary. No input has it. */
const MISSING = Number.POSITIVE_INFINITY;

export const hasInputs = (layout: Layout, inputs: Input[]): boolean =>
  inputs.every(({ name }) => `input ${name}` in layout);

/** Indexes into a dictionary, or the numbers themselves where over half of them differ. */
export function inputSections({ name }: Input, column: Float64Array): Record<string, Unpacked> {
  const { length } = column;
  const distinct = new ValueCounts();
  const indexes = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const value = column[row]!;
    indexes[row] =
      row > 0 && value === column[row - 1] ? indexes[row - 1]! : distinct.add(Number.isNaN(value) ? MISSING : value, 1);
  }
  const isPlain = distinct.size * 2 > length;
  const values = distinct.byId().map((value) => (value === MISSING ? Number.NaN : value));
  return {
    [`input ${name}`]: isPlain ? column : [indexes, Math.max(0, values.length - 1)],
    [`inputValues ${name}`]: isPlain ? new Float64Array() : values,
  };
}

/** A source whose reader fills the fields that `derived` needs. */
export interface Feed {
  source: Source;
  derived: Derived;
}

interface SharedFeed {
  names: string;
  feed: Promise<Feed>;
  /** Being the newest counts as one. */
  users: number;
}

/** Decides which inputs a chunk is built with, and keeps a source open that reads them. */
export class InputFeeds {
  inForce: Input[] = [];
  private readonly recent = new LRUCache<string, Input>({ max: RECENT_INPUTS });
  private newest: SharedFeed | undefined;

  constructor(
    /** For no inputs. */
    readonly plain: Feed,
    private readonly open: (inputs: Input[]) => Promise<Feed> = async () => plain,
  ) {}

  noteUse(inputs: Input[]): void {
    for (const input of inputs)
      if (!this.inForce.some(({ name }) => name === input.name)) this.recent.set(input.name, input);
  }

  async use<Result>(asked: Input[], work: (feed: Feed) => Promise<Result>): Promise<Result> {
    const byName = new Map([...this.inForce, ...this.recent.values(), ...asked].map((input) => [input.name, input]));
    if (byName.size === 0) return work(this.plain);
    const names = JSON.stringify([...byName.keys()].sort());
    if (this.newest?.names !== names) {
      this.closeNewest();
      this.newest = { names, feed: this.open([...byName.values()]), users: 1 };
    }
    const shared = this.newest;
    shared.users++;
    try {
      return await work(await shared.feed);
    } catch (error) {
      // It may have failed to open.
      await shared.feed.catch(() => this.newest === shared && this.closeNewest());
      throw error;
    } finally {
      release(shared);
    }
  }

  close(): Promise<void> {
    this.closeNewest();
    return this.plain.source.close();
  }

  private closeNewest(): void {
    if (this.newest) release(this.newest);
    this.newest = undefined;
  }
}

function release(shared: SharedFeed): void {
  if (--shared.users === 0) shared.feed.then(({ source }) => source.close()).catch(() => {});
}
