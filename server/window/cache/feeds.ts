import { LRUCache } from 'lru-cache';
import type { Source } from '../../model/source.ts';
import type { Input } from '../../model/watch/inputs.ts';
import type { Built } from './chunk.ts';
import type { Derived } from './derived.ts';
import type { MarkedStretch } from './fill.ts';

/** How many recently used inputs are built, in addition to those of the rule in force and of the query. */
const RECENT_INPUTS = 8;

/** A source whose reader fills the fields that `derived` needs. */
export interface Feed {
  source: Source;
  derived: Derived;
  /** Fills holes in another thread. */
  fillInThread?(holes: MarkedStretch[], signal: AbortSignal, onChunk: (built: Built) => void): Promise<number[]>;
}

interface SharedFeed {
  names: string;
  feed: Promise<Feed>;
  /** A reference count. `InputFeeds.newest` holds one. */
  users: number;
}

/** Decides which inputs a chunk is built with, and keeps a source open that reads them. */
export class InputFeeds {
  inForce: Input[] = [];
  private readonly recent = new LRUCache<string, Input>({ max: RECENT_INPUTS });
  private newest: SharedFeed | undefined;

  constructor(
    /** The feed without inputs. */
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
