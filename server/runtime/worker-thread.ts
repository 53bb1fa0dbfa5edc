// The entry of each worker thread.

import { workerData } from 'node:worker_threads';
import { serveThread, tuneEngine } from '../base/thread.ts';
import { openSinks, openSource } from '../connectors/index.ts';
import { DetectingReader } from '../detect/detecting-reader.ts';
import { openStore } from '../state/open.ts';
import { Worker, type WorkerConnectors, type WorkerHost, type WorkerSetup } from '../worker/worker.ts';

tuneEngine();

export type WorkerApi = Pick<Worker, 'useRevision' | 'steer' | 'stop'> & { run(): Promise<void> };

const setup: WorkerSetup = workerData;
const host = serveThread<WorkerHost>({
  run: async () => worker.run(await openConnectors()),
  useRevision: (revision) => worker.useRevision(revision),
  steer: (action) => worker.steer(action),
  stop: () => worker.stop(),
} satisfies WorkerApi);
const worker = new Worker(setup, host);

async function openConnectors(): Promise<WorkerConnectors> {
  const { plan, files, name, job, detection } = setup;
  const detecting = detection?.settled ? undefined : new DetectingReader(() => host.detect());
  const { source, reader } = await openSource(plan, detection?.read ?? plan.read, detecting);
  const store = await openStore(plan, files, name, job, source);
  return { source, reader, store, openSinks: (assignment) => openSinks(plan, assignment, host.webhooks) };
}
