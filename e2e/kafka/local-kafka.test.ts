import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const CLUSTER_MODULE = new URL('../support/cluster.ts', import.meta.url);

async function answers(address) {
  const socket = connect(Number(address.split(':')[1]), '127.0.0.1');
  const [{ status }] = await Promise.allSettled([once(socket, 'connect')]);
  socket.destroy();
  return status === 'fulfilled';
}

test('a node takes extra properties, and starts again on the same data and port', async ({ rig }) => {
  const { nodes } = await rig.ownKafka({ properties: { 'message.max.bytes': 5000 } });
  const topic = await rig.topic('kept');
  await rig.judge.send(topic, ['before']);
  await expect(rig.judge.send(topic, ['x'.repeat(200_000)])).rejects.toThrow('RecordTooLarge');
  await nodes[0].stop();
  expect(await answers(rig.brokers)).toBe(false);
  await nodes[0].start();
  expect(await rig.judge.readAtLeast(topic, 1)).toMatchObject([{ value: 'before' }]);
});

test("a wrong property is reported in Kafka's words", async ({ rig }) => {
  await expect(rig.ownKafka({ properties: { 'num.partitions': 'many' } })).rejects.toThrow('num.partitions');
});

test('the broker and its data go when its parent is killed', async ({ rig }) => {
  const program = `
    const { createJiti } = await import('${new URL('../../node_modules/jiti/lib/jiti.mjs', import.meta.url)}');
    const { startCluster } = await createJiti(import.meta.url).import('${CLUSTER_MODULE}');
    console.log(JSON.stringify((await startCluster({}, { info() {} })).nodes, ['address', 'logFile']));
    setInterval(() => {}, 1000);`;
  const parent = rig.spawn(process.execPath, ['--input-type=module', '-e', program]);
  const [{ address, logFile }] = await waitFor(() => JSON.parse(parent.stdout));
  const traces = async () => [await answers(address), existsSync(logFile)];
  expect(await traces()).toEqual([true, true]);
  await parent.kill();
  await expect.poll(traces).toEqual([false, false]);
});
