import type { EpisodeEvent } from '../../shared/episode-event.ts';
import { RUN_PEER } from '../support/judge.ts';
import type { Rig } from '../support/rig.ts';
import { eventsIn } from '../support/routing.ts';
import type { Input } from './inputs.ts';

export const THRESHOLD = 30;

export type Outputs = Record<'high' | 'low' | 'rejected' | 'events', string>;

export interface Expectation {
  /** `own` is `ownThresholds`; with `any`, either side will do. The others are the scenarios `fields` and `watches`. */
  rule?: 'own' | 'any' | 'groups' | 'previous' | 'plant';
  isShaped?: boolean;
  /** Throws unless the events are right. Without it, none are written. */
  events?(events: EpisodeEvent[]): void;
}

/** A threshold for each of `Load`'s sensors, as `Audit` expects them. */
export const ownThresholds = (keys: number) =>
  Object.fromEntries(Array.from({ length: keys }, (_, sensor) => [`sensor_${sensor}`, 25 + (sensor % 10)]));

/** `suffix` tells the outputs of several pipelines apart. */
export async function createOutputs(rig: Rig, { partitions }: Input, suffix = ''): Promise<Outputs> {
  const topic = (word: string) => rig.topic(word + suffix, partitions);
  return {
    high: await topic('high'),
    low: await topic('low'),
    rejected: await topic('rejected'),
    events: await topic('events'),
  };
}

/** Throws unless Kafka's Java client finds each reading once, on its side and in its key's order. */
export async function audit(rig: Rig, input: Input, outputs: Outputs, expected: Expectation = {}): Promise<void> {
  const { high, low, rejected } = outputs;
  const format = expected.isShaped ? 'shaped' : input.format;
  const args = ['Audit', rig.brokers, input.count, high, low, expected.rule ?? THRESHOLD, format, rejected];
  const { code, stdout, stderr } = await rig.spawn(RUN_PEER, args).ended;
  if (code !== 0) throw new Error(`The audit failed: ${stdout}${stderr}`);
  console.error(`  Audited: ${stdout.trim()}`);
  expected.events?.(await eventsIn(rig, outputs.events));
}
