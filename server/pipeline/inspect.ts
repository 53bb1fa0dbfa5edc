import { resolve } from 'node:path';
import { formatCountOf } from '../../shared/format.ts';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf, keepsRecords } from '../../shared/pipeline-parts.ts';
import type { ReadSettings } from '../../shared/read.ts';
import { type Failure, failureOf, SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import { describeRead } from '../formats/detect.ts';
import { Cluster } from '../kafka/cluster.ts';
import { testCreate, testGroup, testRead, testTransactions, testWrite } from '../kafka/rights.ts';
import { sinkTopicsOf } from '../sinks/kafka.ts';
import { detectSource } from '../sources/detect.ts';
import { openSource } from '../sources/open.ts';
import { commitPointOf } from '../state/store.ts';
import { groupOf, ownTopicsOf } from '../state/topics.ts';
import { openCommitPoint } from './commit-point.ts';
import { DetectingReader } from './detecting-reader.ts';
import { planOrAsk } from './job.ts';
import { loadProcessFunction } from './process-module.ts';

/** After any other failure, such as a login that is refused, every further test would only say the same. */
const CODES_TO_GO_ON_AFTER = ['not_authorized', 'topic_missing'];

const TESTS = { Read: testRead, Write: testWrite };

/** Tries what a pipeline needs from outside, without changing anything. */
class Inspection {
  readonly failures: Failure[] = [];
  private readonly cluster: Cluster;

  constructor(
    private readonly config: PipelineConfig,
    private readonly report: (inOrder: string) => void = () => {},
  ) {
    this.cluster = new Cluster(connectionOf(config));
  }

  async ofCluster(): Promise<void> {
    const { config, cluster } = this;
    const { source } = config;
    if ('kafka' in source && (await this.rightsOn(source.kafka, ['Read']))) {
      await this.attempt(async () =>
        describeTopic(source.kafka, 'Read', (await cluster.topic(source.kafka)).leaders.length),
      );
    }
    if (commitPointOf(config) === 'kafka') {
      const group = groupOf(config);
      for (const name of sinkTopicsOf(config)) await this.ofWrittenTopic(name, ['Write']);
      for (const { name } of Object.values(ownTopicsOf(config))) await this.ofWrittenTopic(name, ['Read', 'Write']);
      await this.attempt(() => testGroup(cluster, group).then(() => `group ${group}: Read`));
      await this.attempt(() =>
        testTransactions(cluster, `${group}.`).then(() => `transactional ids ${group}.*: Write`),
      );
    }
    cluster.close();
  }

  /** Resolves to whether the test passed. */
  async attempt(test: () => Promise<unknown>): Promise<boolean> {
    if (this.failures.some(({ code }) => !CODES_TO_GO_ON_AFTER.includes(code))) return false;
    try {
      const finding = await test();
      if (typeof finding === 'string') this.report(finding);
      return true;
    } catch (error) {
      this.failures.push(failureOf(error));
      return false;
    }
  }

  private async rightsOn(topic: string, needs: (keyof typeof TESTS)[]): Promise<boolean> {
    const before = this.failures.length;
    for (const operation of needs) await this.attempt(() => TESTS[operation](this.cluster, topic));
    return this.failures.length === before;
  }

  private async ofWrittenTopic(topic: string, needs: (keyof typeof TESTS)[]): Promise<void> {
    // Without a right on it, a user is not even told whether a topic exists.
    if (!(await this.rightsOn(topic, needs))) return;
    await this.attempt(async () => describeTopic(topic, needs.join(', '), await testCreate(this.cluster, topic)));
  }
}

const describeTopic = (name: string, rights: string, partitions: number | undefined) =>
  partitions === undefined
    ? `topic ${name} (will be created): ${rights}, Create`
    : `topic ${name} (${formatCountOf(partitions, 'partition')}): ${rights}`;

/** Decides as a start would, and tries the source where it would go on. */
async function inspectState(config: PipelineConfig, read: ReadSettings, state: string, warn: Log['warn']) {
  const folder = resolve(state, config.name);
  const { signal } = new AbortController();
  // A topic's positions are known without reading it.
  const { source } = await openSource(
    config,
    read,
    'kafka' in config.source ? new DetectingReader(async () => undefined) : undefined,
  );
  try {
    const extents = await source.extents();
    const opening = { folder, partitions: extents.length, isReadOnly: true, log: { warn }, signal };
    const commitPoint = await openCommitPoint(config, opening);
    const context = { config, options: { state, folder }, commitPoint, source, extents };
    const { progress, positions, warnings } = await planOrAsk(context, undefined, signal)
      .then((plan) => commitPoint.openOutputs(plan.positions).then(() => plan))
      .finally(commitPoint.close);
    for (const warning of warnings) warn(warning);
    for (const { partition, position } of Object.values(progress.checkpoints)) {
      const reset = positions.get(partition) ?? position;
      if (reset !== position)
        warn(`The group's offsets were reset: partition ${partition} will go on at ${reset} instead of ${position}.`);
    }
    const cursor = progress.checkpoints[0];
    if (cursor && 'file' in config.source && keepsRecords(config)) {
      for await (const _first of source.read(new Map([[0, cursor]]), { signal, delivery: { resume: false } })) break;
    }
    return Object.keys(progress.checkpoints).length > 0 ? 'it goes on from its saved state' : 'it starts afresh';
  } finally {
    await source.close();
  }
}

/** Reports each thing that is in order, and resolves to those that are not. */
export async function inspect(
  config: PipelineConfig,
  report: (inOrder: string) => void,
  { state, warn }: { state: string; warn: Log['warn'] },
): Promise<Failure[]> {
  const inspection = new Inspection(config, report);
  const { process } = config;
  if (process) await inspection.attempt(() => loadProcessFunction(process).then(() => 'the process function loads'));
  await inspection.ofCluster();
  if (inspection.failures.length > 0) return inspection.failures;
  let read = 'kafka' in config.source ? config.read : undefined;
  await inspection.attempt(async () => {
    const detection = await detectSource(config, ({ code, message }) => {
      throw new SidestreamError('usage', code, message);
    });
    read = detection?.read ?? read;
    if (detection?.doubt) return detection.doubt.message;
    return detection ? `reading ${describeRead(detection.read)}` : 'the source holds no readings yet';
  });
  if (commitPointOf(config) !== 'none')
    await inspection.attempt(async () => read && inspectState(config, read, state, warn));
  return inspection.failures;
}

/** A pipeline stops at the first right that it lacks. This names them all, so that one grant is enough. */
export async function withAllMissingRights(config: PipelineConfig, refusal: SidestreamError): Promise<SidestreamError> {
  const inspection = new Inspection(config);
  await inspection.ofCluster();
  const missing = inspection.failures.filter(({ code }) => code === refusal.code).map(({ message }) => message);
  return missing.length > 0 ? new SidestreamError(refusal.kind, refusal.code, missing.join('\n')) : refusal;
}
