import type { WindowProgress } from '../../shared/window.ts';
import { untilAborted } from '../base/backoff.ts';
import { SidestreamError } from '../base/errors.ts';
import { startThread, type Thread } from '../base/thread.ts';
import type { Plan } from '../model/plan.ts';
import type { CacheOptions } from './cache/disk.ts';
import { windowFailed } from './filler.ts';
import type { History } from './history.ts';
import { IDLE_THREAD_MS, MAX_DOWNLOADS, MAX_QUERIES } from './limits.ts';
import { isDownload, type Query, type Task } from './queries/query.ts';
import type { WindowApi, WindowSetup } from './thread-main.ts';

/** Answers a pipeline's window queries in a thread, which starts with the first and ends when it has been idle. */
export class WindowThread {
  private thread: (Thread<WindowApi> & { knownRevisions: number }) | undefined;
  private readonly running = new Map<number, { query: Query | Task; progress: WindowProgress }>();
  private lastId = 0;
  private idleMs = IDLE_THREAD_MS;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly history: () => History,
    private readonly cache: CacheOptions,
  ) {}

  progressOf(ticket: string): WindowProgress | undefined {
    return [...this.running.values()].find(({ query }) => 'ticket' in query.body && query.body.ticket === ticket)
      ?.progress;
  }

  /** Yields the body of the reply, and asks for each further part only when the last has been taken. */
  async *ask(query: Query | Task, signal: AbortSignal): AsyncGenerator<string, void> {
    this.admit(query);
    const { plan, revisions, ...history } = this.history();
    revisions.requireAny();
    if (!this.thread || this.thread.call.$closed) this.thread = { ...this.start(plan), knownRevisions: 0 };
    const { call, knownRevisions } = this.thread;
    this.thread.knownRevisions = revisions.changes.length;
    const id = ++this.lastId;
    this.running.set(id, { query, progress: { readings: 0, share: null } });
    clearTimeout(this.idleTimer);
    try {
      const update = { ...history, newRevisions: revisions.packed.slice(knownRevisions) };
      for (let part = await untilAborted(call.begin(id, query, update), signal); part !== undefined; ) {
        yield part;
        part = isDownload(query.kind) ? await untilAborted(call.next(id), signal) : undefined;
      }
    } catch (error) {
      throw call.$closed ? windowFailed(error) : error;
    } finally {
      call.end(id).catch(() => {});
      this.running.delete(id);
      this.endWhenIdle();
    }
  }

  /** Queries and downloads that are under way are answered first. */
  close(): void {
    this.idleMs = 0;
    this.endWhenIdle();
  }

  private endWhenIdle(): void {
    if (this.running.size > 0) return;
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      void this.thread?.worker.terminate();
      this.thread = undefined;
    }, this.idleMs).unref();
  }

  private admit({ kind }: Query | Task): void {
    const refuse = (limit: string) =>
      new SidestreamError('busy', 'windows_busy', `This pipeline serves ${limit} at a time. Try again in a moment.`);
    if (this.running.size >= MAX_QUERIES) throw refuse(`${MAX_QUERIES} window queries`);
    const downloads = [...this.running.values()].filter(({ query }) => isDownload(query.kind));
    if (isDownload(kind) && downloads.length >= MAX_DOWNLOADS) throw refuse(`${MAX_DOWNLOADS} downloads`);
  }

  private start(plan: Plan): Thread<WindowApi> {
    const progress = (id: number, progress: WindowProgress) =>
      void Object.assign(this.running.get(id) ?? {}, { progress });
    const setup: WindowSetup = { plan, cache: this.cache };
    const thread = startThread<WindowApi>(new URL('../window/thread-main.js', import.meta.url), setup, { progress });
    thread.worker.unref();
    return thread;
  }
}
