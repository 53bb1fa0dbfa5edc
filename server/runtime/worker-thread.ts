// The entry of each worker thread.

import { workerData } from 'node:worker_threads';
import { serveThread, tuneEngine } from '../base/thread.ts';
import type { OpenSource } from '../connectors/connector.ts';
import { openSinks, openSource } from '../connectors/index.ts';
import { guarded } from '../detect/guard.ts';
import { guessGuard } from '../detect/guess-guard.ts';
import { headerGuard } from '../detect/header-guard.ts';
import { hourGuard } from '../detect/hour-guard.ts';
import { PendingReader, type ReadPermit } from '../detect/pending-reader.ts';
import { schemaGuard } from '../detect/schema-guard.ts';
import { timeOrderOf } from '../detect/time-order.ts';
import { throttles } from '../kafka/throttles.ts';
import { Formulas } from '../model/formulas.ts';
import type { Input } from '../model/watch/inputs.ts';
import { openStore } from '../state/open.ts';
import { Worker, type WorkerConnectors, type WorkerHost, type WorkerSetup } from '../worker/worker.ts';
import { CrashPoint } from './crash-point.ts';

tuneEngine();

export type WorkerApi = Pick<
  Worker,
  'useRevision' | 'alarms' | 'newestTimes' | 'pass' | 'saveForNotifier' | 'chooseGroups' | 'steer' | 'stop'
> & {
  run(): Promise<void>;
  usePermit(permit: ReadPermit): void;
  crash: CrashPoint['arm'];
};

const setup: WorkerSetup = workerData;
let pending = new PendingReader(setup.permit);
const crashPoint = setup.mayCrash ? new CrashPoint() : undefined;
const host = serveThread<WorkerHost>({
  run: async () => worker.run(await openConnectors()),
  useRevision: (revision) => worker.useRevision(revision),
  newestTimes: () => worker.newestTimes(),
  pass: (partition, meanwhile) => worker.pass(partition, meanwhile),
  saveForNotifier: (term, parts) => worker.saveForNotifier(term, parts),
  usePermit: (permit) => pending.use(permit),
  chooseGroups: (groups) => worker.chooseGroups(groups),
  alarms: () => worker.alarms(),
  steer: (action) => worker.steer(action),
  crash: async () => crashPoint?.arm() ?? false,
  stop: () => worker.stop(),
} satisfies WorkerApi);
const worker = new Worker(setup, host);
throttles.on('throttle', (throttle) => host.throttled(throttle));

async function openConnectors(): Promise<WorkerConnectors> {
  const { plan, files, name, job } = setup;
  let opened: OpenSource | undefined;
  return {
    async openSource(inputs) {
      await opened?.source.close();
      opened = await openGuarded(inputs);
      return opened;
    },
    runsOutOfOrder: plan.shown.source.wholeFile
      ? async () => ['newest-first', 'unsorted'].includes(await timeOrderOf(plan, setup.permit.read ?? plan.read))
      : undefined,
    store: await openStore(plan, files, name, job, { extents: () => opened!.source.extents() }),
    async *openSinks(assignment) {
      yield* openSinks(plan, assignment);
      if (crashPoint && assignment.transaction) yield crashPoint.sinkFor(assignment.transaction.producer);
    },
  };
}

async function openGuarded(inputs: Input[]): Promise<OpenSource> {
  const { plan, permit } = setup;
  pending = new PendingReader(pending.permit, new Formulas({ ...plan, inputs }));
  const { reader, ...opened } = await openSource(plan, permit.read ?? plan.read, permit.ends && pending, inputs);
  const mayBeGuessed = permit.isValueGuessed || (permit.ends && plan.read.value === undefined);
  const mayHaveHeaders = plan.traits.topic && (permit.ends || permit.read?.columns);
  const currentPermit = () => pending.permit;
  let { source } = opened;
  if (plan.read.registry) source = guarded(source, schemaGuard);
  if (mayHaveHeaders) source = guarded(source, headerGuard(plan));
  if (mayBeGuessed) {
    const { valueGuard } = await import('../detect/value-guard.ts');
    source = guarded(source, valueGuard(plan, currentPermit));
  }
  source = guarded(source, guessGuard(currentPermit, host.testGuess));
  source = guarded(source, hourGuard(plan, currentPermit));
  return { source, reader };
}
