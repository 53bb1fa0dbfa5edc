import { connectionOf, type PipelineConfig } from '../../shared/pipeline.ts';
import { describeRead } from '../formats/detect.ts';
import { Cluster } from '../kafka/cluster.ts';
import { type Operation, testGroup, testTopic, testTransactions } from '../kafka/rights.ts';
import { sinkTopicsOf } from '../sinks/kafka.ts';
import { detectSource } from '../sources/detect.ts';
import { commitPointOf } from '../state/store.ts';
import { groupOf, ownTopicsOf } from '../state/topics.ts';
import { loadProcessFunction } from './process-module.ts';

/** Resolves to what was found to be in order, or fails with what is not. */
export type Inspection = () => Promise<string>;

/** All that a pipeline needs from outside, tried without changing anything. */
export function* inspectionsOf(config: PipelineConfig): Generator<Inspection> {
  const { source, process } = config;
  const cluster = new Cluster(connectionOf(config));
  const topic = (name: string, needs: Operation[], isOurs: boolean) => async () => {
    const partitions = await testTopic(cluster, name, needs, isOurs);
    return partitions
      ? `topic ${name} (${partitions} partitions): ${needs.join(' and ')}`
      : `topic ${name} can be created`;
  };
  try {
    if (process) yield () => loadProcessFunction(process).then(() => 'the process function loads');
    if ('kafka' in source) yield topic(source.kafka, ['Read'], false);
    yield async () => {
      const detection = await detectSource(config);
      return detection ? `reading ${describeRead(detection.read)}` : 'the source holds no readings yet';
    };
    if (commitPointOf(config) !== 'kafka') return;

    const group = groupOf(config);
    for (const name of sinkTopicsOf(config)) yield topic(name, ['Write'], true);
    for (const { name } of Object.values(ownTopicsOf(config))) yield topic(name, ['Read', 'Write'], true);
    yield () => testGroup(cluster, group).then(() => `group ${group}: Read`);
    yield () => testTransactions(cluster, `${group}.`).then(() => `transactional ids ${group}.*: Write`);
  } finally {
    cluster.close();
  }
}
