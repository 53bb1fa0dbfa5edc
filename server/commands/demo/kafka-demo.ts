import { setTimeout as sleep } from 'node:timers/promises';
import type { DemoAction } from '../../../shared/api.ts';
import { type Crash, type DemoInfo, isOver } from '../../../shared/demo.ts';
import { formatCount } from '../../../shared/format.ts';
import { messageOf, SidestreamError } from '../../base/errors.ts';
import { offsetsOf } from '../../kafka/admin.ts';
import { withCluster } from '../../kafka/cluster.ts';
import { connectionOf, sinkTopicsOf } from '../../model/plan.ts';
import type { Source } from '../../model/source.ts';
import type { Crashable, Demo } from '../../runtime/demo.ts';
import { audit } from './audit.ts';

/** More would soon fill the broker's disk. */
const MAX_RATE = 10_000;
/** Long enough to be seen on the charts. */
const OUTAGE_MS = 4000;
/** The audit begins this long before the crash, so that it covers the transaction that was open. */
const AUDIT_LEAD_MS = 10_000;
const RECOVERY_TIMEOUT_MS = 120_000;
const CHECK_MS = 50;
const KEPT_CRASHES = 10;

const notRunning = (message: string) => new SidestreamError('transient', 'not_running', message);

/** The controls of a demo that goes through Kafka: they steer the topic's feed, and crash the pipeline's worker. */
export class KafkaDemo implements Demo {
  info: Required<DemoInfo>;
  private feed: Source | undefined;
  private isKilling = false;

  constructor(
    private readonly topic: string,
    private readonly firstRate: number,
    private readonly stopped: AbortSignal,
  ) {
    this.info = { rate: firstRate, maxRate: MAX_RATE, crashes: [] };
  }

  /** A feed that has begun again after an outage is given the chosen speed. */
  useFeed(feed: Source): void {
    this.feed = feed;
    if (this.info.rate !== this.firstRate) feed.steer!({ rate: this.info.rate });
  }

  steer(action: DemoAction): void {
    if (!this.feed) throw notRunning('The demo is still sending its past. Try again in a moment.');
    if ('rate' in action) {
      if (action.rate > MAX_RATE) {
        const message = `Through Kafka, the speed can be set to at most ${formatCount(MAX_RATE)} readings a second.`;
        throw new SidestreamError('usage', 'invalid_request', message);
      }
      this.info = { ...this.info, rate: action.rate };
    }
    this.feed.steer!(action);
  }

  async crash(pipeline: Crashable): Promise<Crash> {
    if (this.isKilling || !this.info.crashes.every(isOver))
      throw notRunning('The last crash is still under way. Wait for its result.');
    if (!this.feed || pipeline.status().state !== 'running')
      throw notRunning('The pipeline is not up to date. Try again in a moment.');
    const since = Date.now() - AUDIT_LEAD_MS;
    this.isKilling = true;
    const hasDied = await pipeline.crashWorker(OUTAGE_MS);
    this.isKilling = false;
    if (!hasDied)
      throw notRunning('No worker of this process wrote anything, so none had a transaction to leave open.');

    const crash = { killedAt: Date.now() };
    this.info = { ...this.info, crashes: [...this.info.crashes, crash].slice(-KEPT_CRASHES) };
    this.follow(pipeline, since).catch((error) => this.note({ failure: messageOf(error) }));
    return crash;
  }

  private async follow(pipeline: Crashable, since: number): Promise<void> {
    const signal = AbortSignal.any([this.stopped, AbortSignal.timeout(OUTAGE_MS + RECOVERY_TIMEOUT_MS)]);
    const waitUntil = async (isTrue: () => boolean) => {
      do await sleep(CHECK_MS, undefined, { signal });
      while (!isTrue());
    };
    try {
      await waitUntil(() => pipeline.status().problem === null);
      this.note({ resumedAt: Date.now() });
      await withCluster(connectionOf(pipeline.plan), async (cluster) => {
        const until = await offsetsOf(cluster, await cluster.topic(this.topic), 'stable');
        await waitUntil(() =>
          [...until].every(([partition, end]) => (pipeline.status().positions[partition] ?? 0) >= end),
        );
        this.note({ caughtUpAt: Date.now() });
        const comparison = { source: this.topic, outputs: sinkTopicsOf(pipeline.plan), since, until };
        this.note({ audit: await audit(cluster, comparison, signal) });
      });
    } catch (error) {
      if (this.stopped.aborted) throw notRunning('The demo was stopped.');
      throw signal.aborted ? notRunning('The pipeline took too long to recover.') : error;
    }
  }

  private note(changes: Partial<Crash>): void {
    const { crashes } = this.info;
    this.info = { ...this.info, crashes: [...crashes.slice(0, -1), { ...crashes.at(-1)!, ...changes }] };
  }
}
