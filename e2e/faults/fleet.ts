import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { plantPipeline } from '../plant/plant.ts';
import type { Ending } from '../support/child.ts';
import { cloneState } from '../support/clone.ts';
import type { Instance } from '../support/instance.ts';
import type { Rig } from '../support/rig.ts';
import { RULE } from './watches.ts';

export const PIPELINE = 'faults';
export const TOPICS = { source: 'readings', high: 'high', low: 'low', rising: 'rising', events: 'events' };
export const PARTITIONS = 6;
/** Of each instance. With one more instance joining, every worker still has a partition. */
const WORKERS = [1, 1, 2];

/** A place in the fleet, which a twin or a newcomer may take over. */
export interface Seat {
  instance: Instance;
  /** The state folder. */
  state: string;
  workers: number;
  /** What it was started with. */
  threshold: number;
}

/** The instances that share the pipeline. */
export class Fleet {
  seats: Seat[] = [];
  /** What instances are started with from now on. */
  threshold = RULE.threshold;
  private readonly file: string;
  private folders = 0;

  constructor(
    private readonly rig: Rig,
    private readonly brokers: string[],
  ) {
    this.file = this.fileFor(TOPICS.high);
  }

  get instances(): Instance[] {
    return this.seats.map(({ instance }) => instance);
  }

  async start(): Promise<void> {
    this.seats = await Promise.all(WORKERS.map((workers) => this.launch(workers)));
    await this.running().catch((cause) => {
      throw new Error(`The instances did not get going.\n${this.rig.logs()}`, { cause });
    });
  }

  /** Starts an instance with a name of its own. */
  launch(workers: number): Promise<Seat> {
    return this.launchIn(this.newFolder(), workers);
  }

  launchCopy({ state, workers, threshold }: Seat, isTwin: boolean): Promise<Seat> {
    const copy = this.newFolder();
    if (isTwin) cloneState(state, copy, PIPELINE);
    else cpSync(state, copy, { recursive: true });
    return this.launchIn(copy, workers, threshold);
  }

  async launchIn(state: string, workers: number, threshold = this.threshold, ...flags: string[]): Promise<Seat> {
    const instance = await this.rig.start([...this.command(state, workers, threshold), ...flags]);
    return { instance, state, workers, threshold };
  }

  /** Runs the pipeline's command, which is expected to be refused, from a new state folder. */
  attempt(high = TOPICS.high, ...flags: string[]): Promise<Ending> {
    const command = this.command(this.newFolder(), 1, this.threshold, this.fileFor(high));
    return this.rig.run([...command, '--no-dashboard', ...flags]);
  }

  async running(): Promise<void> {
    await Promise.all(this.instances.map((instance) => instance.waitFor(({ state }) => state === 'running', PIPELINE)));
  }

  private newFolder(): string {
    return join(this.rig.folder, `state-${++this.folders}`);
  }

  private fileFor(high: string): string {
    const plant = plantPipeline(PIPELINE, { ...TOPICS, high }, RULE);
    const read = { ...plant.read, compute: { rise: 'temperature - previous(temperature)' } };
    const rising = { takes: ['high', 'low'], where: 'rise > 0', to: [{ kafka: TOPICS.rising }] };
    return this.rig.file(`${high}.yaml`, JSON.stringify({ ...plant, read, outputs: { ...plant.outputs, rising } }));
  }

  private command(state: string, workers: number, threshold: number, file = this.file) {
    return [
      ...['run', file, '--brokers', this.brokers.join(','), '--state', state, '--workers', workers],
      ...['--threshold', threshold],
    ];
  }
}

/** What the transactional ids of an instance's workers contain. */
export const nameOf = ({ state }: Seat): string =>
  JSON.parse(readFileSync(join(state, PIPELINE, 'instance-1.json'), 'utf8')).name;

/** No fault but a twin is a reason for an instance to end by itself. */
export function requireAlive({ instance: { child } }: Seat): void {
  if (!child.isRunning) throw new Error(`Process ${child.pid} ended with ${child.exit}:\n${child.stderr.slice(-2000)}`);
}
