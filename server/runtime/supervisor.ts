import type { Problem } from '../../shared/status.ts';
import { Backoff, pause } from '../base/backoff.ts';
import { type Failure, failureOf, SidestreamError } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { type Remote, startThread, type Thread } from '../base/thread.ts';
import type { Summary } from '../model/summary.ts';
import type { Notifier } from '../notify/notifier.ts';
import { ALIVE_INTERVAL_MS, type WorkerHost, type WorkerSetup } from '../worker/worker.ts';
import type { WorkerApi } from './worker-thread.ts';

const STUCK_MS = 3 * ALIVE_INTERVAL_MS;
/** After this a worker that was asked to stop is ended by force; what it had not committed is read again. */
const STOP_TIMEOUT_MS = 6000;
/** How often a worker that crashes is started again, with no progress between. */
const MAX_RESTARTS = 6;

/** A client at its quota is served in bursts, which may be as far apart as the brokers' window of eleven seconds. */
const THROTTLE_SHOWN_MS = 12_000;

const STUCK: Problem = {
  code: 'stuck',
  message: 'A worker has made no progress for some seconds. Check the brokers, the sinks and any process function.',
};

const KILLED: Problem = {
  code: 'worker_crashed',
  message: 'A worker was killed with a transaction open. Readers never see what it had not committed.',
};

interface SupervisorHost {
  log: Log;
  /** Asked for at every start, so that a new thread has the newest rule. */
  setup(): WorkerSetup;
  /** Whether no later process has been started under this instance's name. */
  ownsName(): Promise<boolean>;
  summary(summary: Summary): void;
  throttled(api: string): void;
  warn(problem: Problem): void;
  testGuess: WorkerHost['testGuess'];
  notifier: Pick<Notifier, 'lead' | 'handOver'>;
}

/** Keeps one worker thread running, and knows how it is doing. */
export class Supervisor {
  /** Whether the worker has committed since it was started. */
  hasStarted = false;
  /** Resolves when stopped, and rejects when the worker cannot go on. */
  readonly ended: Promise<void>;
  private readonly stopping = new AbortController();
  private readonly backoff = new Backoff();
  private thread: Thread<WorkerApi> | undefined;
  private retrying: Problem | undefined;
  private heardAt = 0;
  /** By kind of request: when its last throttle ends. */
  private readonly throttleEnds = new Map<string, number>();
  /** The last term in which the worker had the notifier's partition. */
  private term = '';
  /** How long the next crash keeps the worker down, if it was asked for. */
  private outageMs = 0;

  constructor(private readonly host: SupervisorHost) {
    this.ended = this.supervise();
  }

  get problem(): Problem | undefined {
    const silentMs = performance.now() - Math.max(this.heardAt, ...this.throttleEnds.values());
    return this.retrying ?? (this.thread && silentMs > STUCK_MS ? STUCK : undefined);
  }

  /** The kinds of request that a quota has held up lately. */
  get throttledApis(): string[] {
    return [...this.throttleEnds].flatMap(([api, end]) => (performance.now() < end + THROTTLE_SHOWN_MS ? api : []));
  }

  /** Makes a call whose outcome does not matter: a thread that has ended is replaced, with a fresh `setup`. */
  notify(call: (worker: Remote<WorkerApi>) => Promise<void>): void {
    void this.ask(call);
  }

  /** Undefined if the thread has ended. */
  async ask<Answer>(call: (worker: Remote<WorkerApi>) => Promise<Answer>): Promise<Answer | undefined> {
    return this.thread && call(this.thread.call).catch(() => undefined);
  }

  /** Kills the worker with a transaction open. False if it had nothing to write, or was not running. */
  async crash(outageMs: number): Promise<boolean> {
    if (!this.thread) return false;
    this.outageMs = outageMs;
    const hasDied = (await this.ask((worker) => worker.crash())) === undefined;
    if (hasDied) this.report(KILLED);
    else this.outageMs = 0;
    return hasDied;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.notify((worker) => worker.stop());
    const timer = setTimeout(() => this.thread?.worker.terminate(), STOP_TIMEOUT_MS);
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
      if (this.outageMs > 0) {
        await pause(this.outageMs, signal);
        this.outageMs = 0;
        continue;
      }
      const [code, cause] = ['worker_crashed', failure.message];
      if (this.backoff.failures >= MAX_RESTARTS)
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
    await Promise.all([this.host.notifier.handOver(this.term, false), worker.terminate()]);
    return failure;
  }

  private workerHost(): WorkerHost {
    const { host } = this;
    const alive = () => {
      this.heardAt = performance.now();
    };
    return {
      alive,
      testGuess: host.testGuess,
      warn: (problem) => host.warn(problem),
      throttled: ({ api, ms }) => {
        this.throttleEnds.set(api, Math.max(performance.now() + ms, this.throttleEnds.get(api) ?? 0));
        host.throttled(api);
      },
      retrying: (failure) => this.report(failure),
      lead: (term, saved) => {
        this.term = term;
        host.notifier.lead({ term, saved, save: (parts) => this.ask((worker) => worker.saveForNotifier(term, parts)) });
      },
      handOver: (term, isStopping) => host.notifier.handOver(term, isStopping),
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
