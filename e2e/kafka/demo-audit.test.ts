import { audit } from '../../server/commands/demo/audit.ts';
import { withCluster } from '../../server/kafka/cluster.ts';
import { expect, test } from '../support/vitest.ts';

test("the demo's audit counts what is lost and repeated, and no aborted record", async ({ rig }) => {
  const [source, high, low] = [await rig.topic('in', 1), await rig.topic('high', 1), await rig.topic('low', 1)];
  const since = Date.now() - 60_000;
  const records = (...values: string[]) => values.map((value) => ({ value, timestamp: since }));
  const until = new Map([[0, 6]]);
  const compare = () =>
    withCluster({ brokers: rig.brokers.split(',') }, (cluster) =>
      audit(cluster, { source, outputs: [high, low], since, until }, new AbortController().signal),
    );

  const older = { value: 'older', timestamp: since - 1 };
  await rig.judge.send(source, [older, ...records('a', 'b', 'b', 'c', 'd', 'routed later', 'not yet routed')]);
  expect(await compare()).toEqual({ compared: 5, lost: 5, repeated: 0 });

  await rig.judge.send(high, records('a', 'b', 'routed later'));
  const aborted = await rig.judge.begin();
  await aborted.send(low, records('a', 'c', 'd'));
  await aborted.abort();
  expect(await compare()).toEqual({ compared: 5, lost: 3, repeated: 0 });

  await rig.judge.send(low, records('b', 'c', 'd'));
  expect(await compare()).toEqual({ compared: 5, lost: 0, repeated: 0 });

  await rig.judge.send(low, records('a', 'd'));
  expect(await compare()).toEqual({ compared: 5, lost: 0, repeated: 2 });
});
