import { EventEmitter, once } from 'node:events';
import { isWebhookSink, keepsRecords, sinksOf } from '../../../shared/pipeline-parts.ts';
import type { Revision } from '../../../shared/rule.ts';
import { describeOutputs } from '../../config/describe.ts';
import { type Backoff, persist } from '../../core/backoff.ts';
import { type Failure, failureOf, SidestreamError } from '../../core/errors.ts';
import { firstCheckpoint, Ledger } from '../../core/ledger.ts';
import { Meter } from '../../core/meter.ts';
import type { Sink } from '../../core/sink.ts';
import type { Source } from '../../core/source.ts';
import type { Summary } from '../../core/summary.ts';
import type { Detection } from '../../formats/detect.ts';
import { openLocalSinks } from '../../sinks/local.ts';
import { openSource } from '../../sources/open.ts';
import { LocalStore } from '../../state/local-store.ts';
import { type Claim, commitPointOf, type Store } from '../../state/store.ts';
import { DetectingReader } from '../detecting-reader.ts';
import { opensOnRecentPast, recentPast } from '../recent-past.ts';
import { LiveEpisodes } from './live-episodes.ts';
import { type Outputs, openOutputs } from './outputs.ts';
import { restoreEpisodes } from './saved-episodes.ts';
import { WorkerLoop } from './worker-loop.ts';
import { ALIVE_INTERVAL_MS, type FromWorker, type ToWorker, type WorkerPlan } from './worker-messages.ts';

/** A claim may have to wait for the session of a dead worker to time out. */
const USUAL_CLAIM_MS = 7000;

/** Wires the stages together for one claim after another. */
export class Worker {
  private readonly stopping = new AbortController();
  private readonly inbox = new EventEmitter();
  private revision: Revision;
  private loop: WorkerLoop | undefined;
  /** A choice to resume is for the source as it was found at the start, and for no later change. */
  private hasRead = false;
  private claimingSince = performance.now();

  constructor(
    private readonly plan: WorkerPlan,
    private readonly post: (message: FromWorker) => void,
  ) {
    this.revision = plan.revision;
    setInterval(() => this.isBlocked || post({ type: 'alive' }), ALIVE_INTERVAL_MS);
  }

  private get isBlocked(): boolean {
    return this.loop
      ? this.loop.blockedMs > ALIVE_INTERVAL_MS
      : performance.now() - this.claimingSince > USUAL_CLAIM_MS;
  }

  receive(message: ToWorker): void {
    if (message.type === 'stop') this.stopping.abort();
    if (message.type === 'revision') {
      this.revision = message.revision;
      this.loop?.adopt(this.revision);
    }
    this.inbox.emit(message.type, message);
  }

  async run(): Promise<void> {
    const { config, detection } = this.plan;
    const { signal } = this.stopping;
    const detecting =
      'kafka' in config.source && !detection?.settled ? new DetectingReader(() => this.detect()) : undefined;
    const { source, reader } = await openSource(config, detection?.read ?? config.read, detecting);
    this.inbox.on('steer', ({ action }) => source.steer?.(action));
    const [outputs, store] = await Promise.all([openOutputs(config, reader), this.openStore(source)]);
    try {
      await persist(
        async (backoff) => {
          this.claimingSince = performance.now();
          const claim = await store.claim(signal);
          await this.work(claim, source, outputs, backoff).finally(() => claim.close());
        },
        signal,
        (failure, earlier) => this.report(failure, earlier),
      );
    } catch (error) {
      if (error !== signal.reason && (error as Error).name !== 'AbortError') throw error;
    } finally {
      await store.leave().catch(() => {});
    }
  }

  private report(failure: Failure, earlierFailures: number): void {
    const { kind, code } = failure;
    // These follow from other failures.
    if (kind !== 'transient' || code === 'rebalancing' || code === 'disconnected') return;
    // Any other first failure is a leader that moved, and is over before anyone could read about it.
    if (earlierFailures > 0 || code === 'broker_unreachable') this.post({ type: 'retrying', failure });
  }

  private async openStore(source: Source): Promise<Store> {
    const { config, name, job, checkpointFile } = this.plan;
    if (commitPointOf(config) === 'kafka')
      return new (await import('../../state/kafka-store.ts')).KafkaStore(config, name, job);
    return new LocalStore(source, name, job.run, checkpointFile);
  }

  private async work(claim: Claim, source: Source, outputs: Outputs, backoff: Backoff): Promise<void> {
    const { config } = this.plan;
    const { signal } = this.stopping;
    const ledger = await this.openLedger(claim, source);
    // Another instance may have gone ahead with a revision that has yet to reach this one.
    while ([...ledger.checkpoints.values()].some(({ revision }) => revision > this.revision.revision)) {
      await once(this.inbox, 'revision', { signal });
    }

    const described = describeOutputs(config);
    const episodes = new LiveEpisodes(
      config.name,
      described.some(({ takes }) => takes.includes('episodes')),
    );
    restoreEpisodes(episodes, claim.saved, claim.partitions);
    const meter = new Meter(config.rule.bands.length, described);
    const since = Date.now();
    let isWorking = false;
    const publish = (summary: Summary) => {
      if (!isWorking) this.post({ type: 'working' });
      isWorking = true;
      this.hasRead ||= Object.values(summary.checkpoints).some(
        ({ partition, mark }) => mark !== claim.saved.checkpoints[partition]?.mark,
      );
      this.post({ type: 'summary', summary });
    };

    const isFirstDemoClaim = opensOnRecentPast(config) && !claim.saved.checkpoints[0];
    const past = isFirstDemoClaim ? recentPast(source, ledger.checkpoints.get(0)!, signal) : undefined;

    const delivery = keepsRecords(config) ? { resume: this.plan.resume && !this.hasRead } : undefined;

    const sinks: Sink[] = [];
    try {
      await this.openSinks(claim, sinks);
      this.loop = new WorkerLoop(
        { claim, source, delivery, episodes, outputs, sinks, meter, ledger, past, publish },
        this.revision,
      );
      // At once, as the loop may spend another time-out on its last commit.
      const { ended } = this.loop;
      ended.addEventListener('abort', () => this.report(failureOf(ended.reason), 0));
      await this.loop.run(signal);
    } finally {
      this.loop = undefined;
      // A claim that is lost at once each time is no recovery.
      if (Date.now() - since > ALIVE_INTERVAL_MS) backoff.failures = 0;
      await Promise.all(sinks.map((sink) => sink.close()));
    }
  }

  private async openLedger({ partitions, total, saved }: Claim, source: Source): Promise<Ledger> {
    const { config, job, name } = this.plan;
    const extents = await source.extents();
    if (extents.length !== total)
      throw new SidestreamError('transient', 'topic_changed', 'The source has new partitions.');
    const checkpoints = partitions.map((partition) => {
      const { first, mark } = extents[partition]!;
      const start = job.start[partition] ?? { position: first, mark };
      return saved.checkpoints[partition] ?? firstCheckpoint(partition, start, config.rule.bands.length);
    });
    return new Ledger(name, checkpoints, extents);
  }

  /** Fills `sinks` as it goes, so that the caller can close those that were opened before a failure. */
  private async openSinks({ saved, kafka, total }: Claim, sinks: Sink[]): Promise<void> {
    const { config } = this.plan;
    sinks.push(...(await openLocalSinks(config, saved.sinks)));
    if (kafka) {
      const { KafkaSink } = await import('../../sinks/kafka.ts');
      sinks.push(await KafkaSink.open(config, total, kafka.cluster, kafka.producer));
    }
    if (sinksOf(config).some(isWebhookSink)) {
      const { openWebhooks } = await import('../../sinks/webhook.ts');
      sinks.push(openWebhooks(config, saved.sinks ?? {}, (webhooks) => this.post({ type: 'webhooks', webhooks })));
    }
  }

  private async detect(): Promise<Detection | undefined> {
    this.post({ type: 'detect' });
    const [{ detection, failure }] = await once(this.inbox, 'detection', { signal: this.stopping.signal });
    if (failure) throw SidestreamError.from(failure);
    return detection;
  }
}
