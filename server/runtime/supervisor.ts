import type { Problem, WebhookStatus } from '../../shared/status.ts';
import { Backoff } from '../base/backoff.ts';
import { type Failure, failureOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { type Remote, startThread, type Thread } from '../base/thread.ts';
import type { Summary } from '../model/summary.ts';
import { ALIVE_INTERVAL_MS, type WorkerHost, type WorkerSetup } from '../worker/worker.ts';
import type { WorkerApi } from './worker-thread.ts';

const STUCK_MS = 3 * ALIVE_INTERVAL_MS;
/** After this a worker that was asked to stop is ended by force; what it had not committed is read again. */
const STOP_PATIENCE_MS = 6000;
/** A worker that crashes this often with no progress between is given up. */
const MAX_CRASHES = 6;

const STUCK: Problem = {
  code: 'stuck',
  message: 'A worker has made no progress for some seconds. Check the brokers, the sinks and any process function.',
};

export interface SupervisorHost {
  log: Log;
  /** Asked for at every start, so that a new thread has the newest rule. */
  setup(): WorkerSetup;
  /** Whether no later process has been started under this instance's name. */
  ownsName(): Promise<boolean>;
  summary(summary: Summary): void;
  holdGuess: WorkerHost['holdGuess'];
}

/** Keeps one worker thread running, and knows how it is doing. */
export class Supervisor {
  /** Whether the worker has committed since it was started. */
  hasStarted = false;
  webhooks: WebhookStatus[] = [];
  /** Resolves when stopped, and rejects when the worker cannot go on. */
  readonly ended: Promise<void>;
  private readonly stopping = new AbortController();
  private readonly backoff = new Backoff();
  private thread: Thread<WorkerApi> | undefined;
  private retrying: Problem | undefined;
  private heardAt = 0;

  constructor(private readonly host: SupervisorHost) {
    this.ended = this.supervise();
  }

  get problem(): Problem | undefined {
    return this.retrying ?? (this.thread && performance.now() - this.heardAt > STUCK_MS ? STUCK : undefined);
  }

  /** Makes a call whose outcome does not matter: a thread that has ended is replaced, with a fresh `setup`. */
  notify(call: (worker: Remote<WorkerApi>) => Promise<void>): void {
    void this.ask(call);
  }

  /** Undefined if the thread has ended. */
  async ask<Answer>(call: (worker: Remote<WorkerApi>) => Promise<Answer>): Promise<Answer | undefined> {
    return this.thread && call(this.thread.call).catch(() => undefined);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.notify((worker) => worker.stop());
    const timer = setTimeout(() => this.thread?.worker.terminate(), STOP_PATIENCE_MS);
    await this.ended.finally(() => clearTimeout(timer));
  }

  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const failure = await this.runThread();
      if (!failure || (signal.aborted && failure.code === 'internal')) return;
      // An earlier process with the same name, or a late request of this worker, took the name for a moment.
      if (failure.code === 'name_taken' && (await this.host.ownsName())) continue;
      if (failure.code !== 'internal') throw SidestreamError.from(failure);
      const [code, cause] = ['worker_crashed', failure.message];
      if (this.backoff.failures >= MAX_CRASHES)
        throw new SidestreamError('fatal', code, `A worker keeps crashing. Check any process function: ${cause}`);
      this.report({ code, message: `A worker crashed and is being started again: ${cause}` });
      await this.backoff.wait(signal);
    }
  }

  private async runThread(): Promise<Failure | undefined> {
    const entry = new URL('../runtime/worker-thread.js', import.meta.url);
    const { worker, call } = startThread<WorkerApi>(entry, this.host.setup(), this.workerHost());
    this.thread = { worker, call };
    this.heardAt = performance.now();
    const failure = await call.run().then(() => undefined, failureOf);
    this.thread = undefined;
    await worker.terminate();
    return failure;
  }

  private workerHost(): WorkerHost {
    const { host } = this;
    const alive = () => {
      this.heardAt = performance.now();
    };
    return {
      alive,
      holdGuess: host.holdGuess,
      retrying: (failure) => this.report(failure),
      webhooks: (webhooks) => {
        this.webhooks = webhooks;
      },
      summary: (summary) => {
        alive();
        if (summary.points.length > 0) this.backoff.failures = 0;
        this.hasStarted = true;
        host.summary(summary);
      },
      working: () => {
        if (this.retrying) host.log.info('Working again.');
        this.retrying = undefined;
      },
    };
  }

  private report({ code, message }: Problem): void {
    if (message !== this.retrying?.message) this.host.log.warn(message);
    this.retrying = { code, message };
  }
}
