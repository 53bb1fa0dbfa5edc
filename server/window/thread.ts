import { on } from 'node:events';
import { MessageChannel, type MessagePort, type Worker } from 'node:worker_threads';
import type { WindowProgress } from '../../shared/window.ts';
import { messageOf, SidestreamError } from '../core/errors.ts';
import { startThread } from '../core/start-thread.ts';
import type { Pipeline } from '../pipeline/handle.ts';
import { IDLE_THREAD_MS, MAX_DOWNLOADS, MAX_QUERIES } from './limits.ts';
import { isDownload, type Query, type Reply } from './query.ts';
import type { Order } from './thread-main.ts';

interface Running {
  query: Query;
  progress: WindowProgress;
}

/** Answers a pipeline's window queries in a thread, which starts with the first and ends when it has been idle. */
export class WindowThread {
  private thread: { worker: Worker; knownRevisions: number } | undefined;
  private crash: unknown;
  private readonly running = new Set<Running>();
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly pipeline: Pipeline) {}

  progressOf(ticket: string): WindowProgress | undefined {
    return [...this.running].find(({ query }) => query.body.ticket === ticket)?.progress;
  }

  /** Yields the body of the reply, and asks for each further part only when the last has been taken. */
  async *ask(query: Query, signal: AbortSignal): AsyncGenerator<string, void> {
    this.admit(query);
    const port = this.send(query);
    const running: Running = { query, progress: { readings: 0, share: null } };
    this.running.add(running);
    clearTimeout(this.idleTimer);
    try {
      for await (const [message] of on(port, 'message', { signal, close: ['close'] })) {
        const reply: Reply = message;
        if ('failure' in reply) throw SidestreamError.from(reply.failure);
        if ('progress' in reply) {
          running.progress = reply.progress;
        } else {
          yield reply.part;
          if (reply.isLast) return;
          port.postMessage('more');
        }
      }
      const cause = this.crash ? ` (${messageOf(this.crash)})` : '';
      throw new SidestreamError('transient', 'window_failed', `Reading the window stopped${cause}. Try again.`);
    } finally {
      port.close();
      this.running.delete(running);
      if (this.running.size === 0) this.idleTimer = setTimeout(() => this.release(), IDLE_THREAD_MS).unref();
    }
  }

  private admit({ kind }: Query): void {
    const refuse = (limit: string) =>
      new SidestreamError('busy', 'windows_busy', `This pipeline serves ${limit} at a time. Try again in a moment.`);
    if (this.running.size >= MAX_QUERIES) throw refuse(`${MAX_QUERIES} window queries`);
    const downloads = [...this.running].filter(({ query }) => isDownload(query.kind));
    if (isDownload(kind) && downloads.length >= MAX_DOWNLOADS) throw refuse(`${MAX_DOWNLOADS} downloads`);
  }

  private send(query: Query): MessagePort {
    const { config, read, cursors, revisions, cutovers } = this.pipeline.history();
    revisions.requireAny();
    this.thread ??= { worker: this.start(config), knownRevisions: 0 };
    const { worker, knownRevisions } = this.thread;
    const newRevisions = revisions.packed.slice(knownRevisions);
    this.thread.knownRevisions = revisions.changes.length;

    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ query, port: port2, read, cursors, newRevisions, cutovers } satisfies Order, [port2]);
    return port1;
  }

  private start(config: Pipeline['config']): Worker {
    const worker = startThread(new URL('../window/thread-main.js', import.meta.url), config);
    this.crash = undefined;
    const forget = (error?: unknown) => {
      if (this.thread?.worker !== worker) return;
      this.thread = undefined;
      if (error instanceof Error) this.crash = error;
    };
    worker.on('error', forget).on('exit', forget).unref();
    return worker;
  }

  private release(): void {
    void this.thread?.worker.terminate();
    this.thread = undefined;
  }
}
