// The entry of each worker thread.

import { workerData } from 'node:worker_threads';
import { serveThread, tuneEngine } from '../base/thread.ts';
import { openSinks, openSource } from '../connectors/index.ts';
import { guarded } from '../detect/guard.ts';
import { guessGuard } from '../detect/guess-guard.ts';
import { headerGuard } from '../detect/header-guard.ts';
import { PendingReader, type ReadPermit } from '../detect/pending-reader.ts';
import { Formulas } from '../model/formulas.ts';
import { openStore } from '../state/open.ts';
import { Worker, type WorkerConnectors, type WorkerHost, type WorkerSetup } from '../worker/worker.ts';

tuneEngine();

export type WorkerApi = Pick<Worker, 'useRevision' | 'chooseGroups' | 'steer' | 'stop'> & {
  run(): Promise<void>;
  usePermit(permit: ReadPermit): void;
};

const setup: WorkerSetup = workerData;
const pending = new PendingReader(setup.permit, new Formulas(setup.plan));
const host = serveThread<WorkerHost>({
  run: async () => worker.run(await openConnectors()),
  useRevision: (revision) => worker.useRevision(revision),
  usePermit: (permit) => pending.use(permit),
  chooseGroups: (groups) => worker.chooseGroups(groups),
  steer: (action) => worker.steer(action),
  stop: () => worker.stop(),
} satisfies WorkerApi);
const worker = new Worker(setup, host);

async function openConnectors(): Promise<WorkerConnectors> {
  const { plan, files, name, job, permit } = setup;
  const { reader, ...opened } = await openSource(plan, permit.read ?? plan.read, permit.ends && pending);
  const mayBeGuessed = permit.isValueGuessed || (permit.ends && plan.read.value === undefined);
  const mayHaveHeaders = plan.traits.topic && (permit.ends || permit.read?.columns);
  let { source } = opened;
  if (mayHaveHeaders) source = guarded(source, headerGuard(plan));
  if (mayBeGuessed) {
    const { valueGuard } = await import('../detect/value-guard.ts');
    source = guarded(
      source,
      valueGuard(plan, () => pending.permit),
    );
  }
  source = guarded(
    source,
    guessGuard(() => pending.permit, host.holdGuess),
  );
  const store = await openStore(plan, files, name, job, source);
  return { source, reader, store, openSinks: (assignment) => openSinks(plan, assignment, host.webhooks) };
}
