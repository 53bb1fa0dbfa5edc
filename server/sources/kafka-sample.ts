import type { Connection } from '../../shared/connection.ts';
import { Batch } from '../core/batch.ts';
import { ABSENT } from '../core/messages.ts';
import type { Extent } from '../core/source.ts';
import { KafkaSource } from './kafka.ts';

const SAMPLE_MESSAGES = 400;
const SAMPLE_BYTES = 32 << 20;
/** A header, if the topic has one, is among the first messages of some partition. */
const FIRST_MESSAGES = 3;

function copyMessages({ messages, data }: Batch, sample: Batch): void {
  const copy = (start: number, end: number): [number, number] => {
    if (start === ABSENT) return [ABSENT, ABSENT];
    sample.data.writeRange(data, start, end);
    return [sample.data.size - (end - start), sample.data.size];
  };
  for (let at = 0; at < messages.length && sample.data.size < SAMPLE_BYTES; at++) {
    const value = copy(messages.start[at]!, messages.end[at]!);
    const message = sample.messages.add(...value, messages.position[at]!, messages.timestamp[at]!);
    [sample.messages.keyStart[message], sample.messages.keyEnd[message]] = copy(
      messages.keyStart[at]!,
      messages.keyEnd[at]!,
    );
  }
}

/** A topic's newest messages and its first few, or as many of its first, without rows, to detect its format from. */
export async function sampleTopic(connection: Connection, topic: string, startsAtFirst = false): Promise<Batch> {
  const source = new KafkaSource(connection, topic, { read() {} });
  const sample = new Batch();
  const add = async (extents: Extent[]) => {
    const from = new Map(extents.map(({ partition, first, mark }) => [partition, { position: first, mark }]));
    const until = new Map(extents.map(({ partition, end }) => [partition, end]));
    for await (const batch of source.read(from, { until, signal: new AbortController().signal }))
      copyMessages(batch, sample);
  };
  try {
    const extents = (await source.extents()).filter(({ first, end }) => first < end);
    if (extents.length === 0) return sample;
    const share = Math.ceil(SAMPLE_MESSAGES / extents.length);
    const split = ({ first, end }: Extent) =>
      Math.min(end, first + Math.max(FIRST_MESSAGES, startsAtFirst ? share : 0));
    await add(extents.map((extent) => ({ ...extent, end: split(extent) })));
    await add(extents.map((extent) => ({ ...extent, first: Math.max(split(extent), extent.end - share) })));
    return sample;
  } finally {
    await source.close();
  }
}
