import type { Coverage, WindowProgress, WindowSpec } from '../../shared/window.ts';
import { call, pipelineUrl, Refusal } from '../connection/http.ts';

const PROGRESS_INTERVAL_MS = 400;
const RETRY_MS = 3000;

interface Question {
  /** What is asked besides the window, such as a draft or a page of keys. */
  details: object;
  /** A new version reads the window again; within one, every answer is about the same readings. */
  version: string;
}

export interface Answer<T> {
  /** Stays while the next is loading. */
  data?: T;
  /** The details that `data` answers. */
  details?: object;
  error?: string;
  progress?: WindowProgress;
}

/** Asks about one window. One request is in flight at a time, and of the questions that wait the latest wins. */
export class WindowQuery<T extends { covered: Coverage }> {
  private waiting: Question | undefined;
  private busy = false;
  private pinned: { version: string; pin: string } | undefined;
  private retry: ReturnType<typeof setTimeout> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly pipeline: string,
    private readonly path: string,
    private readonly window: WindowSpec,
    private readonly report: (change: Answer<T>) => void,
  ) {}

  ask(question: Question): void {
    clearTimeout(this.retry);
    this.waiting = question;
    if (!this.busy) void this.drain();
  }

  /** Also makes the server stop reading. */
  close(): void {
    clearTimeout(this.retry);
    this.closing.abort();
  }

  private async drain(): Promise<void> {
    this.busy = true;
    while (this.waiting && !this.closing.signal.aborted) {
      const question = this.waiting;
      this.waiting = undefined;
      const answer = await this.send(question);
      if (!this.closing.signal.aborted) this.report({ error: undefined, progress: undefined, ...answer });
    }
    this.busy = false;
  }

  private async send(question: Question): Promise<Answer<T>> {
    const { details, version } = question;
    const { signal } = this.closing;
    const ticket = Math.random().toString(36).slice(2);
    const pin = this.pinned?.version === version ? this.pinned.pin : undefined;
    let settled = false;
    const poll = setInterval(async () => {
      const url = pipelineUrl(this.pipeline, `progress/${ticket}`);
      const progress = await call<WindowProgress>(url, { signal }).catch(() => undefined);
      if (progress && !settled) this.report({ progress });
    }, PROGRESS_INTERVAL_MS);
    try {
      const body = { ...this.window, pin, ...details, ticket };
      const data = await call<T>(pipelineUrl(this.pipeline, this.path), { body, signal });
      this.pinned = { version, pin: data.covered.pin };
      return { data, details };
    } catch (error) {
      const isPermanent = error instanceof Refusal && error.status === 400;
      if (!this.waiting && !signal.aborted && !isPermanent) this.retryLater(question);
      return { error: (error as Error).message };
    } finally {
      settled = true;
      clearInterval(poll);
    }
  }

  private retryLater(question: Question): void {
    this.retry = setTimeout(() => (document.hidden ? this.retryLater(question) : this.ask(question)), RETRY_MS);
  }
}
