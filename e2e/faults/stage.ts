import type { Child } from '../support/child.ts';
import { LIGHT_JAVA, RUN_PEER } from '../support/judge.ts';
import type { Rig } from '../support/rig.ts';
import { waitFor } from '../support/wait-for.ts';
import { Brokers } from './brokers.ts';
import { Fleet, PARTITIONS, TOPICS } from './fleet.ts';

const READINGS_A_SECOND = 500;
const LONGEST_LOAD_SECONDS = 3600;
/** Sensors, bytes and milliseconds. Replicating each reading by itself would take the brokers most of a core. */
const BATCHING = [300, 131_072, 100];

/** A pipeline at work on a cluster of its own. */
export interface Stage {
  rig: Rig;
  brokers: Brokers;
  fleet: Fleet;
  load: Child;
}

export async function setStage(rig: Rig, seed: number, kafkaVersion?: string): Promise<Stage> {
  const brokers = await Brokers.start(rig, kafkaVersion);
  await rig.judge.createTopic(TOPICS.source, PARTITIONS);
  const readings = ['plant', READINGS_A_SECOND * LONGEST_LOAD_SECONDS, 'lz4', seed, READINGS_A_SECOND, ...BATCHING];
  const load = rig.spawn(RUN_PEER, ['Load', rig.brokers, TOPICS.source, ...readings], { env: LIGHT_JAVA });
  await waitFor(
    () => rig.judge.endOffsets(TOPICS.source),
    (ends) => ends.every(Boolean),
  );
  const fleet = new Fleet(rig, brokers.proxied);
  await fleet.start();
  return { rig, brokers, fleet, load };
}
