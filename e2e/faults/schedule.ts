import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS, type Fault } from './faults.ts';
import { requireAlive } from './fleet.ts';
import type { Random } from './random.ts';
import type { Stage } from './stage.ts';
import { Missed } from './wire.ts';

const OVERLAPPING_FAULTS = 3;
/** Lets some work be committed between faults. */
const BREATHER_MS = [200, 1000] as const;
/** Other faults may hold the pipeline up for minutes, so a fault that has missed this often is tried alone. */
const SHARED_ATTEMPTS = 2;
/** One that misses then too has met a pipeline that hangs. */
const MAX_ATTEMPTS = 4;

/** Each kind once, and then kinds by their weight. */
export function planFaults(count: number, random: Random): Fault[] {
  const deck = FAULTS.flatMap((fault) => Array.from({ length: fault.weight }, () => fault));
  const plan = random.shuffle(FAULTS);
  while (plan.length < count) plan.push(...random.shuffle(deck));
  return plan.slice(0, count);
}

/** Injects every fault of the plan, several at a time. `happened` hears of each one when it is over. */
export async function injectAll(stage: Stage, plan: Fault[], random: Random, happened: (fault: Fault) => void) {
  const waiting = plan.map((fault, index) => ({ fault, random: random.fork(index), attempts: 0 }));
  const struck = new Set<unknown>();
  let isAlone = false;
  const freeSeats = () => stage.fleet.seats.filter((seat) => !struck.has(seat));
  const isPossible = ({ strikes }: Fault) => (strikes === 'instance' ? freeSeats().length > 0 : !struck.has(strikes));

  async function injectNext(): Promise<void> {
    freeSeats().forEach(requireAlive);
    if (!stage.load.isRunning) throw new Error(`The load has ended:\n${stage.load.stderr.slice(-2000)}`);
    const lone = waiting.findIndex(({ attempts }) => attempts >= SHARED_ATTEMPTS);
    const index = lone >= 0 ? lone : waiting.findIndex(({ fault }) => isPossible(fault));
    if (index < 0 || ((isAlone || lone >= 0) && struck.size > 0)) return;
    isAlone = lone >= 0;
    const turn = waiting.splice(index, 1)[0]!;
    const { fault, random } = turn;
    const seat = random.pick(freeSeats());
    const victim = fault.strikes === 'instance' ? seat : fault.strikes;
    struck.add(victim);
    try {
      await fault.inject({ ...stage, random, seat });
      happened(fault);
    } catch (cause) {
      if (!(cause instanceof Missed) || ++turn.attempts === MAX_ATTEMPTS) {
        throw new Error(`The pipeline did not get through "${fault.name}".`, { cause });
      }
      waiting.unshift(turn);
    } finally {
      struck.delete(victim);
    }
  }

  const failures: unknown[] = [];
  async function keepInjecting(): Promise<void> {
    while (waiting.length > 0 && failures.length === 0) {
      await injectNext().catch((error) => failures.push(error));
      await sleep(random.between(...BREATHER_MS));
    }
  }
  await Promise.all(Array.from({ length: OVERLAPPING_FAULTS }, keepInjecting));
  if (failures.length > 0) throw failures[0];
}
