// Threads, and typed calls between a thread and the one that started it. A `SidestreamError` crosses whole.
import { setFlagsFromString } from 'node:v8';
import { type MessagePort, parentPort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import { failureOf, messageOf, SidestreamError } from './errors.ts';

/** Threads inherit Node's flags, but none can start with the one that a program given by `--eval` needs. */
const execArgv = process.execArgv.some((flag) => flag.startsWith('--input-type')) ? [] : undefined;

/** The functions of the other thread, each of which now returns a promise. */
export type Remote<Api extends object> = BirpcReturn<Api, object>;

function connect<Api extends object>(port: Worker | MessagePort, functions: object): Remote<Api> {
  return createBirpc<Api, object>(functions, {
    post: (message) => port.postMessage(message),
    on: (receive) => void port.on('message', receive),
    serialize: (message) => (message.e ? { ...message, e: failureOf(message.e) } : message),
    deserialize: (message) => (message.e ? { ...message, e: SidestreamError.from(message.e) } : message),
    bind: 'functions',
    timeout: -1,
  });
}

export interface Thread<Api extends object> {
  worker: Worker;
  /** Calls that are under way fail when the thread ends. */
  call: Remote<Api>;
}

/** `functions` are those that the thread may call. */
export function startThread<Api extends object>(entry: URL, workerData: unknown, functions: object = {}): Thread<Api> {
  const worker = new Worker(entry, { workerData, execArgv });
  const call = connect<Api>(worker, functions);
  worker.on('error', (thrown) => call.$close(new Error(messageOf(thrown))));
  worker.on('exit', (code) => call.$close(new Error(`Its thread exited with code ${code}.`)));
  return { worker, call };
}

/** For a thread's entry: offers `functions` to the thread that started it, and gives that one's. */
export const serveThread = <Api extends object>(functions: object): Remote<Api> => connect(parentPort!, functions);

/**
 * Suits V8 to long loops over buffers. The settings hold for the whole process, and make Node compile any built-in
 * module that is loaded later from source, so call this after a thread's imports.
 */
export function tuneEngine(): void {
  // The loops are made of small functions, and run a sixth faster when all of them are inlined.
  setFlagsFromString('--max-inlined-bytecode-size=1500');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=4000');
  // Compiling takes from the same cores, so it is kept for what is really hot, once its rare branches have run.
  // Later versions lack the flag, and would print an error.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=700000');
  // A worker's heap is tiny beside the buffers that pass through it, and would be marked ten times a second.
  setFlagsFromString('--heap-growing-percent=300');
}
