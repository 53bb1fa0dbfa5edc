import type { Worker as Thread } from 'node:worker_threads';
import type { DemoAction } from '../../shared/api.ts';
import type { Revision } from '../../shared/rule.ts';
import type { Problem, WebhookStatus } from '../../shared/status.ts';
import { Backoff } from '../core/backoff.ts';
import { type Failure, failureOf, SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { startThread } from '../core/start-thread.ts';
import type { Summary } from '../core/summary.ts';
import type { Detection } from '../formats/detect.ts';
import { ALIVE_INTERVAL_MS, type FromWorker, type ToWorker, type WorkerPlan } from './worker/worker-messages.ts';

const STUCK_MS = 3 * ALIVE_INTERVAL_MS;
/** After this a worker that was asked to stop is ended by force; what it had not committed is read again. */
const STOP_PATIENCE_MS = 6000;
/** A worker that crashes this often with no progress between will not get better. */
const MAX_CRASHES = 6;

const STUCK: Problem = {
  code: 'stuck',
  message: 'A worker has made no progress for some seconds. Check the brokers, the sinks and any process function.',
};

export interface SupervisorHost {
  log: Log;
  /** Asked for at every start, so that a new thread has the newest rule. */
  plan(): WorkerPlan;
  detect(): Promise<Detection | undefined>;
  /** Whether no later process has been started under this instance's name. */
  ownsName(): Promise<boolean>;
  summary(summary: Summary): void;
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
  private thread: Thread | undefined;
  private retrying: Problem | undefined;
  private heardAt = 0;

  constructor(private readonly host: SupervisorHost) {
    this.ended = this.supervise();
  }

  get problem(): Problem | undefined {
    return this.retrying ?? (this.thread && performance.now() - this.heardAt > STUCK_MS ? STUCK : undefined);
  }

  adopt(revision: Revision): void {
    this.send({ type: 'revision', revision });
  }

  steer(action: DemoAction): void {
    this.send({ type: 'steer', action });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.send({ type: 'stop' });
    const timer = setTimeout(() => this.thread?.terminate(), STOP_PATIENCE_MS);
    await this.ended.finally(() => clearTimeout(timer));
  }

  private async supervise(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const failure = await this.runThread();
      if (!failure || (signal.aborted && failure.code === 'internal')) return;
      // The name was lost to a twin that is about to yield, or to a late request of the worker's own.
      if (failure.code === 'name_taken' && (await this.host.ownsName())) continue;
      if (failure.code !== 'internal' || this.backoff.failures >= MAX_CRASHES) throw SidestreamError.from(failure);
      this.report({
        code: 'worker_crashed',
        message: `A worker crashed and is being started again: ${failure.message}`,
      });
      await this.backoff.wait(signal);
    }
  }

  private async runThread(): Promise<Failure | undefined> {
    const thread = startThread(new URL('../pipeline/worker-thread.js', import.meta.url), this.host.plan());
    this.thread = thread;
    this.heardAt = performance.now();
    const failure = await new Promise<Failure | undefined>((resolve) => {
      thread.on('message', (message: FromWorker) =>
        message.type === 'ended' ? resolve(message.failure) : this.receive(message),
      );
      thread.on('error', (error) => resolve(failureOf(error)));
      thread.on('exit', (code) => resolve(failureOf(`Its thread exited with code ${code}.`)));
    });
    this.thread = undefined;
    await thread.terminate();
    return failure;
  }

  private receive(message: FromWorker): void {
    const { host } = this;
    this.heardAt = performance.now();
    switch (message.type) {
      case 'summary':
        if (message.summary.points.length > 0) this.backoff.failures = 0;
        this.hasStarted = true;
        host.summary(message.summary);
        break;
      case 'working':
        if (this.retrying) host.log.info('Working again.');
        this.retrying = undefined;
        break;
      case 'retrying':
        this.report(message.failure);
        break;
      case 'webhooks':
        this.webhooks = message.webhooks;
        break;
      case 'detect':
        host.detect().then(
          (detection) => this.send({ type: 'detection', detection }),
          (error) => this.send({ type: 'detection', detection: undefined, failure: failureOf(error) }),
        );
    }
  }

  private report({ code, message }: Problem): void {
    if (message !== this.retrying?.message) this.host.log.warn(message);
    this.retrying = { code, message };
  }

  private send(message: ToWorker): void {
    this.thread?.postMessage(message);
  }
}
