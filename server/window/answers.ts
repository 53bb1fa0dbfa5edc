import { LRUCache } from 'lru-cache';

/** Such as the figures of some ten thousand keys. */
export const LARGE_BYTES = 1 << 20;
/** Each page that follows a source asks about one new window after another, and seldom returns to an earlier one. */
export const LARGE_PER_NAME = 3;

interface Answer {
  version: unknown;
  answer: unknown;
  bytes: number;
  /** Its name, if it is about a window. */
  name?: string;
}

/** An LRU cache of results about windows and chunks. */
export class Answers {
  private readonly answers: LRUCache<object, Answer>;
  /** For each subject and name, an object to look the answer up by. */
  private readonly cacheKeys = new WeakMap<object, Map<string, object>>();

  constructor(maxSize: number) {
    this.answers = new LRUCache({ maxSize, sizeCalculation: ({ bytes }) => bytes + 1024 });
  }

  /** There is one answer under each name, and it holds until its `version` changes. */
  get<T>(subject: object, name: string, version: unknown): T | undefined {
    const known = this.answers.get(this.cacheKeyOf(subject, name));
    return known && known.version === version ? (known.answer as T) : undefined;
  }

  set<T>(subject: object, name: string, version: unknown, answer: T, bytes: number): T {
    this.answers.set(this.cacheKeyOf(subject, name), { version, answer, bytes });
    return answer;
  }

  /** As `set`. Of the large answers under one name, only the most recently used are kept. */
  setForWindow<T>(window: object, name: string, version: unknown, answer: T, bytes: number): T {
    this.answers.set(this.cacheKeyOf(window, name), { version, answer, bytes, name });
    let large = 0;
    if (bytes >= LARGE_BYTES)
      this.drop((other) => other.name === name && other.bytes >= LARGE_BYTES && ++large > LARGE_PER_NAME);
    return answer;
  }

  /** An answer may refer to its window, and so keep that window's table of keys alive. */
  forgetWindows(): void {
    this.drop(({ name }) => name !== undefined);
  }

  /** Tests the most recently used first. */
  private drop(isDropped: (answer: Answer) => boolean): void {
    for (const [key, answer] of [...this.answers]) if (isDropped(answer)) this.answers.delete(key);
  }

  private cacheKeyOf(subject: object, name: string): object {
    const names = this.cacheKeys.get(subject) ?? new Map<string, object>();
    this.cacheKeys.set(subject, names);
    if (!names.has(name)) names.set(name, {});
    return names.get(name)!;
  }
}
