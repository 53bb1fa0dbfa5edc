import { ruleSchema } from '../../shared/rule.ts';
import { folderWith } from '../base/folder.rig.ts';
import { detectFile } from '../connectors/file/source.rig.ts';
import { openSource } from '../connectors/index.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { batchOf } from '../worker/watch.rig.ts';
import { fillerOf } from './cache/fill.ts';
import { SIZES } from './limits.ts';
import { answer } from './queries/answer.ts';
import { isDownload, QUERY_SCHEMAS } from './queries/query.ts';
import { Windows } from './windows.ts';

/** The revisions and cut-overs of a history, from a `[rule, cutovers]` for each revision. */
export const revised = (...steps) => ({
  revisions: steps.map(([rule], index) => ({ ...ruleSchema.parse(rule), revision: index + 1 })),
  cutovers: new Map(steps.map(([, cutovers = []], index) => [index + 1, cutovers])),
});

export const watching = (source) => planOf({ name: 'plant', source, read: {}, rule: { bands: [] }, outputs: {} });

function asking(windows, history) {
  return async (kind, input = {}, { present, ...context } = {}) => {
    const query = { kind, body: QUERY_SCHEMAS[kind]?.parse(input) ?? input, present };
    const whole = { signal: new AbortController().signal, onProgress() {}, ...context };
    let text = '';
    for await (const part of answer(query, windows, history, whole)) text += part;
    return isDownload(kind) ? text : JSON.parse(text);
  };
}

/** `restart` gives an `ask` that has nothing but the folder from the one before. */
function rigOf(open, history, { maxBytes = 1e9, folder = folderWith({})('cache'), sizes = {} }) {
  const start = () => new Windows(open, { folder, maxBytes }, { ...SIZES, ...sizes }, fillerOf(open));
  const windows = start();
  return { history, folder, windows, restart: () => asking(start(), history), ask: asking(windows, history) };
}

/** Windows over a topic in memory, with a list of `[key, time, value]` for each partition. */
export function topicRig(partitions, rule = { threshold: 30 }, { batchSize = 100, stamp, ...cache } = {}) {
  const topic = { first: 0, mark: 'first topic', readingsRead: 0, isCompacted: false };
  const source = {
    extents: async () =>
      partitions.map(({ length }, partition) => ({ partition, first: topic.first, end: length, mark: topic.mark })),
    before: async (_, { position }, readings) => Math.max(topic.first, position - readings),
    async *read(from, { until, signal }) {
      for (const [partition, { position }] of from) {
        for (let at = position; at < until.get(partition) && !signal.aborted; at += batchSize) {
          const readings = partitions[partition].slice(at, Math.min(at + batchSize, until.get(partition)));
          topic.readingsRead += readings.length;
          const writtenAt = typeof stamp === 'function' ? stamp(at) : stamp;
          yield Object.assign(batchOf(readings, at, partition), { writtenAt });
        }
      }
    },
    async recheck() {
      topic.onRecheck?.();
      return { version: '', isIntact: !topic.isCompacted };
    },
    async close() {},
  };
  const history = { plan: watching({ kafka: 'in' }), read: { time: 2 }, cursors: [], ...revised([rule]) };
  return { topic, ...rigOf(async () => ({ source }), history, cache) };
}

export async function fileRig(source, rule, given = {}, cache = {}) {
  const { read } = await detectFile(source.file, given, true);
  const history = { plan: watching(source), read, cursors: [], ...revised([rule]) };
  return rigOf((plan, _, inputs) => openSource(plan, read, undefined, inputs), history, cache);
}

/** `count` readings of one key, a second apart. */
export const series = (count, valueAt = (index) => index, key = 'a') =>
  Array.from({ length: count }, (_, index) => [key, index * 1000, valueAt(index)]);
