import { randomUUID } from 'node:crypto';
import type { Revision } from '../../shared/rule.ts';
import type { Instance } from '../support/instance.ts';
import { waitFor } from '../support/wait-for.ts';
import { type Fleet, PIPELINE } from './fleet.ts';
import type { Random } from './random.ts';
import { draftAtRandom } from './watches.ts';

const INTERVAL_MS = 1500;

/** Keeps changing the rule through instances picked at random, whatever state they are in, with one retry. */
export class RuleChanges {
  /** The changes that an instance confirmed, none of which may be lost. */
  readonly confirmed: Revision[] = [];
  private readonly underWay: Promise<unknown>[] = [];
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly fleet: Fleet,
    private readonly random: Random,
  ) {
    // An instance that is down, cut off or behind may refuse.
    const attempt = () => this.underWay.push(this.changeThrough(random.pick(fleet.instances)).catch(() => {}));
    this.timer = setInterval(attempt, INTERVAL_MS);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Once the faults are over, every instance must accept a change again. */
  async finish(): Promise<void> {
    await Promise.all(this.underWay);
    for (const instance of this.fleet.instances) await waitFor(() => this.changeThrough(instance));
  }

  private async changeThrough(instance: Instance): Promise<Revision> {
    const { rule } = await instance.status(PIPELINE);
    const change = { id: randomUUID(), basedOn: rule?.revision, ...draftAtRandom(this.random) };
    const put = (through: Instance): Promise<Revision> => through.call('PUT', 'rule', change, PIPELINE);
    const revision = await put(instance).catch(() => put(this.random.pick(this.fleet.instances)));
    this.confirmed.push(revision);
    return revision;
  }
}
