// The entry of each worker thread.
import { parentPort, workerData } from 'node:worker_threads';
import { failureOf } from '../core/errors.ts';
import { tuneEngine } from '../core/tune-engine.ts';
import { Worker } from './worker/worker.ts';
import type { FromWorker } from './worker/worker-messages.ts';

tuneEngine();

const post = (message: FromWorker) => parentPort!.postMessage(message);
const worker = new Worker(workerData, post);
parentPort!.on('message', (message) => worker.receive(message));

worker.run().then(
  () => post({ type: 'ended' }),
  (error) => post({ type: 'ended', failure: failureOf(error) }),
);
