import type { ReadSettings } from '../../shared/read-settings.ts';
import { type Codec, RUN_PEER } from '../support/judge.ts';
import type { Rig } from '../support/rig.ts';
import type { Bench } from './bench.ts';
import { sum } from './statistics.ts';

const SEED = 1;
/** The time of the first reading. Each further one is a millisecond later. */
export const FIRST_TIME = 1_700_000_000_000;
const BY_COLUMN = { key: 1, time: 2, value: 3 };
const BY_NAME = { key: 'id', time: 'timestamp', value: 'temperature' };

/** The formats of the peers' `Load`, and where each has its fields. The rest is left to detection. */
export const FIELDS = {
  csv: BY_COLUMN,
  quoted: BY_COLUMN,
  iso: BY_COLUMN,
  distinct: BY_COLUMN,
  spoiled: BY_COLUMN,
  json: BY_NAME,
  plant: { key: 'device', time: 'ts', value: 'temperature' },
  influx: { key: 'id', time: '_time', value: 'temperature' },
  avro: BY_NAME,
  protobuf: BY_NAME,
  nested: { key: 'reading.id', time: 'reading.timestamp', value: 'reading.temperature' },
} satisfies Record<string, ReadSettings>;

/** Enough for a run of several seconds. */
const USUAL = {
  format: 'csv' as keyof typeof FIELDS,
  count: 20_000_000,
  codec: 'lz4' as Codec,
  partitions: 4,
  keys: 1000,
  /** With 0, a batch holds one record. */
  batchBytes: 131_072,
};

/** How an input differs from the usual one. */
export type InputPlan = Partial<typeof USUAL>;
export type Input = typeof USUAL & { topic: string };

/** Writes the input's readings, at `rate` a second or else as fast as it can. */
export async function produce(rig: Rig, input: Input, rate = 0): Promise<void> {
  const { topic, format, count, codec, keys, batchBytes } = input;
  await rig.spawn(RUN_PEER, ['Load', rig.brokers, topic, format, count, codec, SEED, rate, keys, batchBytes]).output();
}

/** A topic of this run alone, for `produce` to fill while Sidestream reads it. */
export async function emptyInput(rig: Rig, plan: InputPlan): Promise<Input> {
  return { ...USUAL, ...plan, topic: await rig.topic('in', USUAL.partitions) };
}

/** A full topic. It is named after what it holds, so that other scenarios and later calls find it again. */
export function loadedInput(bench: Bench, plan: InputPlan = {}): Promise<Input> {
  const content = { ...USUAL, ...plan, count: bench.scaled(plan.count ?? USUAL.count) };
  const input = { ...content, topic: ['sidestream-bench', ...Object.values(content)].join('-') };
  return bench.withRig(async (rig) => {
    const { judge } = rig;
    const isFull = async () => sum(await judge.endOffsets(input.topic)) === input.count;
    if ((await judge.topics()).includes(input.topic)) {
      if (await isFull()) return input;
      await judge.deleteTopic(input.topic);
    }
    console.error(`  Loading ${input.topic}`);
    await judge.createTopic(input.topic, input.partitions, { 'retention.ms': -1 });
    await produce(rig, input);
    if (!(await isFull())) throw new Error(`Something else wrote to ${input.topic}. Run one benchmark at a time.`);
    return input;
  });
}
