import { Bandwidth } from './bandwidth.ts';
import type { Cut, Request } from './proxy.ts';

const API_KEYS = {
  Produce: 0,
  Fetch: 1,
  Metadata: 3,
  Heartbeat: 12,
  AddPartitionsToTxn: 24,
  AddOffsetsToTxn: 25,
  EndTxn: 26,
  TxnOffsetCommit: 28,
};
export type Api = keyof typeof API_KEYS;

/** Other faults may keep a request from being sent for a while. */
export const PATIENCE_MS = 20_000;

/** What a fault waited for did not come, so the fault did not happen. */
export class Missed extends Error {}

/** A request that has not reached its broker. */
export interface Held {
  /** The index of that broker. */
  node: number;
  release(cut?: Cut): void;
}

interface Trap {
  matches(request: Request): boolean;
  spring(held: Held): void;
}

function patiently<Result>(begin: (resolve: (result: Result) => void) => void): Promise<Result> {
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Missed()), PATIENCE_MS).unref();
    begin(resolve);
  });
}

/** All traffic from the instances to the brokers, in which faults lie in wait for a request. */
export class Wire {
  readonly up = new Bandwidth();
  readonly down = new Bandwidth();
  private readonly traps = new Set<Trap>();
  private outage: Promise<undefined> | undefined;

  inspect(node: number, request: Request): Promise<Cut | undefined> | undefined {
    const trap = [...this.traps].find(({ matches }) => matches(request));
    if (!trap) return this.outage;
    this.traps.delete(trap);
    return new Promise((release) => trap.spring({ node, release }));
  }

  /** Holds the next request of a kind that contains a text, such as the start of a transactional id. */
  hold(api: Api, text = ''): Promise<Held> {
    const matches = ({ apiKey, bytes }: Request) => apiKey === API_KEYS[api] && bytes.includes(text);
    let trap: Trap;
    return patiently<Held>((spring) => {
      trap = { matches, spring };
      this.traps.add(trap);
    }).finally(() => this.traps.delete(trap));
  }

  /** In each direction, for all connections together. */
  limitTo(bitsASecond: number): void {
    this.up.bitsASecond = this.down.bitsASecond = bitsASecond;
  }

  /** Holds all requests for as long as `work` takes. */
  async cutOffDuring(work: Promise<unknown>): Promise<void> {
    this.outage = work.then(() => undefined);
    await this.outage;
    this.outage = undefined;
  }

  /** Lets the broker act on the next such request, but ends the connection after a share of the reply. */
  async cutReply(api: Api, share: number): Promise<void> {
    const { release } = await this.hold(api);
    await patiently<void>((resolve) =>
      release((reply) => {
        resolve();
        return reply.subarray(0, Math.floor(reply.length * share));
      }),
    );
  }
}
