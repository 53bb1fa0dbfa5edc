import { LRUCache } from 'lru-cache';

interface Answer {
  version: unknown;
  answer: unknown;
  bytes: number;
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

  private cacheKeyOf(subject: object, name: string): object {
    const names = this.cacheKeys.get(subject) ?? new Map<string, object>();
    this.cacheKeys.set(subject, names);
    if (!names.has(name)) names.set(name, {});
    return names.get(name)!;
  }
}
