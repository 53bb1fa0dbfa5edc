import { LRUCache } from 'lru-cache';

interface Answer {
  version: unknown;
  answer: unknown;
  bytes: number;
}

/** What has been worked out about windows and chunks. Those that were not needed for longest make room. */
export class Answers {
  private readonly answers: LRUCache<object, Answer>;
  /** For each subject and name, an object to look the answer up by. */
  private readonly questions = new WeakMap<object, Map<string, object>>();

  constructor(maxSize: number) {
    this.answers = new LRUCache({ maxSize, sizeCalculation: ({ bytes }) => bytes + 1024 });
  }

  /** There is one answer under each name, and it holds until its `version` changes. */
  get<T>(subject: object, name: string, version: unknown): T | undefined {
    const known = this.answers.get(this.questionOf(subject, name));
    return known && known.version === version ? (known.answer as T) : undefined;
  }

  set<T>(subject: object, name: string, version: unknown, answer: T, bytes: number): T {
    this.answers.set(this.questionOf(subject, name), { version, answer, bytes });
    return answer;
  }

  private questionOf(subject: object, name: string): object {
    const names = this.questions.get(subject) ?? new Map<string, object>();
    this.questions.set(subject, names);
    if (!names.has(name)) names.set(name, {});
    return names.get(name)!;
  }
}
