import type { Coverage, WindowProgress, WindowSpec } from '../../shared/window.ts';
import { call, pipelineUrl, Refusal } from '../connection/http.ts';
import { REST_FACTOR } from '../hooks/use-polled.ts';
import { callWithProgress } from './call-with-progress.ts';

const RETRY_MS = 3000;
/** The next partial answer is asked for once this many times as much has been read. */
const PARTIAL_GROWTH = 3;

/** The answers that the page shows side by side. */
const FIGURES = ['chart', 'totals', 'distribution', 'preview'];
/** A first read waits this long for another's readings. Then it starts by itself, to show its progress. */
const FIRST_WAIT_MS = 500;
/** By window: the newest version that one of those has asked for, and the pin of its answer. */
const sharedPins = new WeakMap<WindowSpec, { version: string; pin: Promise<string | undefined> }>();

interface Question {
  /** What is asked besides the window, such as a draft or a page of keys. */
  details: object;
  /** A new version reads the window again; within one, every answer is about the same readings. */
  version: string;
}

export interface Answer<T> {
  /** Stays while the next is loading. */
  data?: T;
  /** The window and the details that `data` answers. */
  window?: WindowSpec;
  details?: object;
  error?: string;
  /** With an error: the details that were refused, and the mistakes in them by setting. */
  refused?: { details: object; mistakes: Record<string, string> };
  /** Set while a request is slow. */
  progress?: WindowProgress;
  /** The window is being read, or was read too lately to be read again for new readings. */
  isResting?: boolean;
}

/** Asks about one window. One request is in flight at a time, and of the questions that wait the latest wins. */
export class WindowQuery<T extends { covered: Coverage }> {
  private waiting: Question | undefined;
  private busy = false;
  private pinned: { version: string; pin: string } | undefined;
  private retry: ReturnType<typeof setTimeout> | undefined;
  private rest: ReturnType<typeof setTimeout> | undefined;
  /** What the last partial answer was asked for, and how much had been read by then. */
  private lastPartial: { details: object; readings: number } | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly pipeline: string,
    private readonly path: string,
    private readonly window: WindowSpec,
    private readonly report: (change: Answer<T>) => void,
    private readonly takesPartial = false,
  ) {}

  ask(question: Question): void {
    clearTimeout(this.retry);
    this.waiting = question;
    if (!this.busy) void this.drain();
  }

  /** Also makes the server stop reading. */
  close(): void {
    clearTimeout(this.retry);
    clearTimeout(this.rest);
    this.closing.abort();
    // The next query may be to a restarted server, where the pin means other readings.
    if (FIGURES.includes(this.path)) sharedPins.delete(this.window);
  }

  private async drain(): Promise<void> {
    this.busy = true;
    while (this.waiting && !this.closing.signal.aborted) {
      const question = this.waiting;
      this.waiting = undefined;
      const answer = await this.send(question);
      if (!this.closing.signal.aborted)
        this.report({ error: undefined, refused: undefined, progress: undefined, ...answer });
    }
    this.busy = false;
  }

  private async send(question: Question): Promise<Answer<T>> {
    const { details, version } = question;
    const { signal } = this.closing;
    const pin = this.pinned?.version === version ? this.pinned.pin : undefined;
    const startedAt = performance.now();
    if (!pin) {
      clearTimeout(this.rest);
      this.report({ isResting: true });
    }
    const onProgress = async (progress: WindowProgress, ended: AbortSignal) => {
      this.report({ progress });
      // A whole answer that is on show is better than a newer part.
      if (this.takesPartial && !this.pinned)
        await this.showPartial((this.waiting ?? question).details, progress, ended);
    };
    try {
      const read = (pin?: string) =>
        callWithProgress<T>(this.pipeline, this.path, {
          body: { ...this.window, pin, ...details },
          signal,
          onProgress,
        });
      const isShared = !pin && FIGURES.includes(this.path) && !('pin' in details);
      const data = await (isShared ? this.readShared(version, read) : read(pin));
      this.pinned = { version, pin: data.covered.pin };
      return { data, details, window: this.window };
    } catch (error) {
      const isPermanent = error instanceof Refusal && error.status === 400;
      if (!this.waiting && !signal.aborted && !isPermanent) this.retryLater(question);
      const mistakes = isPermanent && error.reply.mistakes;
      return { error: (error as Error).message, ...(mistakes && { refused: { details, mistakes } }) };
    } finally {
      const restMs = REST_FACTOR * (performance.now() - startedAt);
      if (!pin && !signal.aborted) this.rest = setTimeout(() => this.report({ isResting: false }), restMs);
    }
  }

  /** The first to ask for a version settles its readings, or a count over a chart would differ from the preview's. */
  private async readShared(version: string, read: (pin?: string) => Promise<T>): Promise<T> {
    const shared = sharedPins.get(this.window);
    if (shared?.version === version) {
      const limits = this.pinned ? [] : [new Promise<undefined>((resolve) => setTimeout(resolve, FIRST_WAIT_MS))];
      return read(await Promise.race([shared.pin, ...limits]));
    }
    const answer = read();
    sharedPins.set(this.window, { version, pin: answer.then(({ covered }) => covered.pin).catch(() => undefined) });
    return answer;
  }

  private async showPartial(details: object, { readings }: WindowProgress, signal: AbortSignal): Promise<void> {
    const { window, lastPartial } = this;
    if (lastPartial?.details === details && readings <= lastPartial.readings * PARTIAL_GROWTH) return;
    this.lastPartial = { details, readings };
    const body = { ...window, ...details, partial: true };
    // The whole answer reports any failure. It is also about to come if this one is not partial.
    const data = await call<T>(pipelineUrl(this.pipeline, this.path), { body, signal }).catch(() => undefined);
    if (data?.covered.partial && data.covered.readings > 0 && !signal.aborted)
      this.report({ data, details, window, error: undefined });
  }

  private retryLater(question: Question): void {
    this.retry = setTimeout(() => (document.hidden ? this.retryLater(question) : this.ask(question)), RETRY_MS);
  }
}
