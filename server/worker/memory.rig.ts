// A source, a store and a sink in memory, on a clock that only the test moves.

import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { pause, untilAborted } from '../base/backoff.ts';
import { advance, noProgress } from '../model/checkpoint.ts';
import { checkPipeline } from '../runtime/plan/check.ts';
import { planOf } from '../runtime/plan/resolve.ts';
import { batchOf, EPOCH } from './watch.rig.ts';

const STEP_MS = 10;

export function ownClock() {
  // Commits keep step with the wall clock, so each run starts at the same point of a second.
  vi.useFakeTimers({ now: new Date().setMilliseconds(0) });
  // The fake timers leave this module alone.
  const sleep = vi
    .spyOn(timers, 'setTimeout')
    .mockImplementation((ms, _value, { signal = new AbortController().signal }) =>
      untilAborted(new Promise((resolve) => setTimeout(resolve, ms)), signal),
    );
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.useRealTimers();
    sleep.mockRestore();
    syncBuiltinESMExports();
  });
  const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
  return {
    pass,
    /** Moves on for as long as the work takes. */
    async finish(work) {
      let isDone = false;
      Promise.allSettled([work]).then(() => {
        isDone = true;
      });
      while (!isDone) await pass(STEP_MS);
      return work;
    },
  };
}

/** From the topic `in` to a topic for each band. */
export function topicPlan(settings = {}) {
  const outputs = { low: { takes: 'low', to: [{ kafka: 'low' }] }, high: { takes: 'high', to: [{ kafka: 'high' }] } };
  const given = { name: 'p', brokers: ['127.0.0.1:1'], source: { kafka: 'in' }, rule: { threshold: 30 }, outputs };
  return planOf(checkPipeline({ ...given, ...settings }, '.'));
}

/** One partition. */
export function memorySource() {
  const readings = [];
  return {
    feed(...values) {
      for (const value of values) readings.push(['a', EPOCH + readings.length * 1000, value]);
    },
    add: (...whole) => readings.push(...whole),
    extents: async () => [{ partition: 0, first: 0, end: readings.length, mark: '' }],
    async *read(from, { signal }) {
      for (let { position } = from.get(0); !signal.aborted; await pause(STEP_MS, signal)) {
        if (position === readings.length) continue;
        const batch = batchOf(readings.slice(position), position);
        position = batch.sourceEnd = batch.next;
        yield batch;
      }
    },
  };
}

/** What its sink is given shows in `delivered` only once it is committed, as in a transaction. */
export function memoryStore(plan) {
  const names = Object.keys(plan.outputs);
  let written = [];
  let ending = new AbortController();
  const store = {
    progress: noProgress(),
    delivered: Object.fromEntries(names.map((name) => [name, []])),
    commits: 0,
    /** The next commit fails with this. */
    failure: undefined,
    revoke: (reason) => ending.abort(reason),
    async join() {
      [written, ending] = [[], new AbortController()];
      const saved = structuredClone(store.progress);
      return { partitions: [0], total: 1, members: ['w'], saved, ended: ending.signal, commit, close() {} };
    },
    async leave() {},
    sink: {
      write(batch, { length, output, row }) {
        for (let at = 0; at < length; at++) written.push([names[output[at]], batch.value[row[at]]]);
      },
      async ready() {},
      flush: async () => ({}),
      async close() {},
    },
  };
  async function commit(changes) {
    const [covered, { failure }] = [written.splice(0), store];
    store.failure = undefined;
    if (failure) throw failure;
    advance(store.progress, await changes);
    for (const [name, value] of covered) store.delivered[name].push(value);
    store.commits++;
  }
  return store;
}
