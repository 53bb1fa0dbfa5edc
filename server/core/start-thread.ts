import { Worker } from 'node:worker_threads';

/** Threads inherit Node's flags, but none can start with the one that a program given by `--eval` needs. */
const execArgv = process.execArgv.some((flag) => flag.startsWith('--input-type')) ? [] : undefined;

export const startThread = (entry: URL, workerData: unknown): Worker => new Worker(entry, { workerData, execArgv });
