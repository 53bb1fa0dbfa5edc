import { ruleSchema } from '../../shared/rule.ts';
import { detectFile } from '../connectors/file/source.rig.ts';
import { openFile } from '../connectors/file/source.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { batchOf } from '../worker/watch.rig.ts';
import { Windows } from './cache/windows.ts';
import { answer } from './queries/answer.ts';
import { isDownload, QUERY_SCHEMAS } from './queries/query.ts';

/** The revisions and cut-overs of a history, from a `[rule, cutovers]` for each revision. */
export const revised = (...steps) => ({
  revisions: steps.map(([rule], index) => ({ ...ruleSchema.parse(rule), revision: index + 1 })),
  cutovers: new Map(steps.map(([, cutovers = []], index) => [index + 1, cutovers])),
});

export const watching = (source) => planOf({ name: 'plant', source, rule: {}, outputs: {} });

function asking(windows, history) {
  return async (kind, input = {}, context = {}) => {
    const body = QUERY_SCHEMAS[kind].parse(input);
    const window = await windows.get(body, history, {
      signal: new AbortController().signal,
      onProgress() {},
      ...context,
    });
    const text = [...answer({ kind, body }, window, history)].join('');
    return isDownload(kind) ? text : JSON.parse(text);
  };
}

/** Windows over a topic in memory, with a list of `[key, time, value]` for each partition. */
export function topicRig(partitions, rule = { threshold: 30 }, { windowBytes, batchSize = 100 } = {}) {
  const topic = { first: 0, mark: 'first topic', readingsRead: 0 };
  const source = {
    extents: async () =>
      partitions.map(({ length }, partition) => ({ partition, first: topic.first, end: length, mark: topic.mark })),
    before: async (_, { position }, readings) => Math.max(topic.first, position - readings),
    async *read(from, { until, signal }) {
      for (const [partition, { position }] of from) {
        for (let at = position; at < until.get(partition) && !signal.aborted; at += batchSize) {
          const readings = partitions[partition].slice(at, Math.min(at + batchSize, until.get(partition)));
          topic.readingsRead += readings.length;
          yield batchOf(readings, at, partition);
        }
      }
    },
    async close() {},
  };
  const history = { plan: watching({ kafka: 'in' }), read: { time: 2 }, cursors: [], ...revised([rule]) };
  return { topic, history, ask: asking(new Windows(async () => ({ source }), windowBytes), history) };
}

export async function fileRig(source, rule, given = {}) {
  const { read } = await detectFile(source.file, given, true);
  const history = { plan: watching(source), read, cursors: [], ...revised([rule]) };
  return { history, ask: asking(new Windows(() => openFile(source, read)), history) };
}

/** `count` readings of one key, a second apart. */
export const series = (count, valueAt = (index) => index, key = 'a') =>
  Array.from({ length: count }, (_, index) => [key, index * 1000, valueAt(index)]);
