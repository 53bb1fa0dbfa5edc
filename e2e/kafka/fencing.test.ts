// Random kills and pauses miss these two faults, so here a worker is held at the exact request while another takes over.
import { EventEmitter, once } from 'node:events';
import { afterEach } from 'vitest';
import { ensureTopic } from '../../server/kafka/admin.ts';
import { withCluster } from '../../server/kafka/cluster.ts';
import { Link } from '../../server/kafka/link.ts';
import { transactionalId } from '../../server/kafka/member.ts';
import { takeEpoch } from '../../server/kafka/producer.ts';
import { RecordWriter } from '../../server/kafka/records.ts';
import { planOf } from '../../server/runtime/plan/resolve.ts';
import { KafkaStore } from '../../server/state/kafka.ts';
import { groupOf, ownTopicsOf } from '../../server/state/topics.ts';
import { firstCheckpoint } from '../../server/worker/checkpoints.ts';
import { valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

const RECORDS = Array.from({ length: 10 }, (_, offset) => `record ${offset}`);
const UNKNOWN_MEMBER = 25;
const UNSTABLE_OFFSETS = 88;

const realSend = Link.prototype.send;
afterEach(() => {
  Link.prototype.send = realSend;
});

/** Resolves with the first reply to a kind of request. */
function overhear(api, hold = async () => {}) {
  const send = Link.prototype.send;
  return new Promise((resolve) => {
    let isFirst = true;
    Link.prototype.send = async function (exchange, ...rest) {
      const reply = await send.call(this, exchange, ...rest);
      if (exchange.request.apiName === api && isFirst) {
        isFirst = false;
        resolve(reply);
        await hold();
      }
      return reply;
    };
  });
}

async function setUp(rig) {
  const [input, output] = [await rig.topic('in'), await rig.topic('out')];
  const config = planOf({
    name: input,
    brokers: rig.brokers.split(','),
    source: { kafka: input },
    outputs: { all: { to: [{ kafka: output }] } },
    rule: {},
  });
  const onCluster = (use) => withCluster(config, use);
  const groupId = groupOf(config);
  await onCluster((cluster) => ensureTopic(cluster, ownTopicsOf(config).state));
  const [a, b] = ['a', 'b'].map((worker) => new KafkaStore(config, worker, { run: 'run', start: {} }));
  const stores = { a, b };

  return {
    output,
    claim: (worker) => stores[worker].join(new AbortController().signal),
    /** Writes the records that the claim's checkpoint has not reached, in its open transaction. */
    async process({ saved, transaction: kafka }) {
      const topic = await kafka.cluster.topic(output);
      const writer = new RecordWriter(10_000, (bytes) => kafka.producer.send({ topic, partition: 0, bytes }));
      for (const record of RECORDS.slice(saved.checkpoints[0]?.position ?? 0)) writer.appendText(null, record);
      writer.seal();
      await kafka.producer.next(async () => {});
    },
    commit(claim) {
      const checkpoints = { 0: firstCheckpoint(0, { position: RECORDS.length, mark: '' }, 1) };
      return claim.commit(Promise.resolve({ checkpoints, cutovers: {}, episodes: {} }));
    },
    /** Removes it from the group without its claim knowing. */
    expel: (worker) => stores[worker].leave(),
    /** As its time-out would, so that readers can see past it. */
    abortOpenTransaction: (worker) => onCluster((cluster) => takeEpoch(cluster, transactionalId(groupId, worker))),
  };
}

test('a worker that was expelled cannot commit what its successor has done again', async ({ rig }) => {
  const group = await setUp(rig);
  const a = await group.claim('a');
  await group.process(a);
  await group.expel('a');

  const b = await group.claim('b');
  await group.process(b);
  await group.commit(b);
  await expect(group.commit(a)).rejects.toMatchObject({ errorCode: UNKNOWN_MEMBER });

  await group.abortOpenTransaction('a');
  expect(valuesOf(await rig.judge.readAtLeast(group.output, RECORDS.length))).toEqual(RECORDS);
  for (const claim of [a, b]) claim.close();
});

test('a successor waits for a commit whose offsets were accepted before the expulsion', async ({ rig }) => {
  const group = await setUp(rig);
  const a = await group.claim('a');
  await group.process(a);
  const gate = new EventEmitter();
  const offsetsSent = overhear('TxnOffsetCommit', () => once(gate, 'open'));
  const committing = group.commit(a);
  await offsetsSent;
  await group.expel('a');

  const offsetsRead = overhear('OffsetFetch');
  const claiming = group.claim('b');
  expect(await offsetsRead).toEqual({ errorCode: UNSTABLE_OFFSETS, offsets: new Map() });
  gate.emit('open');
  await committing;

  const b = await claiming;
  await group.process(b);
  await group.commit(b);
  expect(valuesOf(await rig.judge.readAtLeast(group.output, RECORDS.length))).toEqual(RECORDS);
  for (const claim of [a, b]) claim.close();
});
