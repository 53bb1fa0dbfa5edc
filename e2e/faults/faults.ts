import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Status } from '../../shared/status.ts';
import type { Instance } from '../support/instance.ts';
import { waitFor } from '../support/wait-for.ts';
import { BROKER_SESSION_MS } from './brokers.ts';
import { nameOf, PIPELINE, requireAlive, type Seat } from './fleet.ts';
import type { Random } from './random.ts';
import type { Stage } from './stage.ts';
import { type Api, Missed, PATIENCE_MS } from './wire.ts';

const COMMIT_STEPS: Api[] = ['AddPartitionsToTxn', 'Produce', 'AddOffsetsToTxn', 'TxnOffsetCommit', 'EndTxn'];
const CUT_REPLIES: Api[] = [...COMMIT_STEPS, 'Fetch', 'Heartbeat', 'Metadata'];
/** Past the session time-out of six seconds, and on both sides of the eight after which a request is given up. */
const PAUSE_MS = [6800, 9000] as const;
/** Both are less than the instances use. */
const SLOW_BITS_A_SECOND = 1e6;
const QUOTA_BYTES_A_SECOND = 16 << 10;

interface Scene extends Stage {
  random: Random;
  /** The victim, for faults that strike an instance. */
  seat: Seat;
}

export interface Fault {
  name: string;
  /** Faults overlap, unless they strike the same instance or both strike a broker. */
  strikes: 'instance' | 'broker' | 'wire' | 'group';
  /** How often it occurs in a long run, compared with the others. */
  weight: number;
  /** Resolves when the fault has happened, and what it stopped has been started again. */
  inject(scene: Scene): Promise<void>;
}

async function pause({ seat, random }: Scene, beforeWaking = () => {}): Promise<void> {
  seat.instance.child.signal('SIGSTOP');
  await sleep(random.between(...PAUSE_MS));
  beforeWaking();
  seat.instance.child.signal('SIGCONT');
}

/** The step reaches the broker only after the worker has been expelled. */
const pauseBefore = (step: Api) => async (scene: Scene) => {
  const held = await scene.brokers.wire.hold(step, nameOf(scene.seat));
  await pause(scene, held.release);
};

/** At a step of a commit, whose reply the instance never sees. */
async function kill({ brokers, seat, random }: Scene): Promise<void> {
  const held = await brokers.wire.hold(random.pick(COMMIT_STEPS), nameOf(seat));
  await seat.instance.kill();
  held.release();
}

async function killAndRestart(scene: Scene): Promise<void> {
  await kill(scene);
  await scene.seat.instance.restart();
}

async function killForGood(scene: Scene): Promise<void> {
  await kill(scene);
  Object.assign(scene.seat, await scene.fleet.launch(scene.seat.workers));
}

async function twin({ fleet, seat }: Scene): Promise<void> {
  const twins = [{ ...seat }, await fleet.launchCopy(seat, true)];
  const loser = (await waitFor(() => twins.find(({ instance }) => !instance.child.isRunning)))!;
  if (!loser.instance.stderr.includes("taken this worker's name")) requireAlive(loser);
  Object.assign(
    seat,
    twins.find((each) => each !== loser),
  );
}

async function stopCleanly({ instance }: Seat): Promise<void> {
  instance.child.signal('SIGTERM');
  await instance.child.output();
}

async function leaveAndReturn({ seat, random }: Scene): Promise<void> {
  await stopCleanly(seat);
  await sleep(random.between(0, 1500));
  await seat.instance.restart();
}

/** Lets an extra instance work, and stops it. */
async function visit(guest: Seat, works = ({ state }: Status) => state === 'running'): Promise<void> {
  const failure = await guest.instance.waitFor(works, PIPELINE).then(
    () => undefined,
    (cause) => new Missed(undefined, { cause }),
  );
  requireAlive(guest);
  await stopCleanly(guest);
  if (failure) throw failure;
}

async function joinAndLeave({ fleet }: Scene): Promise<void> {
  const guest = await fleet.launch(1);
  await visit(guest, ({ workers }) => workers.some(({ name }) => name.startsWith(nameOf(guest))));
}

/** The others keep the old threshold, also when they restart. */
async function deploy({ fleet, seat }: Scene): Promise<void> {
  await stopCleanly(seat);
  fleet.threshold++;
  Object.assign(seat, await fleet.launchIn(seat.state, seat.workers));
}

async function loseStateFolder(scene: Scene): Promise<void> {
  const { fleet, seat } = scene;
  await kill(scene);
  rmSync(seat.state, { recursive: true });
  Object.assign(seat, await fleet.launchIn(seat.state, seat.workers));
}

async function shareStateFolder({ fleet, seat }: Scene): Promise<void> {
  await visit(await fleet.launchIn(seat.state, 1));
}

async function copyStateFolder({ fleet, seat }: Scene): Promise<void> {
  await visit(await fleet.launchCopy({ ...seat, workers: 1 }, false));
}

async function tryTakeover({ fleet, random }: Scene): Promise<void> {
  const { code, stderr } = await fleet.attempt('elsewhere', random.pick(['--resume', '--reset']));
  assert(code === 2 && stderr.includes('already running'), `The takeover ended with ${code}:\n${stderr}`);
}

/** A broker's role shows in the requests that it is sent. */
async function brokerOf({ brokers }: Scene, api: Api) {
  const held = await brokers.wire.hold(api);
  held.release();
  return brokers.nodes[held.node]!;
}

const loseBrokerOf = (api: Api) => async (scene: Scene) => {
  const node = await brokerOf(scene, api);
  await node.stop('SIGKILL');
  await sleep(BROKER_SESSION_MS);
  await node.start();
  await scene.brokers.healed();
};

/** It wakes up believing that it still leads its partitions. */
async function freezeBroker(scene: Scene): Promise<void> {
  const node = await brokerOf(scene, scene.random.pick(COMMIT_STEPS));
  node.freeze();
  await sleep(BROKER_SESSION_MS + scene.random.between(2000, 8000));
  node.thaw();
  await scene.brokers.healed();
}

const cutResponse = ({ brokers, random }: Scene) =>
  brokers.wire.cutReply(random.pick(CUT_REPLIES), random.between(10, 90) / 100);

async function slowLink({ brokers, random }: Scene): Promise<void> {
  brokers.wire.limitTo(SLOW_BITS_A_SECOND);
  await sleep(random.between(...PAUSE_MS));
  brokers.wire.limitTo(Number.POSITIVE_INFINITY);
}

/** Lasts until an instance has named it. */
async function quota({ rig, fleet }: Scene): Promise<void> {
  const client = { 'client-id': 'sidestream' };
  await rig.judge.setQuota(client, {
    producer_byte_rate: QUOTA_BYTES_A_SECOND,
    consumer_byte_rate: QUOTA_BYTES_A_SECOND,
  });
  const isNamedBy = async (instance: Instance) =>
    assert((await instance.status(PIPELINE)).warnings.some(({ code }) => code === 'throttled'));
  try {
    await waitFor(
      () => Promise.any(fleet.instances.map(isNamedBy)),
      () => true,
      PATIENCE_MS,
    );
  } catch {
    throw new Missed();
  } finally {
    await rig.judge.setQuota(client, {});
  }
}

const fault = (name: string, strikes: Fault['strikes'], weight: number, inject: Fault['inject']): Fault => ({
  name,
  strikes,
  weight,
  inject,
});

export const FAULTS: Fault[] = [
  fault('kill and restart', 'instance', 5, killAndRestart),
  fault('kill for good', 'instance', 1, killForGood),
  fault('pause', 'instance', 2, pause),
  ...COMMIT_STEPS.map((step) => fault(`pause before ${step}`, 'instance', 2, pauseBefore(step))),
  fault('twin', 'instance', 2, twin),
  fault('leave and return', 'instance', 2, leaveAndReturn),
  fault('join and leave', 'group', 2, joinAndLeave),
  fault('rolling deploy', 'instance', 2, deploy),
  fault('state folder lost', 'instance', 1, loseStateFolder),
  fault('state folder shared', 'instance', 1, shareStateFolder),
  fault('state folder copied', 'instance', 1, copyStateFolder),
  // Not while a broker is lost: instances that are all cut off from their group cannot be told from stopped ones.
  fault('takeover', 'broker', 1, tryTakeover),
  fault('leader lost', 'broker', 1, loseBrokerOf('Produce')),
  fault('group coordinator lost', 'broker', 1, loseBrokerOf('Heartbeat')),
  fault('transaction coordinator lost', 'broker', 1, loseBrokerOf('EndTxn')),
  fault('frozen broker', 'broker', 1, freezeBroker),
  fault('quota', 'broker', 1, quota),
  fault('slow link', 'wire', 1, slowLink),
  fault('cut response', 'wire', 8, cutResponse),
  fault('lost EndTxn reply', 'wire', 5, ({ brokers }) => brokers.wire.cutReply('EndTxn', 0)),
];
