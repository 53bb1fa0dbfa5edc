import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import type { PublishedRevision, Revision } from '../../shared/rule.ts';
import type { Totals } from '../../shared/status.ts';
import { auditEvents, eventsByHand, NO_EVENT_FLAWS } from '../plant/by-hand.ts';
import type { Stored } from '../support/judge.ts';
import { eventsIn } from '../support/routing.ts';
import { waitFor } from '../support/wait-for.ts';
import { audit, NO_FLAWS, risingIn } from './audit.ts';
import { PIPELINE, TOPICS } from './fleet.ts';
import type { Stage } from './stage.ts';

export interface Verdict {
  flaws: typeof NO_FLAWS;
  /** As Kafka's Java client counted them. */
  totals: Totals;
  /** The readings that `previous` sent to a third output. */
  rising: number;
  revisions: number;
  /** How many each watch wrote. */
  events: Record<string, number>;
}

/** Ends the load, and waits until all of it has been committed and can be read. */
async function drain(stage: Stage): Promise<void> {
  const { load } = stage;
  assert(load.isRunning, `The load ended before the faults did. ${load.stderr}`);
  await load.kill();
  await allCommitted(stage);
}

async function allCommitted({ rig: { judge } }: Stage): Promise<void> {
  await waitFor(
    async () => [
      await judge.groupOffsets(`sidestream.${PIPELINE}`, TOPICS.source),
      await judge.endOffsets(TOPICS.source),
    ],
    ([committed, ends]) => isDeepStrictEqual(committed, ends),
  );
}

/** Throws unless each event is there once, and no other. With the load ended, every key must at last fall silent. */
async function judgeEvents({ rig }: Stage, source: Stored[], revisions: PublishedRevision[]) {
  const owed = eventsByHand(PIPELINE, source, revisions, Number.POSITIVE_INFINITY);
  const flaws = async () => auditEvents(await eventsIn(rig, TOPICS.events), owed);
  assert.deepEqual(await waitFor(flaws, ({ missing }) => missing.length === 0).catch(flaws), NO_EVENT_FLAWS);
  const counts: Verdict['events'] = {};
  for (const { watch } of owed) counts[watch!] = (counts[watch!] ?? 0) + 1;
  return counts;
}

async function judgeRising({ rig }: Stage, source: Stored[]): Promise<number> {
  const valuesOf = (records: Pick<Stored, 'value'>[]) => records.map(({ value }) => value).sort();
  const written = valuesOf(await rig.judge.read(TOPICS.rising));
  assert(isDeepStrictEqual(written, valuesOf(risingIn(source))), 'The output does not hold each rising reading once.');
  return written.length;
}

/** Throws unless the outputs, and what every instance says of them, are exactly right. */
export async function judgeOutcome(stage: Stage, confirmed: Revision[]): Promise<Verdict> {
  const { rig, fleet } = stage;
  const newest = confirmed.at(-1)!.revision;
  await drain(stage);
  const source = await rig.judge.read(TOPICS.source);
  for (const instance of fleet.instances) {
    await instance.waitFor(({ inForce, totals }) => inForce >= newest && totals.in >= source.length, PIPELINE);
  }

  const [revisions = []] = await waitFor(
    () => Promise.all(fleet.instances.map((instance) => instance.revisions(PIPELINE))),
    (lists) => lists.every((list) => isDeepStrictEqual(list, lists[0])),
  );
  for (const revision of confirmed) {
    const {
      cutovers: _cutovers,
      keyChanges: _changes,
      keyCount: _count,
      totals: _totals,
      ...published
    } = revisions[revision.revision - 1]!;
    assert.deepEqual(published, revision, 'A confirmed rule change was lost.');
  }

  assert.equal(new Set(revisions.map(({ id }) => id)).size, revisions.length, 'A rule change was made twice.');

  const [high, low] = [await rig.judge.read(TOPICS.high), await rig.judge.read(TOPICS.low)];
  // Asked first, as the audit blocks for longer than a server keeps an idle connection.
  const statuses = await Promise.all(fleet.instances.map((instance) => instance.status(PIPELINE)));
  const flaws = audit(source, { high, low }, revisions);
  assert.deepEqual(flaws, NO_FLAWS);
  const totals = { in: source.length, bands: { low: low.length, high: high.length }, rejected: 0 };
  for (const status of statuses) assert.deepEqual(status.totals, totals);
  const rising = await judgeRising(stage, source);
  const events = await judgeEvents(stage, source, revisions);
  const routed = revisions.reduce((count, { totals }) => count + totals!.in, 0);
  assert.equal(routed, source.length, "The revisions' totals do not add up to the source.");
  return { flaws, totals, rising, revisions: revisions.length, events };
}

/** Deletes the checkpoints of the stopped pipeline, which must then refuse to start, and go on exactly when asked to. */
export async function judgeLostState(stage: Stage): Promise<void> {
  const { rig, fleet } = stage;
  await Promise.all(fleet.instances.map((instance) => instance.stop()));
  await rig.judge.deleteTopic(`sidestream.${PIPELINE}.state`);
  const late = [1, 99].map((temperature) => JSON.stringify({ device: 'late', ts: Date.now(), temperature }));
  await rig.judge.send(TOPICS.source, late);
  const { code, stderr } = await fleet.attempt();
  assert(code === 1 && stderr.includes('has run before'), `The start ended with ${code}:\n${stderr}`);

  await Promise.all(
    fleet.seats.map(({ state, workers, threshold }) => fleet.launchIn(state, workers, threshold, '--resume')),
  );
  await allCommitted(stage);
  const valuesIn = async (topic: string) => (await rig.judge.read(topic)).map(({ value }) => value);
  const source = await valuesIn(TOPICS.source);
  const delivered = await waitFor(
    async () => [...(await valuesIn(TOPICS.high)), ...(await valuesIn(TOPICS.low))],
    ({ length }) => length >= source.length,
  );
  assert(isDeepStrictEqual(delivered.sort(), source.sort()), 'The outputs do not hold each reading once.');
}
