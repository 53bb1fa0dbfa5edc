import { expect, onTestFinished, test } from 'vitest';
import { SidestreamError } from '../base/errors.ts';
import { memorySource, memoryStore, ownClock, topicPlan } from './memory.rig.ts';
import { EPOCH } from './watch.rig.ts';
import { Worker } from './worker.ts';

const SECOND_MS = 1000;
const lostBroker = () => new SidestreamError('transient', 'broker_unreachable', 'No broker answered.');

function workerRig(settings) {
  const plan = topicPlan(settings);
  const [clock, source, store] = [ownClock(), memorySource(), memoryStore(plan)];
  const heard = { summaries: [], retries: [] };
  const host = {
    summary: (summary) => heard.summaries.push(summary),
    retrying: ({ code }) => heard.retries.push(code),
    working() {},
    testGuess: async () => true,
    alive() {},
  };
  const revision = (number, changes) => ({ ...plan.rule, ...changes, revision: number });
  const worker = new Worker({ name: 'w', plan, job: { start: {} }, revision: revision(1) }, host);
  const ended = worker.run({ openSource: async () => ({ source }), store, openSinks: () => [store.sink] });
  ended.catch(() => {});
  onTestFinished(() => worker.stop());
  async function feed(...values) {
    source.feed(...values);
    await clock.pass(SECOND_MS);
  }
  return { clock, source, store, heard, worker, ended, revision, feed };
}

test('a new threshold judges only the readings after its cut-over', async () => {
  const { store, worker, revision, feed } = workerRig();
  await feed(25, 35);
  worker.useRevision(revision(2, { threshold: 20 }));
  await feed(25, 20, Number.NaN);
  expect(store.delivered).toEqual({ low: [25, 20], high: [35, 25], rejected: [Number.NaN] });
  expect(store.progress.cutovers['0/2']).toEqual({ partition: 0, revision: 2, offset: 2, countedBefore: [1, 1, 0] });
});

test('nothing is committed while nothing arrives', async () => {
  const { clock, store, feed } = workerRig();
  await feed(1);
  const { commits } = store;
  await clock.pass(60 * SECOND_MS);
  expect(store.commits).toBe(commits);
});

test('what a failed commit covered is delivered and reported once', async () => {
  const { store, heard, feed } = workerRig();
  await feed(1);
  store.failure = lostBroker();
  await feed(2, 40);
  expect(store.delivered).toMatchObject({ low: [1, 2], high: [40] });
  expect(heard.retries).toContain('broker_unreachable');
  expect(heard.summaries.flatMap(({ points }) => points.map(([, value]) => value))).toEqual([1, 2, 40]);
});

test('an open episode goes on under the next assignment', async () => {
  const { store, heard, feed } = workerRig({ rule: { threshold: 30, watch: { band: 'high' } } });
  await feed(35, 50);
  store.revoke(new SidestreamError('transient', 'rebalancing', 'The group is rebalancing.'));
  await feed(40);
  expect(heard.summaries.at(-1).episodes[0].longest).toMatchObject([{ start: EPOCH, durationMs: 2000, extreme: 50 }]);
  expect(heard.retries).toEqual([]);
});

test.each([
  ['the source stays quiet', ({ clock }) => clock.pass(6 * SECOND_MS)],
  ['the rule changes', ({ worker, revision }) => worker.useRevision(revision(2, { threshold: 50 }))],
])('a leap is routed at once, and judged by its own rule when %s', async (_, happen) => {
  const rig = workerRig({ rule: { threshold: 30, watch: { band: 'high', hold: '5m' } } });
  const alarms = () => rig.heard.summaries.at(-1).episodes[0].longest;
  rig.source.add(['a', EPOCH, 40], ['b', EPOCH, 1], ['a', EPOCH + 600_000, 45]);
  await rig.feed();
  expect([rig.store.delivered.high, alarms()]).toEqual([[40, 45], []]);
  await happen(rig);
  await rig.feed();
  expect(alarms()).toMatchObject([{ key: 'a', durationMs: 600_000, limit: 30 }]);
});

test('a stop commits what was read since the last commit', async () => {
  const { clock, source, store, worker, ended, feed } = workerRig();
  await feed(1);
  source.feed(2);
  await clock.pass(20);
  expect(store.delivered.low).toEqual([1]);
  worker.stop();
  await clock.finish(ended);
  expect(store.delivered.low).toEqual([1, 2]);
});

test('a fatal failure ends the worker, and delivers nothing more', async () => {
  const { store, ended, feed } = workerRig();
  await feed(1);
  store.failure = new SidestreamError('fatal', 'disk_full', 'The disk is full.');
  await feed(2);
  await expect(ended).rejects.toMatchObject({ code: 'disk_full' });
  expect(store.delivered.low).toEqual([1]);
});
