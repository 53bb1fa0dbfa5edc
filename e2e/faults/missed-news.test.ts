// Outputs stay exact through these faults anyway. What could stay wrong is what an instance knows and can do.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { Rig } from '../support/rig.ts';
import { waitFor } from '../support/wait-for.ts';
import type { Brokers } from './brokers.ts';
import { type Fleet, PARTITIONS, PIPELINE } from './fleet.ts';
import { setStage } from './stage.ts';

const [RULES, SUMMARIES] = ['rules', 'summaries'].map((name) => `sidestream.${PIPELINE}.${name}`);
const rig = new Rig();
let fleet: Fleet;
let brokers: Brokers;

// Without load and watches, the only commits are those of cut-overs.
beforeAll(async () => {
  const stage = await setStage(rig, 1);
  ({ fleet, brokers } = stage);
  await stage.load.kill();
  const { revision } = await fleet.instances[0].putRule({ watch: null });
  for (const instance of fleet.instances)
    await instance.waitFor(({ lag, rate, inForce }) => lag === 0 && rate?.in === 0 && inForce === revision);
});
afterAll(() => rig.close());
beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(rig.logs())));

async function expectCutoversEverywhere({ revision }) {
  for (const instance of fleet.instances) {
    await expect.poll(async () => (await instance.revisions())[revision - 1]?.cutovers).toHaveLength(PARTITIONS);
  }
}

test('a cut-over is published although its commit was never answered', async () => {
  const [, revision] = await Promise.all([
    brokers.wire.cutReply('EndTxn', 0),
    fleet.instances[0].putRule({ threshold: 31 }),
  ]);
  await expectCutoversEverywhere(revision);
});

test('a cut-over is published although its summary was deleted unread', async () => {
  await fleet.running();
  const fetches = await Promise.all(fleet.instances.map(() => brokers.wire.hold('Fetch', SUMMARIES)));
  const [before] = await rig.judge.endOffsets(SUMMARIES);
  const revision = await fleet.instances[0].putRule({ threshold: 32 });
  const workers = fleet.seats.reduce((sum, seat) => sum + seat.workers, 0);
  const [end] = await waitFor(
    () => rig.judge.endOffsets(SUMMARIES),
    ([end]) => end >= before + workers,
  );
  await rig.judge.deleteRecords(SUMMARIES, 0, end);
  for (const { release } of fetches) release();
  await expectCutoversEverywhere(revision);
});

test("the rule can be changed after its topic's leader has moved between live brokers", async () => {
  const leader = async () => JSON.parse(await rig.kcat(['-L', '-J', '-t', RULES])).topics[0].partitions[0].leader;
  const node = brokers.nodes[(await leader()) - 1];
  await node.stop();
  await node.start();
  await waitFor(leader, (id) => id === node.id);
  for (const instance of fleet.instances) {
    await expectCutoversEverywhere(await waitFor(() => instance.putRule({ threshold: 33 })));
  }
});
